"""Pull requests on the command line."""

import asyncio
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import click

from breakswhen.change import Change, Git
from breakswhen.cli.host import Host
from breakswhen.cli.options import Options, is_for_machines
from breakswhen.errors import Refusal, UsageError
from breakswhen.findings import Review
from breakswhen.forges.base import Forge
from breakswhen.forges.errors import ForgeError
from breakswhen.forges.fetch import full_clone
from breakswhen.forges.table import Address, connect, locate_pull_request, locate_repository, settings_of
from breakswhen.forges.values import PullRequest
from breakswhen.report import sanitize
from breakswhen.review import pipeline
from breakswhen.review.local import LocalRounds
from breakswhen.secrets import Masker
from breakswhen.settings import REPOSITORY_FILE

MOST_UNCONFIRMED = 5
_LONG_TAG = re.compile(r"\A(<!-- \S+ \w+ \S{24})\S+ -->")


class _Denied(Refusal):
    """The host's lists of owners rule a repository out."""


@dataclass(frozen=True)
class _Session:
    """A repository whose owner has been let through."""

    host: Host
    forge: Forge
    masker: Masker
    clone: Git | None
    yes: bool

    def checked(self, pull: PullRequest) -> PullRequest:
        """GitHub answers for a repository's old name too, and its new owner may be on another list."""
        if _owner(pull.repository) != _owner(self.forge.repository):
            _admit(self.host, self.forge.kind, pull.repository, yes=self.yes)
        return pull

    @contextmanager
    def open(self, pull: PullRequest) -> Iterator[Change]:
        self.host.trace("stage", text=f"Fetching {pull.name}")
        with self.forge.reader.open_change(pull) as change:
            yield change


@contextmanager
def open_pull_request(host: Host, spec: str, *, yes: bool = False) -> Iterator[Change]:
    named = locate_pull_request(spec, host.sources.settings())
    with (
        _session(host, named, yes=yes) as session,
        session.open(session.checked(session.forge.reader.pull_request(named.number))) as change,
    ):
        yield change


def review_pull_requests(host: Host, options: Options) -> Iterator[Review]:
    """Review the `target`, or each open pull request of `repo`."""
    locate = locate_pull_request if options["target"] else locate_repository
    named = locate(options["target"] or options["repo"], host.sources.settings())
    try:
        with _session(host, named, yes=options["yes"]) as session:
            if named.number:
                yield from _review(session, session.forge.reader.pull_request(named.number), options)
                return
            for review in _review_all(session, options):
                host.stop_progress()
                click.echo(f"\n── {review.target} ──", err=is_for_machines(options))
                yield review
    except _Denied as denied:
        yield Review("skipped", str(named), (str(denied),))


@contextmanager
def _session(host: Host, address: Address, *, yes: bool) -> Iterator[_Session]:
    _admit(host, address.kind, address.repository, yes=yes)
    clone = full_clone(Path.cwd(), address.repository, host.environ)
    with connect(address.kind, host.sources.settings(), host.environ, host.masker, clone=clone) as connection:
        forge = connection.forge(address.repository)
        yield _Session(host, forge, host.masker.knowing(forge.token()), clone, yes)


def _owner(repository: str) -> str:
    return repository.partition("/")[0].lower()


def _admit(host: Host, kind: str, repository: str, *, yes: bool) -> None:
    github, owner = settings_of(kind, host.sources.settings()), _owner(repository)
    if github.denies(owner):
        raise _Denied(f"the owner {owner} is in {kind}.deny_owners")
    unlisted = f"the owner {owner} is not in {kind}.allow_owners"
    if not (github.allows(owner) or yes or _confirm(host, unlisted)):
        raise _Denied(unlisted)


def _confirm(host: Host, concern: str) -> bool:
    if not sys.stdin.isatty():
        raise UsageError(f"{concern}, and there is no terminal to ask on", remedy="confirm with --yes")
    host.stop_progress()
    return click.confirm(f"{concern[0].upper()}{concern[1:]}. Go on?", err=True)


def _review_all(session: _Session, options: Options) -> Iterator[Review]:
    pulls: list[PullRequest] = []
    for pull in session.forge.reader.open_pull_requests():
        if len(pulls) == options["max_prs"]:
            break
        if pull.draft and not _reviews_drafts(session, pull):
            yield Review("skipped", pull.name, ("it is a draft",))
        else:
            pulls.append(pull)
    many = f"this would review {len(pulls)} pull requests"
    if not pulls:
        yield Review("skipped", session.forge.repository, ("no pull request is ready for review",))
    elif len(pulls) > MOST_UNCONFIRMED and not (session.yes or _confirm(session.host, many)):
        yield Review("skipped", session.forge.repository, ("it was not confirmed",))
        return
    for pull in pulls:
        try:
            # The listing has aged while the others were reviewed.
            yield from _review(session, session.forge.reader.pull_request(pull.number), options)
        except ForgeError as error:
            yield Review("failed", pull.name, (session.masker.mask(error.in_full),))


def _reviews_drafts(session: _Session, pull: PullRequest) -> bool:
    file = session.forge.reader.read_file(REPOSITORY_FILE, pull.base_branch)
    return session.host.sources.settings(file).pull_requests.review_drafts


def _review(session: _Session, pull: PullRequest, options: Options) -> Iterator[Review]:
    """It yields before the fixups, so that the review is printed even if they are refused."""
    session.checked(pull)
    settings = session.host.sources.settings()
    if settings.post or options["dry_run"]:
        review, commit = _publish(session, pull, options)
    else:
        review, commit = _review_privately(session, pull), pull.head_commit
    yield review
    if settings.apply_fixups and not options["dry_run"] and commit == pull.head_commit:
        _apply_fixups(session, pull, review)


def _review_privately(session: _Session, pull: PullRequest) -> Review:
    with session.open(pull) as change:
        settings = session.host.sources.settings(change.repository_settings())
        rounds = LocalRounds(change, settings, change.label)
        review = asyncio.run(
            pipeline.review(change, settings, session.host.gateway(settings), rounds.recall())
        )
        rounds.remember(review.history)
    return review


def _publish(session: _Session, pull: PullRequest, options: Options) -> tuple[Review, str | None]:
    """The review, and the commit that it is of."""
    from breakswhen.bot.handler import handle
    from breakswhen.bot.values import Bot
    from breakswhen.forges.values import Trigger

    host, dry_run = session.host, options["dry_run"]
    host.trace("stage", text=f"Fetching {pull.name}")
    bot = Bot(session.forge, host.sources, host.environ, session.masker, host.gateway, dry_run=dry_run)
    outcome = handle(Trigger("requested", session.forge.repository, pull.number), bot)
    host.stop_progress()
    for post in outcome.posts if dry_run else ():
        body = sanitize.terminal(_LONG_TAG.sub(r"\1… -->", post.body))
        click.echo(
            f"Would post to {pull.name}: {sanitize.line(post.what)}\n\n{body}\n", err=is_for_machines(options)
        )
    if not dry_run:
        posted = sanitize.line(", ".join(post.what for post in outcome.posts))
        click.echo(
            f"Posted to {pull.url}: {posted}" if posted else f"Nothing was posted to {pull.url}", err=True
        )
    return outcome.review or Review("skipped", pull.name, (outcome.message,)), outcome.commit


def _apply_fixups(session: _Session, pull: PullRequest, review: Review) -> None:
    from breakswhen.actions.fixes import apply_fixups

    with session.forge.reader.open_change(pull) as change:
        settings = session.host.sources.settings(change.repository_settings())
        git = session.clone or Git.at(change.git.directory, session.host.environ)
        branch = f"breakswhen/fixups-{pull.number}-{pull.head_commit[:10]}"
        done = apply_fixups(review, change, settings, git, os.environ, branch=branch)
    click.echo(sanitize.terminal(f"{done} in {git.directory}" if done.endswith(branch) else done), err=True)
