import subprocess
import sys
import threading

import pytest

from breakswhen.api import Reviewer
from breakswhen.daemon import disk
from breakswhen.daemon.service import serve
from breakswhen.errors import Error
from breakswhen.settings import Sources
from support.daemon import Fleet

GITEA = "https://gitea.invalid"
ON_GITEA = {"daemon.repositories": [GITEA + "/acme/shop"], "gitea.url": GITEA, "gitea.allowed_ids": [1]}


@pytest.fixture
def fleet(tmp_path, env, github, model):
    github.repository("acme/shop")
    return Fleet(tmp_path / "fleet", env, github)


def refusal(fleet):
    """What starting a worker with these settings raises."""
    env = fleet.configure()
    with pytest.raises(Error) as raised:
        serve(Reviewer(fleet.folder, Sources.read(env, {}), environ=env), threading.Event())
    return raised.value.in_full


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"daemon.repositories": []}, "nothing to watch"),
        ({"daemon.repositories": ["acme/.."]}, "bad value for `daemon.repositories`"),
        ({"daemon.repositories": ["acmé/shop"]}, "write each as OWNER/NAME"),
        ({"daemon.repositories": ["https://forge.invalid/acme/shop"]}, "no forge in the settings is at"),
        (
            {"daemon.repositories": ["acme/shop", GITEA + "/acme/shop"], "gitea.url": GITEA},
            "list their numeric ids in `gitea.allowed_ids`",
        ),
        (ON_GITEA, "set GITEA_TOKEN"),
        (ON_GITEA | {"gitea.max_pull_request_tokens": 0}, "`gitea.max_pull_request_tokens` is less"),
        ({"github.allowed_ids": []}, "nobody is allowed"),
        ({"daemon.allowance.day.tokens": None}, "no allowance"),
        ({"max_tokens": 500}, "`max_tokens` is less than one call to openai-compatible:scripted"),
        ({"github.max_pull_request_tokens": 0}, "`github.max_pull_request_tokens` is less than one call"),
        (
            {"daemon.allowance.week.usd": 1},
            "each reserves $2.00, and `daemon.allowance.week.usd` allows $1.00",
        ),
        ({"daemon.allowance.share": 0.001}, "allows 10,000 tokens"),
        ({"daemon.contributor.five_hours.tokens": 5}, "`daemon.contributor.five_hours.tokens` allows 5"),
        ({"daemon.contributor.day.usd": 5}, "the price of openai-compatible:scripted is unknown"),
        ({"daemon.app_id": 1}, "needs both"),
        ({"daemon.app_id": 1, "daemon.app_key_file": "missing.pem"}, "cannot read the App's key"),
        ({"daemon.guidelines_dir": "missing"}, "is not a folder"),
        ({"daemon.database": "mysql://user:hunter2@127.0.0.1/db"}, "not a PostgreSQL URL"),
        ({"daemon.database": "postgresql://user:hunter2@127.0.0.1:port/db"}, "not a PostgreSQL URL"),
    ],
)
def test_settings_under_which_it_could_not_work_are_refused(fleet, tmp_path, settings, message):
    fleet.settings |= {"cache_dir": str(tmp_path / "cache"), **settings}
    assert message in refusal(fleet)
    assert not fleet.github.requests


def test_no_key_for_a_model_is_refused(fleet):
    del fleet.env["BREAKSWHEN_MODEL"], fleet.env["BREAKSWHEN_BASE_URL"]
    assert "no key for a model" in refusal(fleet)


def test_a_cap_on_cost_that_no_call_fits_is_refused(fleet):
    fleet.env["BREAKSWHEN_MODEL"] = "openai-compatible:claude-sonnet-4-5"
    fleet.settings["max_cost"] = 0.001
    assert "`max_cost` is less than one call" in refusal(fleet)


def test_guidelines_over_the_cap_are_refused(fleet, tmp_path):
    (tmp_path / "long.md").write_text("word " * 8_000)
    fleet.settings["daemon.guidelines_dir"] = str(tmp_path)
    assert "come to 10,000 tokens" in refusal(fleet)


def test_a_cache_folder_that_another_worker_owns_is_refused_until_it_is_gone(fleet, tmp_path):
    fleet.settings["cache_dir"] = str(tmp_path / "cache")
    with disk.owning(tmp_path / "cache") as name:
        assert "another daemon owns" in refusal(fleet)
    with disk.owning(tmp_path / "cache") as successor:
        assert successor == name


@pytest.mark.programs
def test_a_database_that_cannot_be_used_is_named_without_its_password(fleet, tmp_path, postgres):
    url = f"postgresql://tester:hunter2@127.0.0.1:{postgres.port}/absent"
    fleet.settings |= {"cache_dir": str(tmp_path / "cache"), "daemon.database": url}
    message = refusal(fleet)
    assert '"absent" does not exist' in message
    assert "hunter2" not in message


def test_status_before_any_run_says_so_and_makes_nothing(fleet, repo):
    run = repo.run("daemon", "status", env=fleet.configure())
    assert (run.exit_code, "no daemon has run" in run.stderr) == (2, True)
    assert not (fleet.folder / "state").exists()


@pytest.mark.parametrize("command", ["run", "status"])
def test_without_the_extra_it_says_how_to_install_it(env, command):
    program = "import sys; sys.modules.update(dbos=None, sqlalchemy=None); import breakswhen.__main__"
    done = subprocess.run(
        [sys.executable, "-c", program, "daemon", command], env=env, capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "pip install 'breakswhen[daemon]'" in done.stderr


def test_nothing_shows_progress_in_the_log(repo, monkeypatch):
    shown = []
    monkeypatch.setattr("breakswhen.cli.progress.Progress.listen", lambda _, *event: shown.append(event[0]))
    monkeypatch.setattr("breakswhen.daemon.service.serve", lambda it, _: it.trace("stage", text="Asking"))
    for name in ("breakswhen.daemon.logs.log_to_stderr", "os.umask", "signal.signal"):
        monkeypatch.setattr(name, lambda *_: None)
    assert (repo.run("daemon", "run").exit_code, shown) == (0, ["start"])
