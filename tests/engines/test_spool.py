import asyncio
import json
import threading
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import pytest

from breakswhen.engines import Gateway
from breakswhen.settings import Settings
from support.bugs import QUOTE, aws_key, the_bug
from support.model import look
from support.model_questions import QUESTION


@pytest.fixture
def spool(tmp_path, env):
    env["BREAKSWHEN_MODEL"] = f"spool:{tmp_path / 'spool'}"
    return tmp_path / "spool"


@contextmanager
def agent(folder, answer):
    """Polls `folder`, and yields the requests that it has answered."""
    seen, done = [], threading.Event()

    def poll():
        while not done.wait(0.01):
            for path in folder.glob("*.request.json"):
                if all(path.name.split(".")[0] not in each["reply_file"] for each in seen):
                    seen.append(request := json.loads(path.read_text()))
                    Path(request["reply_file"]).write_text(json.dumps(answer(request)))

    thread = threading.Thread(target=poll)
    thread.start()
    try:
        yield seen
    finally:
        done.set()
        thread.join()


def test_an_agent_answers_through_the_folder_and_a_rerun_finds_its_answer(buggy, spool):
    with agent(spool, lambda request: {"findings": [the_bug()]}) as seen:
        first = buggy.run("--json", "--no-cache").json
    [request] = seen
    assert QUOTE in request["input"]
    assert "findings" in request["schema"]["properties"]
    assert (request["format"], request["export"], len(first["findings"])) == (1, None, 1)
    assert [path.name.partition(".")[2] for path in spool.glob("*.json")] == ["reply.json"]
    assert buggy.run("--json", "--no-cache", "--timeout", "5").json["findings"] == first["findings"]


def test_a_later_round_names_the_request_that_it_follows_and_what_is_new(spool):
    gateway = Gateway(Settings(cache=False), {})
    [model] = gateway.panel([f"spool:{spool}"]).models
    replies = iter([{"looks": [look("list")]}, {"verdict": "fine"}, {"summary": "done"}])
    with agent(spool, lambda request: next(replies)) as seen:
        assert asyncio.run(model.ask(QUESTION)).reply.summary == "done"
    assert (seen[0]["follows"], seen[0]["latest"]) == (None, seen[0]["input"])
    for before, after in pairwise(seen):
        assert Path(before["reply_file"]).name == f"{after['follows']}.reply.json"
        assert before["input"] + after["latest"] == after["input"]
    first, second, _ = (call.usage for call in gateway.calls)
    assert (first.cache_read_tokens, second.cache_read_tokens) == (0, first.input_tokens)


def test_the_export_is_masked_and_holds_no_credentials_links_or_agent_settings(buggy, spool):
    for name in (".env", ".mcp.json", "lib/.claude/settings.json", "lib/AGENTS.md", "lib/keys.py"):
        buggy.edit(name, f"key = '{aws_key()}'\n")
    (buggy.path / "link.py").symlink_to("orders.py")
    exported = {}

    def explore(request):
        root = Path(request["export"])
        exported.update({str(each.relative_to(root)): each.read_text() for each in root.rglob("*.*")})
        return {"findings": []}

    with agent(spool, explore) as seen:
        buggy.run("--agent")
    assert set(exported) == {"orders.py", "lib/keys.py"}
    assert aws_key() not in exported["lib/keys.py"]
    assert not Path(seen[0]["export"]).exists()


def test_an_error_reply_fails_the_review_and_a_rerun_asks_again(buggy, spool):
    with agent(spool, lambda request: {"error": "I am busy"}):
        run = buggy.run("--json")
    assert (run.exit_code, list(spool.glob("*.json"))) == (3, [])
    assert "I am busy" in run.stdout


def test_an_invalid_reply_is_asked_for_once_more_and_then_afresh(buggy, spool):
    with agent(spool, lambda request: {"verdict": "fine"}) as seen:
        assert buggy.run().exit_code == 3
    assert "findings: Field required" in seen[1]["input"]
    with agent(spool, lambda request: {"findings": []}):
        assert buggy.run().exit_code == 0


def test_a_request_that_timed_out_can_still_be_answered_for_a_rerun(buggy, spool):
    assert buggy.run("--timeout", "0.2").exit_code == 3
    [request] = spool.glob("*.json")
    Path(json.loads(request.read_text())["reply_file"]).write_text('\ufeff{"findings": []}\r\n')
    assert buggy.run("--timeout", "5").exit_code == 0
    assert not request.exists()


def test_an_interrupted_review_withdraws_its_request_and_its_export(buggy, spool, env):
    process = buggy.spawn("--agent")
    while not list(spool.glob("*.request.json")) and process.poll() is None:
        time.sleep(0.02)
    process.terminate()
    process.communicate()
    assert (process.returncode, list(spool.glob("*.json")), list(Path(env["TMPDIR"]).iterdir())) == (
        130,
        [],
        [],
    )


def test_a_spool_inside_the_repository_is_not_part_of_the_change(buggy):
    with agent(buggy.path / "spool", lambda request: {"findings": []}) as seen:
        reports = [buggy.run("--json", "--model", "spool:spool").json for _ in range(2)]
    assert ([each["file"] for each in reports[1]["coverage"]], len(seen)) == (["orders.py"], 1)
