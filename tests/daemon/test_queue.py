"""The real DBOS queue, with jobs that only note their turns."""

import threading
from datetime import UTC, datetime, timedelta

import pytest
from dbos import DBOS

from breakswhen.daemon import jobs
from breakswhen.daemon.database import open_database
from breakswhen.daemon.jobs import Job, Queue
from breakswhen.forges.values import Account
from breakswhen.settings.daemon import Daemon
from support.daemon import PATIENCE, wait_for


@pytest.fixture
def database(tmp_path):
    with open_database(Daemon(state_dir=tmp_path)) as opened:
        yield opened


def mention(database, *, pull, comment):
    database.run(
        Queue(database).add, Job("mention", "acme/shop", pull, Account(7, "author"), comment=comment)
    )


def test_a_pull_request_has_one_job_at_a_time_and_holds_up_no_other(database):
    started, release = [], threading.Event()

    def run(job):
        started.append(job.comment)
        if job.comment == 1:
            release.wait(PATIENCE)

    with jobs.serving(database, "worker", 3, run):
        for comment, pull in enumerate([1, 1, 2], 1):
            mention(database, pull=pull, comment=comment)
        wait_for(lambda: {1, 3} <= set(started))
        mention(database, pull=2, comment=4)
        wait_for(lambda: 4 in started)
        release.set()
        wait_for(lambda: 2 in started)
    assert started[2:] == [4, 2]


def test_a_turn_that_breaks_is_run_again_and_in_time_forgotten(database):
    turns = []

    def run(job):
        turns.append(job)
        if len(turns) == 1:
            raise RuntimeError("a fault")

    with jobs.serving(database, "worker", 1, run):
        mention(database, pull=1, comment=1)
        wait_for(lambda: DBOS.list_workflows(status="SUCCESS"))
        for hours, kept in ((-1, 1), (1, 0)):
            jobs.forget_turns(before=(datetime.now(UTC) + timedelta(hours=hours)).isoformat())
            assert len(DBOS.list_workflows()) == kept
    assert len(turns) == 2
