"""`breakswhen mcp`, driven by the official client."""

import json
import sys
import threading
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from breakswhen.mcp.self_review import PAGE_BYTES
from breakswhen.mcp.server import ReviewServer
from support.bugs import AFTER, BEFORE, QUOTE, aws_key, the_bug
from support.model import look

FIX = f"{QUOTE} if prices else 0"


class Agent:
    def __init__(self, portal, client, repo):
        self.portal, self.client, self.repo, self.progress = portal, client, repo, []

    def call(self, tool, **arguments):
        async def note(step, total, message):
            self.progress.append((step, message))

        where = {} if tool == "answer" else {"repository": str(self.repo.path)}
        return self.portal.call(
            partial(self.client.call_tool, tool, where | arguments, progress_callback=note)
        )

    def __call__(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content
        return result.structured_content

    def error(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text

    def answers(self, step, *findings, **reply):
        reply = reply or {"summary": "", "findings": list(findings)}
        return self("answer", request_id=step["request"]["id"], reply=reply)


@pytest.fixture
def connect(buggy, env):
    """In this process, which is quick, or to the program on standard input and output."""
    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())

        def connect(*, stdio=False):
            program = str(Path(sys.executable).with_name("breakswhen"))
            command = StdioServerParameters(command=program, args=["mcp"], env=env, cwd=env["HOME"])
            config = Path(env["HOME"], "host.toml")
            config.touch()
            server = (
                command
                if stdio
                else ReviewServer(env | {"BREAKSWHEN_CACHE_DIR": env["XDG_CACHE_HOME"]}, config)
            )
            return Agent(
                portal, stack.enter_context(portal.wrap_async_context_manager(Client(server))), buggy
            )

        yield connect


def test_from_a_bug_through_its_fix_to_a_clean_review(buggy, model, connect):
    agent = connect(stdio=True)
    model.finds(the_bug(fix=FIX))
    report = agent("review", intent="Round the total down")
    assert "Round the total down" in model.requests[0].text
    steps, messages = zip(*agent.progress, strict=True)
    assert list(steps) == sorted(set(steps))
    assert any(message.startswith("Asking openai-compatible:scripted") for message in messages)
    printed = buggy.run("--json", "--intent", "Round the total down").json
    assert (list(report), report["findings"]) == (list(printed), printed["findings"])

    assert f"+{FIX}" in agent("fix", numbers=[1], dry_run=True)["diff"]
    assert (buggy.path / "orders.py").read_text() == AFTER
    assert agent("fix", numbers=[1])["files"] == ["orders.py"]
    assert FIX in (buggy.path / "orders.py").read_text()
    model.finds(fixed=[1])
    report = agent("review")
    assert (report["safe_to_merge"], report["closed"][0]["number"]) == (True, 1)


def test_only_the_tools_that_change_nothing_say_so(connect):
    agent = connect()
    hints = {tool.name: tool.annotations for tool in agent.portal.call(agent.client.list_tools).tools}
    assert {name for name in hints if not hints[name].read_only_hint} == {"dismiss", "fix"}
    assert {name for name in hints if hints[name].destructive_hint} == {"fix"}
    assert hints["review"].open_world_hint


def test_an_agents_dismissal_is_labelled_wherever_the_user_looks(buggy, model, connect):
    agent = connect()
    model.finds(the_bug())
    agent("review")
    assert "Tell the user" in agent("dismiss", numbers=[1], reason="Orders are never empty")["next"]
    report = agent("review")
    assert (report["findings"], report["hidden"][0]["dismissal"]["by_agent"]) == ([], True)
    assert "a coding agent" in buggy.run("dismiss", "--list").stdout
    assert "Orders are never empty" in buggy.run().stdout


@pytest.mark.parametrize(("tool", "more"), [("fix", {}), ("dismiss", {"reason": "It is wrong"})])
def test_an_unknown_or_stale_number_is_an_error_and_changes_nothing(buggy, model, connect, tool, more):
    agent = connect()
    assert "no review here yet" in agent.error(tool, numbers=[1], **more)
    model.finds(the_bug(fix=FIX))
    agent("review")
    assert "has no finding #7: it showed #1" in agent.error(tool, numbers=[1, 7], **more)
    assert "no finding was named" in agent.error(tool, numbers=[], **more)
    assert (buggy.path / "orders.py").read_text() == AFTER
    buggy.edit("orders.py", BEFORE)
    assert "#1 is stale" in agent.error(tool, numbers=[1], **more)
    assert (buggy.path / "orders.py").read_text() == BEFORE
    assert "Nothing is dismissed" in buggy.run("dismiss", "--list").stdout


def test_base_staged_and_paths_say_what_to_review(buggy, model, connect):
    def reviewed(**arguments):
        return [
            each["file"] for each in agent("review", **arguments)["coverage"] if each["status"] == "reviewed"
        ]

    agent = connect()
    buggy.commit()
    buggy.edit("staged.py", "x = 1\n")
    buggy.git("add", "staged.py")
    buggy.edit("loose.py", "y = 1\n")
    assert reviewed(staged=True) == ["staged.py"]
    assert reviewed(base="HEAD~") == ["loose.py", "orders.py", "staged.py"]
    assert reviewed(paths=["loose.py"]) == ["loose.py"]
    assert reviewed() == ["loose.py", "staged.py"]


def test_bad_arguments_get_errors_that_name_the_cause(model, connect, env):
    agent = connect()
    assert "there is no folder" in agent.error("review", repository="/no/such/folder")
    assert "not a git repository" in agent.error("review", repository=env["HOME"])
    assert "no commit is called --output=x" in agent.error("review", base="--output=x")
    assert "no file matches" in agent.error("review", paths=["nothing/**"])
    assert "no request with that id" in agent.error("answer", request_id="r0", reply={})
    assert model.requests == []


def test_no_argument_changes_the_hosts_settings(buggy, model, connect, env):
    agent = connect()
    for setting in ({"model": "none"}, {"max_cost": 99}, {"trust_workspace": True}):
        assert "has no argument" in agent.error("review", **setting)
    assert "settings choose the model" in agent.error("self_review")
    Path(env["HOME"], "host.toml").write_text('paths = ["docs/"]\n')
    assert "settings fix `paths`" in agent.error("review", paths=["orders.py"])
    assert model.requests == []


def test_a_models_failure_is_a_report_that_does_not_pass(model, connect):
    model.fails_with(401)
    report = connect()("review")
    assert (report["status"], report["safe_to_merge"]) == ("failed", False)


def test_a_review_that_the_client_cancels_asks_no_more(buggy, model, connect):
    agent, asked, cancelled = connect(stdio=True), threading.Event(), threading.Event()
    model.answers(lambda _: asked.set() or (cancelled.wait(60) and {"looks": [look("read", "orders.py")]}))
    call = agent.portal.start_task_soon(agent.client.call_tool, "review", {"repository": str(buggy.path)})
    assert asked.wait(60)
    call.cancel()
    while list(Path(buggy.env["TMPDIR"]).iterdir()):
        assert "no review here yet" in agent.error("fix", numbers=[1])
    cancelled.set()
    assert "no review here yet" in agent.error("fix", numbers=[1])
    assert len(model.requests) == 1


@pytest.mark.parametrize("ending", ["closes its input", "sends a signal"])
def test_the_server_cleans_up_and_ends_in_mid_review_when_the_client(buggy, ending):
    client = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "old", "version": "1"},
    }
    call = {"name": "self_review", "arguments": {"repository": str(buggy.path)}}
    with buggy.spawn("mcp", stdin=-1) as server:
        for number, (method, params) in enumerate({"initialize": client, "tools/call": call}.items()):
            message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            print(json.dumps(message), file=server.stdin, flush=True)
            answer = server.stdout.readline()
        assert QUOTE in answer
        server.terminate() if ending == "sends a signal" else server.stdin.close()
        assert server.wait(60) == (130 if ending == "sends a signal" else 0)
    assert list(Path(buggy.env["TMPDIR"]).iterdir()) == []


def test_with_no_key_the_agent_is_the_model_looks_and_all(buggy, connect):
    buggy.edit("orders.py", BEFORE)
    buggy.commit({"cart.py": f'KEY = "{aws_key()}"\nprint(total([]))\n'})
    buggy.edit("orders.py", AFTER)
    agent = connect(stdio=True)
    report = agent("review")
    assert (report["status"], "`self_review`" in report["notes"][-1]) == ("partial", True)

    first = agent("self_review")
    assert QUOTE in first["request"]["text"]
    second = agent.answers(first, looks=[look("read", "cart.py")])
    assert second["request"]["follows"] == first["request"]["id"]
    assert "print(total([]))" in second["request"]["text"]
    assert not any(text in second["request"]["text"] for text in (aws_key(), QUOTE))
    assert "no request with that id" in agent.error("answer", request_id=first["request"]["id"], reply={})

    report = agent.answers(second, the_bug(fix=FIX))["report"]
    assert (report["status"], report["models"], len(report["looks"])) == ("complete", ["agent:mcp"], 1)
    assert "no second opinion" in report["notes"][-1]
    agent("fix", numbers=[1])
    assert agent.answers(agent("self_review"), summary="", findings=[], fixed=[1])["report"]["safe_to_merge"]
    assert agent("self_review")["request"] is None
    stopped = buggy.run("hook", "stop", stdin="{}").json
    assert "the agent answered itself" in stopped["systemMessage"]


def test_a_named_model_whose_key_is_missing_points_to_self_review(connect, env):
    env["BREAKSWHEN_MODEL"] = "anthropic"
    agent = connect()
    assert "ANTHROPIC_API_KEY" in (message := agent.error("review"))
    assert "`self_review`" in message
    assert agent.answers(agent("self_review"))["report"]["status"] == "complete"


def test_the_agents_answer_goes_through_the_same_checks(connect):
    agent = connect()
    step = agent("answer", request_id=agent("self_review")["request"]["id"], reply="Looks good to me!")
    assert step["request"]["text"].startswith("Your last reply")
    invented = json.dumps({"summary": "", "findings": [the_bug(file="nowhere.py", quote="launch()")]})
    step = agent("answer", request_id=step["request"]["id"], reply=invented)
    assert "cannot be used as they are written" in step["request"]["text"]
    report = agent("answer", request_id=step["request"]["id"], reply=invented)["report"]
    assert (report["status"], report["findings"]) == ("partial", [])


def test_a_long_request_comes_in_pages_which_must_all_be_read(buggy, connect):
    lines = [f"größe_{number} = {number}" for number in range(1_500)]
    buggy.edit("long.py", "\n".join(lines))
    agent, text = connect(), ""
    step = agent("self_review")
    assert "not read all" in agent.error("answer", request_id=step["request"]["id"], reply={"findings": []})
    while request := step["request"]:
        assert len(request["text"].encode()) <= PAGE_BYTES
        text += request["text"]
        step = agent("answer", request_id=request["id"]) if request["more"] else agent.answers(step)
    assert all(line in text for line in (*lines, QUOTE))
    assert step["report"]["status"] == "complete"


def test_each_lens_is_a_request_and_a_new_review_ends_the_old_one(connect, env):
    env["BREAKSWHEN_FAN_OUT"] = "true"
    agent, answered = connect(), 0
    abandoned, step = agent("self_review"), agent("self_review")
    assert "no request with that id" in agent.error("answer", request_id=abandoned["request"]["id"], reply={})
    while step["request"]:
        step, answered = agent.answers(step, the_bug()), answered + 1
    assert (answered, len(step["report"]["findings"])) == (4, 1)
