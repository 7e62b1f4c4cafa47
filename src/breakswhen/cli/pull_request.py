"""Pull requests on the command line."""

import asyncio
import os
import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import TYPE_CHECKING

import click

from breakswhen.api.pull_requests import open_job, open_repository
from breakswhen.change import Git
from breakswhen.cli.host import Host, intent_of
from breakswhen.cli.options import Options, is_for_machines
from breakswhen.findings import Review
from breakswhen.forges.errors import ForgeError
from breakswhen.forges.table import locate_pull_request, locate_repository
from breakswhen.forges.values import PullRequest, Trigger
from breakswhen.pull_requests.opening import OwnerDenied, Repository
from breakswhen.report import sanitize
from breakswhen.settings import REPOSITORY_FILE
from breakswhen.stats.records import Activity

if TYPE_CHECKING:
    from breakswhen.bot.values import Post

MOST_UNCONFIRMED = 5
_LONG_TAG = re.compile(r"\A(<!-- \S+ \w+ \S{24})\S+ -->")


def review_pull_requests(host: Host, options: Options) -> Iterator[Review]:
    """Review the `target`, or each open pull request of `repo`."""
    locate = locate_pull_request if options["target"] else locate_repository
    address = locate(options["target"] or options["repo"], host.sources.settings())
    try:
        with open_repository(host.reviewer, address) as repository:
            if address.number:
                yield from _review(host, repository, address.number, options)
                return
            for review in _review_all(host, repository, options):
                host.stop_progress()
                click.echo(f"\n── {review.target} ──", err=is_for_machines(options))
                yield review
    except OwnerDenied as denied:
        yield Review("skipped", str(address), (str(denied),))


def repository_activity(host: Host, repo: str, since: date | None) -> Activity:
    with open_repository(host.reviewer, locate_repository(repo, host.sources.settings())) as repository:
        return repository.activity(since)


def _review_all(host: Host, repository: Repository, options: Options) -> Iterator[Review]:
    forge, pulls = repository.forge, list[PullRequest]()
    for pull in forge.reader.open_pull_requests():
        if len(pulls) == options["max_prs"]:
            break
        if pull.draft and not _reviews_drafts(host, repository, pull):
            yield Review("skipped", pull.name, ("it is a draft",))
        else:
            pulls.append(pull)
    if not pulls:
        yield Review("skipped", forge.repository, ("no pull request is ready for review",))
    elif len(pulls) > MOST_UNCONFIRMED and not host.confirm(f"this would review {len(pulls)} pull requests"):
        yield Review("skipped", forge.repository, ("it was not confirmed",))
        return
    for pull in pulls:
        try:
            yield from _review(host, repository, pull.number, options)
        except ForgeError as error:
            yield Review("failed", pull.name, (host.masker.knowing(forge.token()).mask(error.in_full),))


def _reviews_drafts(host: Host, repository: Repository, pull: PullRequest) -> bool:
    file = repository.forge.reader.read_file(REPOSITORY_FILE, pull.base_branch)
    return host.sources.settings(file).pull_requests.review_drafts


def _review(host: Host, repository: Repository, number: int, options: Options) -> Iterator[Review]:
    """Yield the review of one pull request, posted if that is asked for, and then apply any fixups."""
    # It yields before the fixups, so that the review is printed even if they are refused.
    pull, settings = repository.pull_request(number), host.sources.settings()
    if settings.post or options["dry_run"]:
        review, commit = _publish(host, repository, pull, options)
    else:
        with open_job(host.reviewer, repository, pull, intent=intent_of(options)) as job:
            review, commit = asyncio.run(job.review()), pull.head_commit
    yield review
    if settings.apply_fixups and not options["dry_run"] and commit == pull.head_commit:
        _apply_fixups(host, repository, pull, review)


def _publish(
    host: Host, repository: Repository, pull: PullRequest, options: Options
) -> tuple[Review, str | None]:
    """Review and post, or show what would be posted. Returns the review, and the commit that it is of."""
    from breakswhen.bot.handler import handle
    from breakswhen.bot.values import Bot

    forge, dry_run = repository.forge, options["dry_run"]
    host.trace("stage", text=f"Fetching {pull.name}")
    bot = Bot(forge, host.reviewer, dry_run=dry_run, intent=intent_of(options))
    handled = handle(Trigger("requested", forge.repository, pull.number), bot)
    host.stop_progress()
    for post in handled.posts if dry_run else ():
        body = sanitize.terminal(_LONG_TAG.sub(r"\1… -->", post.body))
        click.echo(
            f"Would post to {pull.name}: {sanitize.line(post.what)}\n\n{body}\n", err=is_for_machines(options)
        )
    if not dry_run:
        click.echo(_posted(handled.posts, pull), err=True)
    return handled.review or Review("skipped", pull.name, (handled.message,)), handled.commit


def _posted(posts: Sequence["Post"], pull: PullRequest) -> str:
    names = list(dict.fromkeys(sanitize.line(post.what) for post in posts))
    if {"summary", "summary, edited"} <= set(names):  # It is written before the model is asked, and after.
        names.remove("summary, edited")
    return f"Posted to {pull.url}: {', '.join(names)}" if names else f"Nothing was posted to {pull.url}"


def _apply_fixups(host: Host, repository: Repository, pull: PullRequest, review: Review) -> None:
    from breakswhen.actions.fixups import apply_fixups

    with repository.forge.reader.open_change(pull) as change:
        settings = host.sources.settings(change.repository_settings())
        git = repository.clone or Git.at(change.git.directory, host.environ)
        branch = f"breakswhen/fixups-{pull.number}-{pull.head_commit[:10]}"
        done = apply_fixups(review, change, settings, git, os.environ, branch=branch).message
    click.echo(sanitize.terminal(f"{done} in {git.directory}" if done.endswith(branch) else done), err=True)
