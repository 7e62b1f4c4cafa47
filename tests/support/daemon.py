"""Real daemon processes, with their settings, logs and audit record."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

PROGRAM = Path(sys.executable).with_name("breakswhen")
BUG, CLAIM = "share = 1 / 0", "It divides by zero"
PATIENCE = 180
"""Seconds. Only a test that fails waits so long."""
QUICK = {
    "daemon.pace_seconds": 0,
    "daemon.retry_seconds": 0.1,
    "daemon.takeover_seconds": 3,
    "daemon.min_free_mb": 0,
    "daemon.polling.fastest_seconds": 0.2,
    "daemon.polling.slowest_seconds": 0.2,
    "daemon.polling.per_second": 100,
    "daemon.allowance.day.tokens": 10_000_000,
    "max_tokens": 100_000,
}


def open_pull(shop, **options):
    return shop.open_pull({"app.py": f"{BUG}\nnumber = {len(shop.issues)}\n"}, **options)


def ours(pull):
    return [comment.body for comment in pull.comments if comment.author == pull.hub.me]


def is_reviewed_once(pull):
    (summary,) = ours(pull)
    return CLAIM in summary and len(pull.reviews) == len(pull.threads) == 1


def toml(settings):
    """Settings by their dotted keys. None leaves one out."""
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items() if value is not None)


def wait_for(condition, seconds=PATIENCE, explain=str):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain\n{explain()}"
        time.sleep(0.05)
    return result


def json_lines(file):
    """Whole lines only, as the file may be in the middle of a write."""
    return [json.loads(line) for line in file.read_text().split("\n")[:-1]] if file.exists() else []


class Fleet:
    """Workers that share settings and a database. Each name has a cache folder and a log of its own."""

    def __init__(self, folder, env, github, database=None):
        self.folder, self.env, self.github = folder, env, github
        self.settings = {**QUICK, "daemon.database": database, "daemon.state_dir": str(folder / "state")}
        self.workers = {}
        self.urls = []
        """Of the repositories to watch on other forges."""
        folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in self.workers:
            self.kill(name)

    @property
    def repositories(self):
        return [*(self.github.repositories if self.github else ()), *self.urls]

    def configure(self):
        allowed = self.github and [self.github.user(login).id for login in ("author", "maintainer")]
        settings = {"daemon.repositories": self.repositories, "github.allowed_ids": allowed}
        (self.folder / "config.toml").write_text(toml(settings | self.settings))
        return self.env | {"BREAKSWHEN_CONFIG": str(self.folder / "config.toml")}

    def spawn(self, name="first"):
        env = self.configure() | {"BREAKSWHEN_CACHE_DIR": str(self.folder / name)}
        with (self.folder / f"{name}.log").open("w") as log:
            self.workers[name] = subprocess.Popen(
                [PROGRAM, "daemon", "run"], cwd=self.folder, env=env, stderr=log
            )
        return self.workers[name]

    def start(self, *names):
        """Start workers, and wait until they would notice a new pull request."""
        for name in (names := names or ["first"]):
            self.spawn(name)
        self.wait(lambda: all(self.events("started", name) for name in names))
        self.wait(lambda: self.query("SELECT count(*) FROM feeds")[0][0] == 3 * len(self.repositories))

    def kill(self, name):
        self.workers[name].kill()
        self.workers[name].wait()

    def wait(self, condition, seconds=PATIENCE):
        return wait_for(
            condition, seconds, lambda: "".join(log.read_text()[-3000:] for log in self.folder.glob("*.log"))
        )

    def events(self, event, name="*"):
        return [
            line
            for log in self.folder.glob(f"{name}.log")
            for line in json_lines(log)
            if line["event"] == event
        ]

    @property
    def audit(self):
        return json_lines(self.folder / "state" / "audit.jsonl")

    def database(self):
        from breakswhen.daemon.database import open_database
        from breakswhen.settings.daemon import Daemon

        return open_database(
            Daemon(database=self.settings["daemon.database"], state_dir=self.folder / "state")
        )

    def query(self, sql):
        with self.database() as database:
            return database.run(lambda db: db(sql).all())

    def ended(self):
        return self.query("SELECT count(*) FROM jobs WHERE state NOT IN ('waiting', 'running')")[0][0]

    def finish(self, jobs):
        """Wait until that many jobs have ended."""
        self.wait(lambda: self.ended() >= jobs)


@pytest.fixture
def fleet(tmp_path, env, github, model, database_url):
    with Fleet(tmp_path / "fleet", env, github, database_url) as made:
        yield made
