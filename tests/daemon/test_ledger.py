import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from breakswhen.budget import Usage
from breakswhen.daemon import ledger, status, windows, workers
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


def test_an_older_schema_is_brought_up_to_date_and_keeps_its_rows(database, settings):
    admitted(database, settings, 1)
    database.run(lambda db: db("DROP TABLE failed_polls"))
    database.run(lambda db: db("DELETE FROM migrations WHERE name != '001_start.sql'"))
    with open_database(settings.daemon) as upgraded:
        now = upgraded.run(status.read, settings)
    assert (now.unreachable, now.windows[0].held) == ({}, 2)


def test_a_schema_from_a_newer_version_is_refused(database, settings):
    database.run(lambda db: db("INSERT INTO migrations VALUES ('999_future.sql')"))
    with pytest.raises(UsageError, match="this breakswhen knows only"), open_database(settings.daemon):
        pass
