"""`breakswhen action`, and the step of `action.yml` that calls it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.bugs import AFTER, BEFORE, the_bug
from support.github import GitHub
from support.github.events import Event
from support.github.runner import ROOT, run_action, run_command
from support.programs import program


@pytest.fixture
def pull(github, model):
    model.finds(the_bug(severity="blocking"))
    return github.repository("acme/shop", {"orders.py": BEFORE}).open_pull({"orders.py": AFTER})


def test_inputs_reach_the_review_and_outputs_come_back(github, env, pull, model):
    inputs = {
        "model": env.pop("BREAKSWHEN_MODEL"),
        "base-url": env.pop("BREAKSWHEN_BASE_URL"),
        "api-key": "a-dummy-key-for-the-model",
        "github-token": github.token_for("reviewer[bot]"),
        "bot-login": "reviewer[bot]",
        "fail-on": "blocking",
        "settings": "github.check = true\nlanguage = '$(Klingon) `x`'\n",
        "debug": "true",
    }
    job = run_action(github, env, pull.event(), inputs)
    assert job.exit_code == 1, job.log
    assert {"status": "complete", "findings": "1", "blocking": "1", "nit": "0"}.items() <= job.outputs.items()
    assert (
        json.loads(Path(job.outputs["sarif-file"]).read_text())["runs"][0]["results"][0]["level"] == "error"
    )
    assert json.loads(Path(job.outputs["json-file"]).read_text())["findings"][0]["line"] == 2
    assert inputs["api-key"] not in Path(job.outputs["trace-file"]).read_text()
    assert "An empty order is handled wrongly" in job.summary
    assert inputs["api-key"] in model.requests[0].headers["Authorization"]
    assert "$(Klingon) `x`" in model.requests[0].text
    assert (pull.comments[0].author.login, pull.checks[0].conclusion) == ("reviewer[bot]", "failure")


@pytest.mark.parametrize("name", ["pull_request_target", "workflow_run"])
def test_a_fork_is_reviewed_by_the_events_that_have_secrets(repo, github, pull, name):
    fork = pull.repository.open_pull({"orders.py": AFTER + "\n"}, author="stranger", fork=True)
    assert run_command(repo, github, fork.event(name=name)).outputs["commit"] == fork.head
    assert (len(fork.threads), pull.comments) == (1, [])


def test_the_runners_addresses_are_honoured(repo, model, tmp_path):
    with GitHub(tmp_path / "enterprise", enterprise=True) as server:
        pull = server.repository("acme/shop", {"orders.py": BEFORE}).open_pull({"orders.py": AFTER})
        repo.env["BREAKSWHEN_GITHUB_API_URL"] = f"{server.url}/unused"
        assert run_command(repo, server, pull.event()).outputs["status"] == "complete"
    assert any(request.path == "/api/graphql" for request in server.requests)


def test_a_skip_says_why_and_offers_no_sarif(repo, github, pull):
    pull.update(draft=True)
    job = run_command(repo, github, pull.event())
    assert (job.exit_code, job.outputs["status"]) == (0, "skipped")
    assert "draft" in job.summary
    assert "draft" in job.log
    assert "sarif-file" not in job.outputs


def test_an_event_that_asks_for_nothing_makes_no_request(repo, github, pull):
    assert run_command(repo, github, pull.event("assigned")).outputs["status"] == "skipped"
    assert github.requests == []


def test_a_failure_is_in_the_outputs_and_the_summary(repo, github, pull):
    github.permissions["pull_requests"] = "read"
    job = run_command(repo, github, pull.event())
    assert (job.exit_code, job.outputs["status"]) == (3, "failed")
    assert "give the token this permission" in job.summary


def test_text_from_the_model_cannot_command_the_runner(repo, github, pull, model):
    model.finds(the_bug(claim="Wrong ##[add-mask]total\n::error::forged"))
    run_command(repo, github, pull.event())
    first, *middle, last = run_command(
        repo, github, pull.comment("maintainer", "@breakswhen full review").event()
    ).log.splitlines()
    token = first.removeprefix("::stop-commands::")
    assert (len(token), last) == (32, f"::{token}::")
    assert any("##[add-mask]" in line for line in middle)


def test_outside_a_runner_it_says_what_to_use(repo):
    run = repo.run("action")
    assert run.exit_code == 2
    assert "--post" in run.stderr


def test_an_event_that_cannot_be_served_is_a_usage_error(repo, github, pull):
    job = run_command(repo, github, Event("push", pull.event().payload))
    assert (job.exit_code, job.outputs["status"]) == (2, "failed")
    assert "`push`" in job.log


def test_a_finding_cannot_forge_a_command_through_its_annotation(repo, github, pull, model):
    repo.configure_host("github.check = true")
    model.finds(the_bug(severity="blocking", breaks_when="100%\n::add-mask::total"))
    run_command(repo, github, pull.event())
    log = run_command(repo, github, pull.comment("maintainer", "@breakswhen full review").event()).log
    (command,) = log.partition(f"\n::{log.split()[0].removeprefix('::stop-commands::')}::\n")[2].splitlines()
    assert (command.startswith("::error file=orders.py,line=2,"), "100%25" in command) == (True, True)


@pytest.mark.programs
def test_act_runs_the_whole_action_from_its_installation_on(repo, github, pull, env, tmp_path):
    """setup-uv downloads from GitHub, so an action that finds the uv beside act takes its place."""
    act, setup_uv = program("act"), yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][0]
    finder = {"using": "composite", "steps": [{"shell": "bash", "run": f"echo {act.parent} >>$GITHUB_PATH"}]}
    repo.edit(
        "setup-uv/action.yml", yaml.dump({"inputs": {name: {} for name in setup_uv["with"]}, "runs": finder})
    )
    shutil.copytree(ROOT / "src", tmp_path / "action/src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in "action.yml", "action-requirements.txt":
        shutil.copy(ROOT / name, tmp_path / "action")
    workflow = yaml.safe_load((ROOT / "examples/gate.yml").read_text().replace("\non:", "\n'on':"))
    steps = workflow["jobs"]["review"]["steps"]
    steps[0]["id"] = "review"
    steps[0]["with"] |= {"model": env["BREAKSWHEN_MODEL"], "base-url": env["BREAKSWHEN_BASE_URL"]}
    steps.append({"if": "always()", "run": "echo blocking=${{ steps.review.outputs.blocking }}"})
    repo.edit(".github/workflows/review.yml", yaml.dump(workflow))
    repo.git("add", ".")
    repo.git("commit", "-qm", "Review pull requests")
    runner = github.runner(pull.event())
    variables = {name: runner[name] for name in ("GITHUB_SERVER_URL", "GITHUB_API_URL", "GITHUB_GRAPHQL_URL")}
    variables |= {
        name: value for name, value in os.environ.items() if name in ("SSL_CERT_FILE", "UV_INDEX_URL")
    }
    done = subprocess.run(
        [
            *(act, "pull_request", "-e", runner["GITHUB_EVENT_PATH"], "-P", "ubuntu-latest=-self-hosted"),
            *("--action-offline-mode", "--no-cache-server", "--container-daemon-socket", "-"),
            *("--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1"),
            *("--local-repository", f"{setup_uv['uses']}={repo.path / 'setup-uv'}"),
            *("--local-repository", f"OWNER/breakswhen@COMMIT={tmp_path / 'action'}"),
            *("-s", f"GITHUB_TOKEN={github.token}", "--env", f"UV_PYTHON={sys.executable}"),
            *(word for name, value in variables.items() for word in ("--env", f"{name}={value}")),
        ],
        cwd=repo.path,
        env={name: env[name] for name in ("PATH", "HOME", "TMPDIR")} | {"ACT_DISABLE_VERSION_CHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "| blocking=1" in done.stdout) == (1, True), done.stdout[-3000:] + done.stderr
    assert ([check.state for check in pull.checks], len(pull.comments), len(pull.threads)) == (
        ["failure"],
        1,
        1,
    )
