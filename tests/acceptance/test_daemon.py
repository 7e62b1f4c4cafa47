"""The daemon as real processes, on SQLite and on PostgreSQL."""

import json
import signal
import stat
import subprocess
import threading
from pathlib import Path

import pytest

from support.daemon import BUG, CLAIM, PATIENCE, PROGRAM, Fleet, is_reviewed_once, open_pull, ours
from support.model import finding
from support.programs import program


@pytest.fixture
def shop(github, model):
    model.finds(finding("app.py", BUG, claim=CLAIM))
    return github.repository("acme/shop", {"app.py": "share = 1\n"})


@pytest.fixture
def held(model):
    """The model's replies do not end until this is set."""
    release = threading.Event()
    model.before_end = lambda _: release.wait(PATIENCE)
    yield release
    release.set()


def status(fleet, *flags):
    command = [PROGRAM, "daemon", "status", *flags]
    return subprocess.run(command, env=fleet.configure(), capture_output=True, text=True, check=True).stdout


def test_a_day_in_the_life_of_a_repository(fleet, shop, model):
    backlog = open_pull(shop)
    backlog.comment("maintainer", "@breakswhen review")
    shop.hub.advance(5)
    fleet.start()

    stranger, draft, new = open_pull(shop, author="stranger"), open_pull(shop, draft=True), open_pull(shop)
    fleet.finish(1)
    assert is_reviewed_once(new)

    new.push({"more.py": "x = 1\n"})
    backlog.comment("stranger", "@breakswhen review")
    draft.update(draft=False)
    stranger.comment("maintainer", "@breakswhen review")
    fleet.finish(3)
    assert is_reviewed_once(draft)
    assert is_reviewed_once(stranger)
    assert not ours(backlog)
    assert len(model.requests) == len(fleet.audit) == 3

    now = json.loads(status(fleet, "--json"))
    assert now["queue"] == {"waiting": 0, "running": 0, "done": 3, "skipped": 0, "failed": 0}
    assert now["windows"][0]["spent"] == sum(run["tokens"] for run in fleet.audit) > 0
    assert {each["name"]: each["runs"] for each in now["contributors"]} == {"author": 2, "maintainer": 1}
    assert "acme/shop: $0.00" in status(fleet)

    fleet.kill("first")  # Or SQLite's journal comes and goes while we look.
    kept = [path for folder in ("state", "first") for path in (fleet.folder / folder).glob("**/*")]
    assert kept
    assert not [path for path in kept if stat.S_IMODE(path.stat().st_mode) & 0o077]
    schema = "dbos" if fleet.settings["daemon.database"] else "main"
    assert fleet.query(f"SELECT DISTINCT serialization FROM {schema}.workflow_status") == [("portable_json",)]


def test_a_living_worker_posts_what_a_dead_one_paid_for(fleet, shop, model, github):
    fleet.start("doomed")
    github.meanwhile("POST .*/reviews", lambda: fleet.kill("doomed"))
    pull = open_pull(shop)
    fleet.wait(lambda: fleet.workers["doomed"].poll())

    fleet.start("heir")
    fleet.finish(1)

    assert is_reviewed_once(pull)
    assert len(model.requests) == 1
    assert [(run["outcome"], run["tokens"] > 0) for run in fleet.audit] == [
        ("interrupted", True),
        ("done", False),
    ]


@pytest.mark.programs
def test_real_gitea_is_served_through_kills_with_nothing_lost_or_doubled(
    tmp_path, env, gitea, model, database_url
):
    model.finds(finding("app.py", BUG, claim=CLAIM))
    shop = gitea.repository({"app.py": "share = 1\n"})
    with Fleet(tmp_path / "fleet", env, None, database_url) as fleet:
        fleet.urls = [shop.url]
        people = [gitea.call("GET", f"/users/{login}")["id"] for login in ("author", "maintainer")]
        fleet.settings["gitea.allowed_ids"] = people
        fleet.start()
        # Gitea still carries out the request, and the worker never hears of that.
        gitea.meanwhile("POST .*/reviews", lambda: fleet.kill("first"))
        first = shop.open_pull({"app.py": f"{BUG}\n"})
        assert fleet.wait(fleet.workers["first"].poll) == -signal.SIGKILL

        second = shop.open_pull({"app.py": f"{BUG}\nmore = 1\n"})
        fleet.start()
        fleet.finish(2)
        gitea.meanwhile("POST .*/comments$", lambda: fleet.kill("first"))
        first.comment("maintainer", "@breakswhen ignore 1")
        assert fleet.wait(fleet.workers["first"].poll) == -signal.SIGKILL

        fleet.start()
        fleet.finish(3)
        assert fleet.query("SELECT state FROM jobs") == [("done",)] * 3

    assert [each.author for each in first.comments] == ["reviewer", "maintainer", "reviewer"]
    assert "1 muted" in first.comments[0].body
    assert [CLAIM in each.body for each in second.comments] == [True]
    assert (len(first.line_comments), len(second.line_comments), len(model.requests)) == (1, 1, 2)
    assert [run["outcome"] for run in fleet.audit].count("interrupted") == 2


def test_a_gitlab_command_is_served_and_a_namesake_on_github_is_kept_apart(
    tmp_path, env, github, gitlab, shop, model, repo
):
    project = gitlab.repository({"app.py": "share = 1\n"}, "acme/shop")
    lab, hub = gitlab.url.removeprefix("http://"), github.api_url.split("/")[2]
    rules = {"acme/shop": "Rule of the hub", f"{lab}/acme/shop": "Rule of the lab"}
    for folder, rule in rules.items():
        (tmp_path / "rules" / folder).mkdir(parents=True)
        (tmp_path / "rules" / folder / "rule.md").write_text(rule)
    with Fleet(tmp_path / "fleet", env, github) as fleet:
        fleet.urls = [project.url]
        fleet.settings |= {"gitlab.allowed_ids": [gitlab.user_id("author")], "gitlab.handle": "lab"}
        fleet.settings["daemon.guidelines_dir"] = str(tmp_path / "rules")
        fleet.start()
        pull, request = open_pull(shop), project.open_pull({"app.py": f"{BUG}\n"})
        fleet.finish(2)

        github.fail(429, times=99, headers={"Retry-After": "900"})
        fleet.wait(lambda: fleet.events("poll failed"))
        request.comment("maintainer", "@lab pause")  # Allowed on GitHub alone.
        request.comment("author", "@lab ignore 1")
        fleet.finish(3)
        now, stats = status(fleet), repo.run("stats", "--daemon", "--json", env=fleet.configure()).json

    assert pull.number == request.number
    assert is_reviewed_once(pull)
    summary, _, _, reply = request.comments
    assert ("1 muted" in summary.body, "Paused" in summary.body) == (True, False)
    assert "Muted finding 1." in reply.body
    told = [[rule for rule in rules.values() if rule in asked.text] for asked in model.requests]
    assert sorted(told) == [["Rule of the hub"], ["Rule of the lab"]]
    assert sorted(run["host"] for run in fleet.audit) == sorted([hub, lab, lab])
    assert all(f"{host}/{name}: $" in now for host in (hub, lab) for name in ("acme/shop", "author"))
    assert f"unreachable   {hub}/acme/shop" in now
    assert (stats["by_host"][hub]["open"], stats["by_host"][lab]["dismissed"]) == (1, 1)


def test_sigterm_finishes_the_job_in_hand_and_a_restart_catches_up(fleet, shop, model, held):
    fleet.start()
    first = open_pull(shop)
    fleet.wait(lambda: model.requests)
    fleet.workers["first"].terminate()
    fleet.wait(lambda: fleet.events("draining"))
    held.set()
    assert fleet.workers["first"].wait(PATIENCE) == 0
    assert is_reviewed_once(first)

    second = open_pull(shop)
    fleet.start()
    fleet.finish(2)
    assert is_reviewed_once(second)
    assert len(model.requests) == 2


@pytest.mark.programs
def test_workers_ride_out_a_crash_of_the_database(tmp_path, env, github, shop, model, held, postgres):
    with Fleet(tmp_path / "fleet", env, github, postgres.new_database()) as fleet:
        fleet.settings["daemon.takeover_seconds"] = 60  # On a busy machine, slow must not pass for dead.
        fleet.start("one", "two")
        pulls = [open_pull(shop) for _ in range(3)]
        fleet.wait(lambda: len(model.requests) == 3)
        postgres.crash()
        held.set()
        pulls.append(open_pull(shop))
        fleet.wait(lambda: all(fleet.events("database unavailable", name) for name in fleet.workers))
        postgres.start()
        fleet.finish(4)

    assert all(map(is_reviewed_once, pulls))
    assert len(model.requests) == 4


@pytest.mark.programs
def test_a_frozen_worker_that_wakes_does_not_post_again(tmp_path, env, github, shop, model, held, postgres):
    with Fleet(tmp_path / "fleet", env, github, postgres.new_database()) as fleet:
        fleet.start("sleeper")
        pull = open_pull(shop)
        fleet.wait(lambda: model.requests)
        with fleet.database() as database, database.transaction():  # It must not freeze holding the lock.
            fleet.workers["sleeper"].send_signal(signal.SIGSTOP)
        held.set()
        fleet.start("heir")
        fleet.finish(1)
        fleet.workers["sleeper"].send_signal(signal.SIGCONT)
        fleet.wait(lambda: fleet.events("taken over"))

    assert is_reviewed_once(pull)


@pytest.mark.programs
def test_the_systemd_unit_is_valid_and_hardened(tmp_path, env):
    text = (Path(__file__).parents[2] / "deploy" / "breakswhen.service").read_text()
    unit = tmp_path / "breakswhen.service"
    unit.write_text(text.replace("/opt/breakswhen/bin/breakswhen", str(PROGRAM)))

    def analyze(*args):
        return subprocess.run(
            [program("systemd-analyze"), *args, unit], env=env, capture_output=True, text=True
        )

    verified = analyze("verify")
    assert (verified.returncode, verified.stdout + verified.stderr) == (0, "")
    assert analyze("security", "--offline=true", "--threshold=20").returncode == 0
    assert {"MemoryMax=2G", "TasksMax=512", "PrivateTmp=yes", "CapabilityBoundingSet="} <= {*text.split("\n")}
