"""The example workflow: its steps under bash, on an event that Gitea sent."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.bot import BEFORE, REFUND, ZERO
from support.ci_source import ROOT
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
