"""One attempt at a job: the host's own limits, and then the handler with a metered gateway."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from breakswhen.bot import handler
from breakswhen.bot.values import Bot, Outcome
from breakswhen.budget import Budget, Usage
from breakswhen.daemon import breaker, disk, ledger, pulls
from breakswhen.daemon.database import Database
from breakswhen.daemon.ledger import Run, Wait
from breakswhen.daemon.libraries import Library
from breakswhen.daemon.meter import MeteredBudget
from breakswhen.daemon.records import Records
from breakswhen.engines import Gateway, ModelError
from breakswhen.errors import UsageError
from breakswhen.findings import Review
from breakswhen.forges.base import Connection
from breakswhen.forges.values import Size
from breakswhen.review import pipeline
from breakswhen.secrets import Masker
from breakswhen.settings import Settings, Sources
from breakswhen.settings.daemon import Daemon
from breakswhen.trace import Trace


@dataclass(frozen=True, repr=False)
class Means:
    """What all of a worker's attempts share."""

    settings: Settings
    sources: Sources
    environ: Mapping[str, str]
    masker: Masker
    hub: Connection
    database: Database
    libraries: Mapping[str, Library]


@dataclass
class Attempt:
    """`budget` and `url` tell what it spent and where, however it ends."""

    means: Means
    run: Run
    budget: Budget = field(default_factory=lambda: Budget(0, 0))
    url: str | None = None
    _called: bool = False
    _met_quota: bool = False

    def make(self) -> Outcome:
        """Raises `Wait` if the job should come back later, and `Error` if this attempt has failed."""
        job, settings, database = self.run.job, self.means.settings, self.means.database
        if not disk.make_room(settings):
            raise Wait(settings.daemon.retry_seconds, "the disk is nearly full")
        if job.turn:  # It has waited before, and need not ask GitHub again to learn that it must wait on.
            database.run(ledger.require_turn, job, settings)
        bot = self._bot(database.run(ledger.why_no_model, job, settings))
        pull = bot.forge.reader.pull_request(job.number)
        self.url, size = pull.url, pull.size or Size(0, 0, 0)
        if job.cause == "push" and (reason := self._too_few_commits(size)):
            return Outcome(f"skipped: {reason}", Review("skipped"))
        if reason := _too_large(size, settings.daemon):
            return handler.give_up(job.trigger, bot, reason)
        outcome = handler.handle(job.trigger, bot)
        if outcome.stale and job.cause == "opened":
            raise Wait(settings.daemon.pace_seconds, "the pull request was pushed to during its review")
        if outcome.commit and not bot.scanners_only:
            database.run(pulls.note_review, job, size.commits)
        return outcome

    def give_up(self, reason: str) -> Outcome:
        bot = replace(self._bot(None), sources=_ForgivingSources(**vars(self.means.sources)))
        return handler.give_up(self.run.job.trigger, bot, reason)

    def _too_few_commits(self, size: Size) -> str | None:
        new = max(1, size.commits - self.means.database.run(pulls.reviewed_commits, self.run.job))
        wanted = self.means.settings.daemon.pushes.commits
        return f"{new} of the {wanted} commits that a new review waits for" if new < wanted else None

    def _bot(self, scanners_only: str | None) -> Bot:
        means, repository = self.means, self.run.job.repository
        return Bot(
            means.hub.forge(repository).comments_only(),
            means.sources,
            means.environ,
            means.masker,
            self._gateway,
            records=Records(means.database, self.run),
            guidelines=means.libraries.get(repository, {}),
            scanners_only=scanners_only,
            allowed_ids_only=True,
            review=self._review,
        )

    def _gateway(self, settings: Settings) -> Gateway:
        """The handler asks only when every rule has let the job through, so nothing is reserved before."""
        if settings.model != ("none",):
            self.means.database.run(ledger.reserve, self.run, self.means.settings)
            self.budget = MeteredBudget(settings.max_cost, settings.max_tokens, self._charge)
        return Gateway(settings, self.means.environ, Trace((self._listen,)), self.budget)

    def _charge(self, usage: Usage) -> None:
        self._called = True
        self.means.database.run(ledger.charge, self.run, usage)

    def _listen(self, event: str, _: Mapping[str, object]) -> None:
        if event == "quota":
            self._met_quota = True
            self.means.database.run(breaker.trip, self.means.settings.daemon.breaker)

    async def _review(self, *args: Any, **keywords: Any) -> Review:
        """The pipeline, but a review that another attempt might mend is not posted."""
        review = await pipeline.review(*args, **keywords)
        if self._met_quota and review.status != "complete":
            raise Wait(0, ledger.PAUSED)
        if self._called and review.status == "failed":
            raise ModelError("; ".join(review.reasons))
        return review


class _ForgivingSources(Sources):
    """A repository's broken settings may be the very failure that has to be posted."""

    def settings(self, repository_file: bytes | None = None) -> Settings:
        try:
            return super().settings(repository_file)
        except UsageError:
            return super().settings()


def _too_large(size: Size, settings: Daemon) -> str | None:
    limits = {"files": (size.files, settings.max_pull_files), "lines": (size.lines, settings.max_pull_lines)}
    for what, (number, limit) in limits.items():
        if number > limit:
            return f"it changes {number:,} {what}, and the limit is {limit:,} (daemon.max_pull_{what})"
    return None
