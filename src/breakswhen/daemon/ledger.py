"""Each attempt at a job: what it may spend, what it has spent, and how it ended."""

from dataclasses import dataclass

from breakswhen.bot.values import Deferral
from breakswhen.budget import Usage
from breakswhen.daemon import breaker, windows
from breakswhen.daemon.database import Transaction
from breakswhen.daemon.jobs import Job
from breakswhen.settings import Settings

PAUSED = "the provider's quota was reached"

_KEPT_SECONDS = 2 * max(windows.SPANS.values())


class TakenOver(Exception):
    """This worker was silent for so long that another now has its job."""


@dataclass(frozen=True)
class Run:
    """One attempt at a job, by one worker."""

    id: str
    job: Job
    worker: str
    started: float


def interrupt(db: Transaction, run: Run) -> list[tuple[Run, Usage]]:
    """End the runs of this job that a dead worker left open. Each keeps the charge that it last noted."""
    rows = db(
        """UPDATE runs SET ended = :now, outcome = 'interrupted'
           WHERE job = :job AND ended IS NULL AND id != :id RETURNING id, worker, started, usd, tokens""",
        job=run.job.key,
        id=run.id,
    )
    return [
        (Run(row.id, run.job, row.worker, row.started), Usage(input_tokens=row.tokens, cost_usd=row.usd))
        for row in rows
    ]


def begin(db: Transaction, run: Run) -> int:
    """Open `run`, and tell which attempt at its job it is."""
    job = run.job
    db(
        """INSERT INTO runs (id, job, host, repository, number, contributor, login, worker, started)
           VALUES (:id, :job, :host, :repository, :number, :contributor, :login, :worker, :started)
           ON CONFLICT DO NOTHING""",
        **vars(run) | {"job": job.key, **job.place},
        contributor=job.contributor.id,
        login=job.contributor.login,
    )
    sql = "SELECT count(*) FROM runs WHERE job = :job AND outcome IN ('failed', 'interrupted')"
    return 1 + int(db(sql, job=job.key).scalar_one())


def why_no_model(db: Transaction, job: Job, settings: Settings) -> str | None:
    """Why `job` may not use a model and gets only the scanners, or None if it may."""
    shared = windows.service(windows.shared(db, settings))
    if shared == "scanners only":
        return "the reviewer's allowance is spent for now"
    if windows.service(windows.personal(db, settings, job.host, job.contributor.id)) == "scanners only":
        return "this contributor's share of the reviewer's allowance is spent for now"
    if shared == "mentions only" and job.cause != "mention":
        return "the reviewer's allowance is nearly spent, and the rest is kept for mentions"
    return None


def why_wait(db: Transaction, job: Job, settings: Settings) -> Deferral | None:
    """Why and how long `job` must wait for the model, or None if it need not. Waiting uses up no attempt."""
    if paused := breaker.read(db, settings.daemon.breaker).paused_seconds:
        return Deferral(paused, PAUSED)
    last = db(
        """SELECT max(ended) FROM runs WHERE host = :host AND repository = :repository AND number = :number
           AND job != :job AND tokens > 0""",
        **job.place,
        job=job.key,
    ).scalar()
    if last and (early := last + settings.daemon.pace_seconds - db.now) > 0:
        return Deferral(early, "the pull request was served a moment ago")
    limits = windows.shared(db, settings) + windows.personal(db, settings, job.host, job.contributor.id)
    if any(0 <= window.free < window.held for window in limits):
        return Deferral(
            settings.daemon.polling.fastest_seconds, "running jobs hold the rest of the allowance"
        )
    return None


def reserve(db: Transaction, run: Run, settings: Settings) -> Deferral | None:
    """Hold the worst case of one run in every window, unless it has to wait."""
    _change(db, run, held_usd=0, held_tokens=0)  # A repeat of this transaction must not wait for itself.
    if reason := why_no_model(db, run.job, settings):
        return Deferral(0, reason)
    if deferral := why_wait(db, run.job, settings):
        return deferral
    _change(db, run, held_usd=settings.max_cost, held_tokens=settings.max_tokens)
    return None


def charge(db: Transaction, run: Run, usage: Usage) -> None:
    """Note what the run is to be charged if it is never heard from again."""
    _change(db, run, usd=usage.cost_usd or 0, tokens=usage.tokens)


def settle(db: Transaction, run: Run, usage: Usage, outcome: str) -> None:
    """Charge what was really spent, and release the rest."""
    _change(db, run, usd=usage.cost_usd or 0, tokens=usage.tokens, ended=db.now, outcome=outcome)
    db("DELETE FROM runs WHERE id = :id AND outcome = 'deferred' AND tokens = 0", id=run.id)


def require_open(db: Transaction, run: Run) -> None:
    _change(db, run, worker=run.worker)


def forget_old(db: Transaction) -> None:
    db("DELETE FROM runs WHERE ended < :before", before=db.now - _KEPT_SECONDS)


def _change(db: Transaction, run: Run, **values: object) -> None:
    """Update the row of an open run, or raise `TakenOver`."""
    # Every write passes here, so a worker that has lost its job can neither spend nor go on to post.
    columns = ", ".join(f"{name} = :{name}" for name in values)
    if not db(f"UPDATE runs SET {columns} WHERE id = :id AND ended IS NULL", id=run.id, **values).rowcount:
        raise TakenOver
