"""The one place where a change, settings, models and history are put together."""

import asyncio
import copy
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from breakswhen.api import local
from breakswhen.api.environment import dotenv_keys
from breakswhen.api.job import ReviewJob
from breakswhen.api.targets import CommitRange, PullRequestRef, Target, Uncommitted, UnifiedDiff, named_target
from breakswhen.api.threads import in_own_thread
from breakswhen.budget import Budget
from breakswhen.change import Change, Git
from breakswhen.change.policy import Policy
from breakswhen.change.targets import open_commits, open_uncommitted
from breakswhen.errors import Refusal, UsageError
from breakswhen.findings import Finding, History, Review
from breakswhen.secrets import Masker
from breakswhen.settings import Settings, Sources
from breakswhen.store import dismissals
from breakswhen.store.dismissals import Dismissal
from breakswhen.store.last_review import LastReview
from breakswhen.trace import Trace

if TYPE_CHECKING:
    from breakswhen.actions.fixes import AppliedFixes
    from breakswhen.actions.fixups import Fixups
    from breakswhen.engines import Engine, Gateway
    from breakswhen.review.guidelines import Survey

MAX_INTENT = 20_000


class Reviewer:
    """Reviews the changes of the repository at `directory`, and acts on their findings.

    `settings` has the keys of the host's file. `environ` holds the keys and what git needs, and is a copy of
    `os.environ` unless given. `confirm` is asked before a pull request of an unlisted owner is fetched.
    `engines` are the caller's own models, by the name that the setting `model` gives them.
    """

    def __init__(
        self,
        directory: str | os.PathLike[str],
        settings: Mapping[str, Any] | Sources | None = None,
        *,
        environ: Mapping[str, str] | None = None,
        trace: Trace = Trace(),  # noqa: B008
        confirm: Callable[[str], bool] | None = None,
        engines: Mapping[str, "Engine"] | None = None,
    ) -> None:
        self.directory = Path(directory).absolute()
        self.sources = settings if isinstance(settings, Sources) else Sources.of(settings or {})
        self.environ = {name: v for name, v in (os.environ if environ is None else environ).items() if v}
        self.trace = trace
        self.confirm = confirm
        self.engines = engines or {}
        own_keys = (self.environ.get(name, "").strip() for name in _named_keys(self.sources))
        self.masker = Masker.for_environment(self.environ).knowing(*own_keys)

    @classmethod
    def as_user(
        cls,
        directory: str | os.PathLike[str],
        environ: Mapping[str, str],
        flags: Mapping[str, Any] | None = None,
        config: Path | None = None,
        *,
        trace: Trace = Trace(),  # noqa: B008
        confirm: Callable[[str], bool] | None = None,
        engines: Mapping[str, "Engine"] | None = None,
    ) -> "Reviewer":
        """Set up as the command line is: by the host's file, `BREAKSWHEN_*` variables and `.env`."""
        sources = Sources.read(environ, flags or {}, config)
        keys = dotenv_keys(Path(directory).absolute(), environ, _named_keys(sources))
        given = {name: value for name, value in environ.items() if value}
        return cls(directory, sources, environ=keys | given, trace=trace, confirm=confirm, engines=engines)

    async def review(
        self,
        target: Target | None = None,
        *,
        base: str | None = None,
        head: str | None = None,
        staged: bool = False,
        diff: str | bytes | None = None,
        pull_request: str | None = None,
        paths: str | Sequence[str] = (),
        intent: str = "",
    ) -> Review:
        """Review `target`, or what the keywords name as the flags of those names do. The result is masked.

        Bad usage raises `UsageError`. A refusal, or a model's failure, is a review that is not `complete`.
        """
        named = named_target(base=base, head=head, staged=staged, diff=diff, pull_request=pull_request)
        if target and named:
            raise UsageError("a target and keywords name different changes, so give only one")
        own = copy.copy(self)
        own.sources = self.sources.overridden({"paths": paths} if paths else {})
        own.masker = self.masker.knowing()  # It learns the secrets of the change, so each review has its own.
        return own.masked(await in_own_thread(own._review(target or named, intent)))

    async def _review(self, target: Target | None, intent: str) -> Review:
        try:
            with self.open(target, intent=intent) as job:
                return await job.review()
        except Refusal as refusal:
            return Review("failed", reasons=(refusal.in_full,))

    def open(self, target: Target | None = None, *, intent: str = "") -> AbstractContextManager[ReviewJob]:
        """A job for `target`, with this machine's history and this clone's dismissals. It blocks.

        With no target it is the uncommitted work or, if there is none, the branch since the default branch.
        """
        if isinstance(target, PullRequestRef):
            from breakswhen.api.pull_requests import open_address

            return open_address(self, target.address, intent=intent)
        return self._open_local(target, intent)

    def prepare(
        self,
        change: Change,
        settings: Settings | None = None,
        *,
        history: History | None = None,
        budget: Budget | None = None,
        guidelines: Mapping[str, str] | None = None,
        requirements: str = "",
        brief: str | None = None,
        intent: str = "",
        remarks: Sequence[str] = (),
    ) -> ReviewJob:
        """A job for a change that the caller has opened, and whose history the caller keeps."""
        from breakswhen.review.setup import Briefing

        if len(intent) > MAX_INTENT:
            raise UsageError(f"`intent` is longer than {MAX_INTENT:,} characters", remedy="shorten it")
        settings = settings or self.sources.settings(change.repository_settings())
        history, shared = history or History(), dismissals.in_base(change)
        briefing = Briefing(guidelines or {}, requirements, brief, intent.strip(), tuple(remarks))
        history = replace(history, mutes=(*history.mutes, *shared.mutes))
        notes = (*shared.problems, *dismissals.note_on_edits(change))
        if branch := change.default_branch:
            notes += (f"This is a review of the whole branch, with its commits since {branch}.",)
        gateway = self.gateway(settings, budget)
        return ReviewJob(change, settings, gateway, history, briefing, self.environ, self.trace, notes)

    def with_local_history(self, job: ReviewJob, line_of_work: str) -> ReviewJob:
        """`job`, continuing from the last review of `line_of_work` on this machine, and saving its own."""
        return local.continued(job, line_of_work, self._clone(), self.masker)

    def gateway(self, settings: Settings | None = None, budget: Budget | None = None) -> "Gateway":
        """Access to the models, under `budget` or else a new one from the settings."""
        from breakswhen.engines import Gateway

        return Gateway(
            settings or self.sources.settings(),
            self.environ,
            self.trace,
            budget,
            masker=self.masker,
            engines=self.engines,
        )

    def masked(self, review: Review) -> Review:
        """`review` fit to show: without its history, and with the names of files and models masked too."""
        return local.masked(review, self.masker)

    def last_review(self) -> LastReview | None:
        """The latest review in this work tree, whose numbers `dismiss` and `fix` take."""
        return LastReview.load(self.git())

    def dismiss(
        self, numbers: Sequence[int], reason: str, *, share: bool = False, by_agent: bool = False
    ) -> tuple[Dismissal, ...]:
        """Hide these findings of the last review from later ones. `share` also writes the team's file."""
        git = self.git()
        findings = LastReview.pick(git, numbers)
        made = [Dismissal.of(each, self.masker.mask(reason), git, by_agent=by_agent) for each in findings]
        added = dismissals.add(git, made, share=share)
        local.ledger(git).add_fate([each.id for each in findings], "dismissed")
        return added

    def dismissals(self) -> tuple[Dismissal, ...]:
        """This clone's dismissals, and those in the team's file."""
        return dismissals.listed(self.git())

    def undo_dismissals(self, names: Sequence[int | str]) -> tuple[Dismissal, ...]:
        """Take back the dismissals with these finding numbers or ids, from the team's file too."""
        git = self.git()
        removed = dismissals.remove(git, [str(name) for name in names])
        local.ledger(git).add_fate([each.finding_id for each in removed], "open")
        return removed

    def fix(self, numbers: Sequence[int], *, dry_run: bool = False) -> "AppliedFixes":
        """Apply the fixes of these findings of the last review to the work tree: all of them, or none."""
        from breakswhen.actions.fixes import apply_fixes

        git = self.git()
        applied = apply_fixes(LastReview.pick(git, numbers), git, dry_run=dry_run)
        if not dry_run:
            local.ledger(git).add_fate([each.id for each in applied.findings], "fixed")
        return applied

    def apply_fixups(self, review: Review, job: ReviewJob) -> "Fixups":
        """Apply the fixes up to `fixup_severity` of the review that `job` has just made."""
        from breakswhen.actions.fixups import apply_fixups

        git = self.git()
        applied = apply_fixups(review, job.change, job.settings, git, self.environ)
        local.ledger(git).add_fate([each.id for each in applied.findings], "fixed")
        return applied

    def recheck(self, findings: Sequence[Finding]) -> dict[str, bool]:
        """By id, whether each finding's proof passes on the work tree. One that cannot run is left out."""
        from breakswhen.review.prove import rerun

        with self._open_change(Uncommitted()) as change:
            settings = self.sources.settings(change.repository_settings())
            with ThreadPoolExecutor(1) as thread:  # The caller's thread may be running an event loop.
                return thread.submit(asyncio.run, rerun(findings, change, settings, self.environ)).result()

    def rule_files(self) -> "Survey":
        """The rule files that reviews of the work tree read, and what is wrong with them."""
        from breakswhen.review.guidelines import survey

        with self._open_change(Uncommitted()) as change:
            return survey(change, self.sources.settings(change.repository_settings()))

    @cached_property
    def _git(self) -> Git:
        if not self.directory.is_dir():
            raise UsageError(f"there is no folder {self.directory}")
        return Git.discover(self.directory, self.environ)

    def git(self) -> Git:
        """The repository at `directory`. Raises `UsageError` if there is none."""
        return self._git

    def _clone(self) -> Git | None:
        with suppress(UsageError):  # A patch or a pull request needs no repository.
            return self.git()
        return None

    @contextmanager
    def _open_local(self, target: Target | None, intent: str) -> Iterator[ReviewJob]:
        line_of_work = self._line_of_work(target)
        base = None if target else local.unsettled_base(self.git(), line_of_work)
        with self._open_change(Uncommitted(base) if base else target) as change:
            if base:
                change = replace(change, label=f"this branch since {base}", default_branch=base)
            yield self.with_local_history(self.prepare(change, intent=intent), line_of_work)

    def _open_change(self, target: Target | None) -> AbstractContextManager[Change]:
        match target:
            case None:
                return open_uncommitted(self.git(), self.masker, or_branch=True, precheck=self._refuse_early)
            case Uncommitted(base, staged, tree):
                git, check = self.git(), self._refuse_early
                return open_uncommitted(git, self.masker, base, staged=staged, tree=tree, precheck=check)
            case CommitRange(base, head):
                return open_commits(self.git(), self.masker, base, head)
            case UnifiedDiff(content):
                from breakswhen.change.patch import open_patch

                return open_patch(content, self.directory, self.environ, self.masker)
        raise UsageError(f"{target!r} is not a target")

    def _refuse_early(self, policy: Policy, untracked: Sequence[str]) -> None:
        from breakswhen.review.scope import refuse_early

        refuse_early(policy, untracked, self.sources.settings(policy.settings_file()))

    def _line_of_work(self, target: Target | None) -> str:
        if isinstance(target, UnifiedDiff):
            return f"{self.directory} patch"
        return local.line_of_work_at(self.git(), target.head if isinstance(target, CommitRange) else "HEAD")


def _named_keys(sources: Sources) -> list[str]:
    return [each.api_key_env for each in sources.settings().models.values() if each.api_key_env]
