"""Jobs on the DBOS queue, and the lasting record of each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from pydantic import TypeAdapter

from breakswhen.daemon.database import Database, Transaction, through_outages
from breakswhen.daemon.sites import qualified
from breakswhen.forges.values import Account, Trigger, TriggerKind

_NAME = "breakswhen"
_FORMAT = "1"
"""Of a stored job. DBOS runs only jobs of its own version, and by default that changes with the source."""
_FOREVER = 10**9
_KINDS: Mapping[str, TriggerKind] = {"mention": "comment", "retarget": "retarget"}


@dataclass(frozen=True)
class Job:
    """One event to act on."""

    cause: Literal["opened", "ready", "retarget", "push", "mention"]
    repository: str
    number: int
    contributor: Account
    """Whose cap it counts against."""
    commit: str | None = None
    """The head after a push. Other jobs take whatever is the head when they run."""
    comment: int | None = None
    inline: bool = False
    turn: int = 0
    """How often it has gone back on the queue."""
    host: str = ""
    """Empty in a job that was stored without one, which is GitHub's."""
    at: int = 0
    """When the pull request was updated, in seconds, for a cause that can recur at one head."""

    @property
    def pull(self) -> str:
        return f"{self.repository}#{self.number}"

    @property
    def place(self) -> dict[str, str | int]:
        """The columns that name its pull request."""
        return {"host": self.host, "repository": self.repository, "number": self.number}

    @property
    def key(self) -> str:
        """A name that is the same for each job of one event, so that it is queued only once."""
        # The two kinds of comment are numbered apart.
        pull = qualified(self.host, self.pull)
        parts = (pull, self.cause, self.inline and "inline", self.commit or self.comment or self.at)
        return " ".join(map(str, filter(None, parts)))

    @property
    def trigger(self) -> Trigger:
        kind = _KINDS.get(self.cause, "automatic")
        return Trigger(kind, self.repository, self.number, self.commit, self.comment, self.inline)


class Queue:
    """Puts jobs on the queue within the caller's own transaction."""

    def __init__(self, database: Database) -> None:
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=_NAME,
        )

    def add(self, db: Transaction, job: Job, delay: float = 0) -> bool:
        """Queue `job`, and tell whether it was new.

        A review that was skipped, as a draft's is, may come again.
        """
        turn = db(
            """INSERT INTO jobs (key, host, changed) VALUES (:key, :host, :now) ON CONFLICT (key) DO UPDATE
               SET state = 'waiting', detail = '' WHERE jobs.state = 'skipped' AND :again RETURNING turn""",
            key=job.key,
            host=job.host,
            again=job.cause != "mention",
        ).scalar()
        if turn is not None:
            self._enqueue(db, replace(job, turn=turn), delay)
        return turn is not None

    def put_back(self, db: Transaction, job: Job, delay: float, reason: str) -> None:
        """End this turn of `job`, and queue it to run again after `delay` seconds."""
        # A job that waits on the queue, and not in a worker, leaves its slot to others.
        end_turn(db, job, "waiting", reason)
        self._enqueue(db, replace(job, turn=job.turn + 1), delay)

    def _enqueue(self, db: Transaction, job: Job, delay: float) -> None:
        options = EnqueueOptions(
            workflow_name=_NAME,
            queue_name=_NAME,
            app_version=_FORMAT,
            workflow_id=f"{job.key} {job.turn}",
            # Without the host, so that a job which was stored without one still has its turn alone.
            queue_partition_key=job.pull,
        )
        if delay:
            options["delay_seconds"] = delay
        self._client.enqueue_in_transaction(db.connection, options, asdict(job))


def is_finished(db: Transaction, job: Job) -> bool:
    """Whether the job has run and cannot be queued again."""
    return db("SELECT state FROM jobs WHERE key = :key", key=job.key).scalar() in ("done", "failed")


def claim(db: Transaction, job: Job) -> bool:
    """Mark `job` as running. False if this turn is over, as when a worker died before DBOS noted that."""
    sql = "UPDATE jobs SET state = 'running', changed = :now WHERE key = :key AND turn = :turn RETURNING key"
    return db(sql, key=job.key, turn=job.turn).first() is not None


def end_turn(db: Transaction, job: Job, state: str, detail: str) -> None:
    sql = "UPDATE jobs SET state = :state, detail = :detail, turn = :turn, changed = :now WHERE key = :key"
    db(sql, key=job.key, state=state, detail=detail, turn=job.turn + 1)


@contextmanager
def serving(database: Database, worker: str, concurrency: int, run: Callable[[Job], None]) -> Iterator[None]:
    """Run jobs, one at a time for each pull request. On leaving, take no more and finish those in hand."""
    DBOS(
        config={
            "name": _NAME,
            "application_version": _FORMAT,
            "executor_id": worker,
            "system_database_url": database.engine.url.render_as_string(hide_password=False),
            "serializer": DBOSPortableJSONSerializer(),
            "use_listen_notify": False,
            "log_level": "WARNING",
        }
    )
    adapter = TypeAdapter(Job)

    @DBOS.workflow(name=_NAME)
    def workflow(stored: dict[str, Any]) -> None:
        # `run` ends its own failures. Should that break too, the job must not stay running for ever.
        DBOS.run_step(
            {"name": "run", "retries_allowed": True, "max_attempts": 10}, run, adapter.validate_python(stored)
        )

    try:
        DBOS.launch()
        DBOS.register_queue(
            _NAME, worker_concurrency=concurrency, partition_concurrency=1, polling_interval_sec=0.2
        )
        yield
    finally:
        DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=_FOREVER)


def take_over(living: Callable[[], Sequence[str]]) -> list[str]:
    """Return the jobs of dead workers to the queue, and name those workers."""
    running = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    # Asked second, or a worker that started in between would be taken for dead.
    dead = sorted({job.executor_id for job in running if job.executor_id} - set(living()))
    DBOS.recover_workflows(dead)
    return dead


@through_outages
def forget_turns(before: str) -> None:
    """Drop DBOS's rows for turns that ended before a timestamp."""
    while over := DBOS.list_workflows(status="SUCCESS", completed_before=before, limit=500, load_input=False):
        DBOS.delete_workflows([turn.workflow_id for turn in over])
