"""A job's turn on a worker, from the claim to the record of what came of it."""

import logging
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from breakswhen.bot.values import Handled
from breakswhen.budget import Usage
from breakswhen.daemon import jobs, ledger
from breakswhen.daemon.attempt import Attempt, Services
from breakswhen.daemon.audit import Entry, Recorder
from breakswhen.daemon.database import Transaction
from breakswhen.daemon.jobs import Job, Queue
from breakswhen.daemon.ledger import Run, TakenOver
from breakswhen.daemon.logs import storable
from breakswhen.errors import Error
from breakswhen.forges.errors import RateLimited

log = logging.getLogger(__name__)

ATTEMPTS = 3


@dataclass(frozen=True)
class Ending:
    """How a run ended."""

    outcome: Literal["done", "skipped", "failed", "deferred", "interrupted"]
    detail: str
    again_in: float | None = None
    """Seconds until the job's next turn, if it is to have one."""
    handled: Handled | None = None

    @classmethod
    def of(cls, handled: Handled) -> "Ending":
        if handled.deferral:
            return cls("deferred", handled.deferral.reason, handled.deferral.seconds)
        status = handled.review and handled.review.status
        if handled.error or status == "failed":
            return cls("failed", handled.message, handled=handled)
        return cls("skipped" if status == "skipped" else "done", handled.message, handled=handled)


@dataclass(frozen=True)
class JobRunner:
    """Runs jobs for one worker."""

    worker: str
    services: Services
    queue: Queue
    recorders: Sequence[Recorder]

    def run(self, job: Job) -> None:
        database, run = self.services.database, Run(uuid.uuid4().hex, job, self.worker, time.time())
        if not database.run(jobs.claim, job):
            return
        for lost, charged in database.run(ledger.interrupt, run):
            self._record(lost, charged, Ending("interrupted", "its worker died"))
        attempt, number = Attempt(self.services, run), database.run(ledger.begin, run)
        log.info("running", {"job": job.key, "run": run.id, "attempt": number})
        try:
            ending = self._make(attempt, number)
            self._record(run, attempt.spent, ending, attempt.url)
            database.run(self._end, run, attempt.spent, ending)
        except TakenOver:
            log.warning("taken over", {"job": job.key, "run": run.id})

    def _make(self, attempt: Attempt, number: int) -> Ending:
        """Make attempt `number`, and turn its result or any failure into an `Ending`."""
        cause = "its worker died"
        try:
            if number <= ATTEMPTS:
                handled = attempt.make()
                if not handled.needs_retry:
                    return Ending.of(handled)
                cause = handled.message
        except RateLimited as wait:
            return Ending("deferred", str(wait), wait.seconds)
        except Error as error:
            cause = error.in_full
        except Exception:
            # `TakenOver` is no fault, and can come wrapped in a group from parallel calls.
            self.services.database.run(ledger.require_open, attempt.run)
            log.exception("fault", {"job": attempt.run.job.key})
            cause = "a fault in breakswhen, which its log describes"
        if number < ATTEMPTS:
            return Ending("failed", cause, number * self.services.settings.daemon.retry_seconds)
        return self._give_up(attempt, f"{ATTEMPTS} attempts failed, the last with: {cause}")

    def _give_up(self, attempt: Attempt, reason: str) -> Ending:
        try:
            attempt.give_up(reason)
        except Exception as error:  # noqa: BLE001 - The job has to end, whatever else is broken.
            log.error("failure not posted", {"job": attempt.run.job.key, "detail": str(error)})
        return Ending("failed", reason)

    def _end(self, db: Transaction, run: Run, spent: Usage, ending: Ending) -> None:
        ledger.settle(db, run, spent, ending.outcome)
        detail = storable(ending.detail, self.services.reviewer.masker)
        if ending.again_in is None:
            jobs.end_turn(db, run.job, ending.outcome, detail)
        else:
            self.queue.put_back(db, run.job, ending.again_in, detail)

    def _record(self, run: Run, spent: Usage, ending: Ending, url: str | None = None) -> None:
        job, review = run.job, ending.handled and ending.handled.review
        if ending.outcome == "deferred" and not spent.calls:
            log.info(
                "deferred", {"job": job.key, "detail": ending.detail, "seconds": round(ending.again_in or 0)}
            )
            return
        entry: Entry = {
            "run": run.id,
            "job": job.key,
            "worker": run.worker,
            "host": job.host,
            "repository": job.repository,
            "number": job.number,
            "cause": job.cause,
            "contributor": job.contributor.id,
            "login": job.contributor.login,
            "outcome": ending.outcome,
            "detail": ending.detail,
            "url": url,
            "commit": ending.handled.commit if ending.handled else None,
            "status": review.status if review else None,
            "models": ", ".join(review.models) if review else None,
            "findings": len(review.findings) if review else None,
            "tokens": spent.tokens,
            "usd": spent.cost_usd,
        }
        log.log(
            logging.WARNING if ending.outcome in ("failed", "interrupted") else logging.INFO, "ran", entry
        )
        for record in self.recorders:
            record(run.started, time.time(), entry)
