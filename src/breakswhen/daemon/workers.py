"""Which workers are alive. DBOS leaves a dead worker's jobs with it until it is told otherwise."""

from collections.abc import Sequence

from breakswhen.daemon.database import Transaction


def beat(db: Transaction, worker: str, timeout: float) -> None:
    """Show that `worker` is alive, and strike off those that are silent.

    An outage of the database silences everyone, so only a worker that has been heard all along may judge.
    """
    heard_since = db(
        """INSERT INTO workers VALUES (:id, :now, :now) ON CONFLICT (id) DO UPDATE SET seen = :now,
           heard_since = CASE WHEN workers.seen < :lately THEN :now ELSE workers.heard_since END
           RETURNING heard_since""",
        id=worker,
        lately=db.now - timeout / 2,
    ).scalar_one()
    if heard_since <= db.now - timeout:
        db("DELETE FROM workers WHERE seen < :since", since=db.now - timeout)


def living(db: Transaction) -> Sequence[str]:
    """The ids of the workers that are alive. The first of them is the one that polls."""
    return db("SELECT id FROM workers ORDER BY heard_since, id").scalars().all()


def step_back(db: Transaction, worker: str) -> None:
    db("UPDATE workers SET heard_since = :now WHERE id = :id", id=worker)


def leave(db: Transaction, worker: str) -> None:
    db("DELETE FROM workers WHERE id = :id", id=worker)
