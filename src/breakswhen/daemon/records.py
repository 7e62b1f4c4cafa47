"""The handler's memory, kept where a worker on any host finds what another has paid for."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time

from breakswhen.bot.memory import HostRecord
from breakswhen.daemon import ledger
from breakswhen.daemon.database import Database, Transaction
from breakswhen.pull_requests.opening import combined
from breakswhen.stats.records import Activity, FindingRecord
from breakswhen.store import versioned

_KEPT_SECONDS = 90 * 86_400


@dataclass(frozen=True)
class Records:
    """A `RecordStore` in the daemon's database. `put` raises `TakenOver` once `run` has lost its job."""

    database: Database
    run: ledger.Run

    def get(self, key: str) -> bytes | None:
        sql = "SELECT data FROM records WHERE key = :key"
        data: str | None = self.database.run(lambda db: db(sql, key=key).scalar())
        return None if data is None else data.encode()

    def put(self, key: str, data: bytes) -> None:
        def write(db: Transaction) -> None:
            ledger.require_open(db, self.run)
            db(
                """INSERT INTO records VALUES (:key, :data, :now, :host)
                   ON CONFLICT (key) DO UPDATE SET data = :data, changed = :now""",
                key=key,
                data=data.decode(),
                host=self.run.job.host,
            )

        self.database.run(write)


def activity(db: Transaction, since: date | None) -> Activity:
    """What the records of the pull requests that changed since then hold, for `stats`."""
    start = datetime.combine(since, time(), UTC).timestamp() if since else 0
    rows = db("SELECT host, data, changed FROM records WHERE changed >= :start", start=start).all()
    found: list[Activity] = []
    by_host: dict[str, list[FindingRecord]] = defaultdict(list)
    for row in rows:
        if record := versioned.load(HostRecord, row.data):
            found.append(record.state.activity(datetime.fromtimestamp(row.changed, UTC).date().isoformat()))
            by_host[row.host or "GitHub"] += found[-1].findings
    return replace(combined(found, len(rows) - len(found)), by_host=by_host)


def forget_old(db: Transaction) -> None:
    """Delete the records that have not changed for 90 days."""
    # A pull request that wakes after so long still has its history in the summary comment.
    db("DELETE FROM records WHERE changed < :before", before=db.now - _KEPT_SECONDS)
