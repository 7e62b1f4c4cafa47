"""`breakswhen action`, and the step of `action.yml` that calls it."""

import json
from pathlib import Path

import pytest

from support.bugs import AFTER, BEFORE, the_bug
from support.github import GitHub
from support.github.events import Event
from support.github.runner import run_action, run_command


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
