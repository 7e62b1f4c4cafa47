"""One attempt at a job: the host's own limits, and then the handler under the daemon's allowance."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from breakswhen.api import Reviewer
from breakswhen.bot.handler import handle
from breakswhen.bot.values import Bot, Deferral, Handled
from breakswhen.budget import Usage
from breakswhen.daemon import breaker, disk, ledger, pulls
from breakswhen.daemon.database import Database
from breakswhen.daemon.ledger import Run
from breakswhen.daemon.libraries import Library
from breakswhen.daemon.records import Records
from breakswhen.daemon.sites import qualified
from breakswhen.engines import QuotaError
from breakswhen.forges.base import Connection
from breakswhen.forges.values import Size
from breakswhen.settings import Settings
from breakswhen.settings.daemon import Daemon


@dataclass(frozen=True, repr=False)
class Services:
    """What all of a worker's attempts share."""

    settings: Settings
    reviewer: Reviewer
    connections: Mapping[str, Connection]
    """By host."""
    database: Database
    libraries: Mapping[str, Library]


@dataclass
class Attempt:
    """One try at a job, which is also its `Meter`. `spent` and `url` are kept however it ends."""

    services: Services
    run: Run
    spent: Usage = field(default_factory=Usage)
    url: str | None = None

    def make(self) -> Handled:
        job, settings, database = self.run.job, self.services.settings, self.services.database
        if job.host not in self.services.connections:
            return Handled.skipped(f"{job.host} is no longer watched")
        if not disk.make_room(settings):
            return Handled.deferred(Deferral(settings.daemon.retry_seconds, "the disk is nearly full"))
        # One that has waited before need not ask the forge again to learn that it must wait on.
        if job.turn and (deferral := database.run(ledger.why_wait, job, settings)):
            return Handled.deferred(deferral)
        bot = self._bot(database.run(ledger.why_no_model, job, settings))
        pull = bot.forge.reader.pull_request(job.number)
        self.url, size = pull.url, pull.size or Size(0, 0, 0)
        if pull.draft and job.cause != "mention":
            database.run(pulls.note_draft, job)
        if job.cause == "push" and (reason := self._too_few_commits(size)):
            return Handled.skipped(reason)
        handled = handle(job.trigger, bot, give_up=_too_large(size, settings.daemon))
        if isinstance(handled.error, QuotaError) or (handled.review and handled.review.out_of_quota):
            database.run(breaker.trip, settings.daemon.breaker)
            if handled.needs_retry and handled.review:
                return Handled.deferred(Deferral(handled.review.retry_after or 0, ledger.PAUSED))
        if handled.stale and job.cause not in ("push", "mention"):
            reason = "the pull request was pushed to or retargeted during its review"
            return Handled.deferred(Deferral(settings.daemon.pace_seconds, reason))
        if handled.commit and not bot.scanners_only:
            database.run(pulls.note_review, job, size.commits)
        return handled

    def give_up(self, reason: str) -> Handled:
        return handle(self.run.job.trigger, self._bot(None), give_up=reason)

    def reserve(self) -> Deferral | None:
        return self.services.database.run(ledger.reserve, self.run, self.services.settings)

    def charge(self, usage: Usage) -> None:
        self.spent = usage
        self.services.database.run(ledger.charge, self.run, usage)

    def _too_few_commits(self, size: Size) -> str | None:
        if not size.commits:  # The forge does not tell.
            return None
        new = max(1, size.commits - self.services.database.run(pulls.reviewed_commits, self.run.job))
        wanted = self.services.settings.daemon.pushes.commits
        return f"{new} of the {wanted} commits that a new review waits for" if new < wanted else None

    def _bot(self, scanners_only: str | None) -> Bot:
        services, job = self.services, self.run.job
        return Bot(
            services.connections[job.host].forge(job.repository).comments_only(),
            services.reviewer,
            records=Records(services.database, self.run),
            meter=self,
            guidelines=services.libraries.get(qualified(job.host, job.repository), {}),
            scanners_only=scanners_only,
            allowed_ids_only=True,
            will_retry=True,
        )


def _too_large(size: Size, settings: Daemon) -> str | None:
    limits = {"files": (size.files, settings.max_pull_files), "lines": (size.lines, settings.max_pull_lines)}
    for what, (number, limit) in limits.items():
        if number > limit:
            return f"it changes {number:,} {what}, and the limit is {limit:,} (daemon.max_pull_{what})"
    return None
