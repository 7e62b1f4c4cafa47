import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.resources import files

import pytest
import sqlalchemy

from breakswhen.budget import Usage
from breakswhen.daemon import jobs, ledger, pulls, sites, status, windows, workers
from breakswhen.daemon.database import open_database
from breakswhen.daemon.jobs import Job
from breakswhen.daemon.ledger import Run, TakenOver
from breakswhen.errors import UsageError
from breakswhen.forges.values import Account
from breakswhen.settings import Settings

HOUR = 3_600


@pytest.fixture
def settings(tmp_path, database_url):
    allowance = {"five_hours": {"usd": 10}, "day": {"usd": 20}, "week": {"usd": 30}}
    return Settings(daemon={"state_dir": tmp_path, "database": database_url, "allowance": allowance})


@pytest.fixture
def database(settings):
    with open_database(settings.daemon) as opened:
        yield opened


def at(database, seconds):
    return replace(database, clock=lambda: seconds)


def admitted(database, settings, number):
    run = Run(
        f"run {number}", Job("opened", "acme/shop", number, Account(7, "author")), "worker", time.time()
    )
    database.run(ledger.begin, run)
    return None if database.run(ledger.reserve, run, settings) else run


def test_racing_workers_reserve_no_more_than_there_is(settings):
    def race(number):
        with open_database(settings.daemon) as database:
            return admitted(database, settings, number)

    with ThreadPoolExecutor(12) as pool:
        assert len(list(filter(None, pool.map(race, range(12))))) == 5


def test_each_window_lets_go_of_a_run_in_its_own_time(database, settings):
    run = admitted(at(database, 0), settings, 1)
    assert [window.held for window in at(database, 1_000 * HOUR).run(windows.shared, settings)] == [2, 2, 2]

    at(database, HOUR).run(ledger.settle, run, Usage(cost_usd=0.5), "done")
    for hours, spent in {5.9: [0.5] * 3, 6: [0, 0.5, 0.5], 25: [0, 0, 0.5], 169: [0] * 3}.items():
        now = at(database, hours * HOUR).run(windows.shared, settings)
        assert [window.spent + window.held for window in now] == spent


def test_a_dead_run_keeps_its_last_charge_and_can_do_no_more(database, settings):
    dead = admitted(database, settings, 1)
    database.run(ledger.charge, dead, Usage(cost_usd=0.25))
    heir = replace(dead, id="heir")
    database.run(ledger.interrupt, heir)

    assert database.run(ledger.begin, heir) == 2
    window = database.run(windows.shared, settings)[0]
    assert (window.spent, window.held) == (0.25, 0)
    with pytest.raises(TakenOver):
        database.run(ledger.charge, dead, Usage(cost_usd=1))


def test_a_silent_worker_is_struck_off_but_an_outage_is_nobodys_death(database):
    def beat(worker, seconds):
        for second in seconds:
            at(database, second).run(workers.beat, worker, 60)
        return database.run(workers.living)

    beat("quiet", [0, 20, 40])
    assert beat("loud", [1, 20, 40, 60, 80]) == ["quiet", "loud"]
    assert beat("loud", [500, 520, 540]) == ["quiet", "loud"]
    assert beat("loud", [560]) == ["loud"]


@pytest.mark.programs
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_transaction_that_the_server_ends_for_standing_idle_is_done_again(database):
    tries = []

    def work(db):
        tries.append(db("SELECT pg_backend_pid()").scalar())
        if len(tries) == 1:
            db("SET LOCAL idle_in_transaction_session_timeout = 1")
            database.run(lambda _: None)  # This gets the lock only once the first session is gone.
        db("UPDATE breaker SET trips = trips + 1")

    database.run(work)
    assert len(set(tries)) == 2
    assert database.run(lambda db: db("SELECT trips FROM breaker").scalar()) == 1


def test_the_first_schemas_are_brought_up_to_date_and_their_rows_go_to_github(settings, database_url):
    scripts = sorted((files("breakswhen.daemon") / "migrations").iterdir(), key=lambda each: each.name)[:2]
    rows = """
        CREATE TABLE migrations (name TEXT PRIMARY KEY);
        INSERT INTO migrations VALUES ('001_start.sql'), ('002_failed_polls.sql');
        INSERT INTO feeds VALUES ('acme/shop', 'pulls', 1, 2, 'etag');
        INSERT INTO pulls VALUES ('acme/shop', 1, 'abc', FALSE, 4);
        INSERT INTO failed_polls VALUES ('acme/shop', 'not found');
        INSERT INTO jobs VALUES ('acme/shop#1 opened', 1, 'running', '', 3);
        INSERT INTO records VALUES ('key', '{}', 3);
        INSERT INTO runs (id, job, repository, number, contributor, login, worker, started, usd)
        VALUES ('dead', 'acme/shop#1 opened', 'acme/shop', 1, 7, 'author', 'worker', 3, 0.5);
    """
    url = (database_url or f"sqlite:///{settings.daemon.state_dir}/daemon.sqlite").replace(
        "ql:", "ql+psycopg:"
    )
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
        for statement in "".join([*(each.read_text() for each in scripts), rows]).split(";\n")[:-1]:
            connection.exec_driver_sql(statement)

    job = Job("opened", "acme/shop", 1, Account(7, "author"), turn=1, host="github.com")
    with open_database(settings.daemon) as upgraded, upgraded.transaction() as db:
        for host in ("github.com", "a later one"):
            sites.adopt(db, host)
        assert db("SELECT * FROM feeds").all() == [("github.com", "acme/shop", "pulls", 1, 2, "etag")]
        assert db("SELECT * FROM failed_polls").all() == [("github.com", "acme/shop", "not found")]
        assert db("SELECT * FROM records").all() == [("key", "{}", 3, "github.com")]
        assert (jobs.claim(db, job), pulls.reviewed_commits(db, job)) == (True, 4)
        assert pulls.reviewed_commits(db, replace(job, host="gitlab.com")) == 0
        ((_, charged),) = ledger.interrupt(db, Run("heir", job, "worker", 4))
        assert charged.cost_usd == 0.5


def test_another_host_shares_the_allowance_but_no_persons_cap_and_no_pace(database, settings):
    capped = Settings(daemon=settings.daemon.model_dump() | {"contributor": {"day": {"usd": 3}}})
    run = admitted(database, capped, 1)
    database.run(ledger.settle, run, Usage(input_tokens=1, cost_usd=2), "done")
    again = replace(run.job, cause="mention", comment=1)
    namesake = replace(again, host="gitlab.com")
    for why in (ledger.why_no_model, ledger.why_wait):
        assert database.run(why, again, capped)
        assert not database.run(why, namesake, capped)
    assert database.run(status.read, capped).windows[0].spent == 2


def test_a_schema_from_a_newer_version_is_refused(database, settings):
    database.run(lambda db: db("INSERT INTO migrations VALUES ('999_future.sql')"))
    with pytest.raises(UsageError, match="this breakswhen knows only"), open_database(settings.daemon):
        pass
