"""The daemon's tables, in SQL that SQLite and PostgreSQL both speak."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
import tenacity

from breakswhen.errors import Error, UsageError
from breakswhen.settings.daemon import Daemon

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger(__name__)

_FILE = "daemon.sqlite"
_LOCK = {"sqlite": "BEGIN IMMEDIATE", "postgresql": "SELECT pg_advisory_xact_lock(7305521)"}
_CONNECTION: dict[str, dict[str, object]] = {
    "sqlite": {"timeout": 30},
    # A frozen worker must not keep the lock from the others.
    "postgresql": {"connect_timeout": 10, "options": "-c idle_in_transaction_session_timeout=20s"},
}


def _is_outage(error: BaseException) -> bool:
    """Whether `error` means that the database cannot be reached for now."""
    # A session that the server ended for standing idle is lost too, but with an error of another class.
    is_lost = isinstance(error, sa.exc.DBAPIError) and error.connection_invalidated
    return is_lost or isinstance(error, sa.exc.OperationalError)


def _log_outage(state: tenacity.RetryCallState) -> None:
    error = state.outcome and state.outcome.exception()
    log.warning("database unavailable", {"detail": str(getattr(error, "orig", error))})


through_outages = tenacity.retry(
    retry=tenacity.retry_if_exception(_is_outage),
    wait=tenacity.wait_exponential(0.1, max=1),
    before_sleep=_log_outage,
)


@dataclass(frozen=True)
class Transaction:
    """An open transaction. Call it with SQL and named values; `:now` is always bound."""

    connection: sa.Connection
    now: float

    def __call__(self, sql: str, /, **values: object) -> sa.CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(sa.text(sql), {"now": self.now, **values})


@dataclass(frozen=True)
class Database:
    """The daemon's database. Transactions run one at a time across all workers."""

    engine: sa.Engine
    clock: Callable[[], float] = time.time

    @through_outages
    def run(self, work: Callable[Concatenate[Transaction, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Do `work`, waiting out an outage. A commit's reply can be lost, so it must bear repeating."""
        with self.transaction() as db:
            return work(db, *args, **kwargs)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql(_LOCK[self.engine.dialect.name])
            yield Transaction(connection, self.clock())


@contextmanager
def open_database(settings: Daemon, *, create: bool = True) -> Iterator[Database]:
    """Connect, and bring the schema up to date."""
    url = _url(settings)
    if not (create or settings.database or (settings.state_dir / _FILE).exists()):
        raise UsageError(
            f"no daemon has run with its state in {settings.state_dir}",
            remedy="start one with `breakswhen daemon run`, or use its settings and its user",
        )
    connection = _CONNECTION[url.get_backend_name()]
    database = Database(sa.create_engine(url, connect_args=connection, pool_pre_ping=True, max_overflow=-1))
    try:
        _migrate(database)
        yield database
    finally:
        database.engine.dispose()


def _url(settings: Daemon) -> sa.URL:
    if not settings.database:
        return sa.URL.create("sqlite", database=str(settings.state_dir / _FILE))
    # The text may hold a password, so no message repeats it.
    problem = UsageError(
        "`daemon.database` is not a PostgreSQL URL", remedy="write postgresql://USER@HOST/NAME"
    )
    if not settings.database.startswith(("postgresql://", "postgres://")):
        raise problem
    try:
        return sa.make_url(settings.database).set(drivername="postgresql+psycopg")
    except ValueError:
        raise problem from None


def _migrate(database: Database) -> None:
    """Apply the migration scripts that the database has not had yet."""
    # Migrations are append-only, and the schema's version is how many have been applied.
    scripts = sorted((files(__package__) / "migrations").iterdir(), key=lambda script: script.name)
    try:
        with database.transaction() as db:
            db("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
            version = db("SELECT count(*) FROM migrations").scalar_one()
            if version > len(scripts):
                raise UsageError(
                    f"the database has schema {version}, and this breakswhen knows only {len(scripts)}",
                    remedy="upgrade breakswhen",
                )
            for script in scripts[version:]:
                for statement in script.read_text("utf-8").split(";\n")[:-1]:
                    db(statement)
                db("INSERT INTO migrations VALUES (:name)", name=script.name)
    except sa.exc.DatabaseError as error:
        raise Error(f"cannot use the database {database.engine.url.set(query={})}: {error.orig}") from error
