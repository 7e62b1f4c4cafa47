"""As much of an Actions runner as it takes to run the review step of `action.yml`."""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[3]


@dataclass
class Job:
    exit_code: int
    log: str
    outputs: dict
    summary: str

    @classmethod
    def ended(cls, variables, exit_code, log):
        files = (Path(variables[name]) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"))
        outputs, summary = (file.read_text() if file.exists() else "" for file in files)
        return cls(exit_code, log, dict(line.split("=", 1) for line in outputs.splitlines()), summary)


def run_command(repo, github, event, **env):
    """`breakswhen action` in this process, which is quick."""
    variables = github.runner(event) | env
    run = repo.run("action", env=variables)
    return Job.ended(variables, run.exit_code, run.stdout + run.stderr)


def run_action(github, env, event, inputs):
    """The step's own script under bash. This environment stands for the one that the step before installs."""
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    step = action["runs"]["steps"][-1]
    assert inputs.keys() <= action["inputs"].keys()
    given = {name: each.get("default", "") for name, each in action["inputs"].items()}
    context = {"inputs": given | {"github-token": github.token} | inputs, "env": env}

    def evaluate(expression):
        return next(
            filter(None, (context[a].get(b) for a, b in re.findall(r"(\w+)\.([\w-]+)", expression))), ""
        )

    variables = env | github.runner(event) | {name: evaluate(value) for name, value in step["env"].items()}
    Path(variables["RUNNER_TEMP"], "breakswhen-venv").symlink_to(sys.prefix)
    done = subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        cwd=variables["RUNNER_TEMP"],
        env=variables | {"GITHUB_ACTION_PATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    job = Job.ended(variables, done.returncode, done.stdout + done.stderr)
    assert job.outputs.keys() <= action["outputs"].keys()
    return job
