"""The example workflow: its steps under bash, on an event that Gitea sent."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.bot import BEFORE, REFUND, ZERO
from support.ci_source import ROOT
from support.gitea.world import eventually
from support.programs import program

pytestmark = pytest.mark.programs
EXAMPLE = ROOT / "examples/gitea/review.yml"


def test_actionlint_finds_nothing(repo):
    done = subprocess.run(
        [program("actionlint"), EXAMPLE], cwd=repo.path, env=repo.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


def test_it_reviews_a_fork_and_checks_nothing_of_it_out(gitea, repo, model, ci_source):
    model.finds(ZERO)
    pull = gitea.repository({"refund.py": BEFORE}).open_pull({"refund.py": REFUND}, fork=True)
    given = {"SOURCE": str(ci_source[0]), "COMMIT": ci_source[1], "GITEA_TOKEN": gitea.token}
    env = repo.env | gitea.runner("pull_request_target", pull.event()[1]) | {"GITEA_TOKEN": None}
    env["PATH"] = f"{Path(sys.executable).resolve().parent}{os.pathsep}{env['PATH']}"
    for step in yaml.safe_load(EXAMPLE.read_text())["jobs"]["review"]["steps"]:
        variables = env | {name: given.get(name) for name in step["env"]}
        variables = {name: value for name, value in variables.items() if value}
        done = subprocess.run(
            ["bash", "-ec", step["run"]], cwd=repo.path, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
    assert ZERO["claim"] in pull.comments[0].body
    assert not list(repo.path.rglob("refund.py"))


def test_a_change_of_target_takes_the_pass_back_and_the_workflow_does_not_ignore_it(gitea, repo, model):
    shop = gitea.repository({"refund.py": BEFORE})
    pull, check = shop.open_pull({"refund.py": REFUND}), {"BREAKSWHEN_GITEA_CHECK": "true"}
    repo.run("action", env=gitea.runner(*pull.event()) | check)
    shop.push(shop.name, "release", shop.head, {"other": ""}, "admin")

    def edited(key, **change):
        shop.call("PATCH", f"/pulls/{pull.number}", **change)
        ours = lambda payload: (payload.get("pull_request") or {}).get("html_url") == pull.url  # noqa: E731
        return eventually(lambda: [e for e in gitea.events if ours(e[1]) and key in e[1].get("changes", ())])[
            0
        ]

    described, retargeted = edited("body", body="More words"), edited("ref", base="release")
    assert not {"title", "ref"} & set(described[1]["changes"])
    assert "github.event.changes.ref" in yaml.safe_load(EXAMPLE.read_text())["jobs"]["review"]["if"]
    repo.run("action", env=gitea.runner(*retargeted) | check)
    assert [each["status"] for each in pull.statuses] == ["success", "pending", "success"]
