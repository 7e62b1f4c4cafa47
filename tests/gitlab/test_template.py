"""The CI template, under gitlab-ci-local."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.bot import BEFORE, REFUND, ZERO
from support.ci_source import ROOT
from support.programs import TOOLS, program

pytestmark = pytest.mark.programs


@pytest.fixture
def run_pipeline(gitlab, repo, ci_source):
    source, commit = ci_source
    include = [{"local": "templates/review.yml", "inputs": {"source": str(source), "commit": commit}}]
    # The project's own script would run beside the secrets.
    ci = {
        "include": include,
        "default": {"before_script": ["exit 9"]},
        "other": {"script": ["true"], "when": "manual"},
    }
    template = (ROOT / "templates/review.yml").read_text()
    repo.commit({".gitlab-ci.yml": yaml.safe_dump(ci), "templates/review.yml": template})
    program("rsync")

    def run(request, **more):
        variables = {name: value for name, value in (gitlab.runner(request) | more).items() if value}
        path = [TOOLS / "gitlab-ci-local/node/bin", Path(sys.executable).resolve().parent, repo.env["PATH"]]
        env = repo.env | {"PATH": os.pathsep.join(map(str, path))}
        command = [program("gitlab-ci-local"), "--force-shell-executor", "--shell-isolation"]
        command += [f"--variable={name}={value}" for name, value in variables.items()]
        del env["BREAKSWHEN_GITLAB_URL"]
        return subprocess.run(command, cwd=repo.path, env=env, capture_output=True, text=True)

    return run


def test_it_posts_reports_and_fails_at_the_gate_but_leaves_a_fork_alone(gitlab, repo, model, run_pipeline):
    model.finds(ZERO)
    project = gitlab.repository({"refund.py": BEFORE})
    fork = project.open_pull({"refund.py": REFUND}, fork=True)
    done = run_pipeline(fork, CI_PROJECT_ID=project.id)
    assert (done.returncode, gitlab.requests) == (0, []), done.stdout + done.stderr

    request = project.open_pull({"refund.py": REFUND})
    done = run_pipeline(request, BREAKSWHEN_FAIL_ON="blocking")
    assert ZERO["claim"] in done.stdout + done.stderr
    assert (done.returncode, len(request.comments), len(request.threads)) == (1, 1, 1)
    (report,) = repo.path.glob(".gitlab-ci-local/builds/*/gl-code-quality-report.json")
    assert [each["location"] for each in json.loads(report.read_text())] == [
        {"path": "refund.py", "lines": {"begin": 2}}
    ]
