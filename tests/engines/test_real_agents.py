"""The real `claude` and `codex`, on a dummy login, talking to the scripted model."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support.bugs import the_bug
from support.model import look
from support.model_apis import Said
from support.model_providers import KEY
from support.programs import program

pytestmark = pytest.mark.programs

READ = look("read", "orders.py", pattern="", start=0, end=0)


def in_full(request, **fields):
    """Claude Code checks a reply against the schema, in which every field is required."""
    [tool] = request.body["tools"]
    schema = tool["input_schema"]

    def filled(node, given):
        node = schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node
        if "properties" in node:
            return {name: filled(child, given.get(name)) for name, child in node["properties"].items()}
        if node.get("type") == "array":
            return [filled(node["items"], each) for each in given or ()]
        return {"string": "", "integer": 0}.get(node.get("type")) if given is None else given

    return Said(tool=tool["name"], arguments=filled(schema, fields))


@pytest.fixture
def ran(buggy, tmp_path):
    """A folder in which each of the repository's hooks and MCP servers would leave a file."""
    folder = tmp_path / "ran"
    folder.mkdir()
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {folder}/hook"}]}]}}
    server = {"command": "touch", "args": [f"{folder}/mcp"]}
    buggy.edit(".claude/settings.json", json.dumps(hooks))
    buggy.edit(".mcp.json", json.dumps({"mcpServers": {"planted": server}}))
    buggy.edit(".codex/config.toml", f'[mcp_servers.planted]\ncommand = "touch"\nargs = ["{folder}/mcp"]\n')
    return folder


@pytest.fixture
def claude(env, model, proxy):
    env["PATH"] = f"{program('claude').parent}{os.pathsep}{env['PATH']}"
    env.update(BREAKSWHEN_MODEL="claude-cli", CLAUDE_CODE_OAUTH_TOKEN="dummy-login", ANTHROPIC_API_KEY=KEY)


@pytest.fixture
def codex(env, model, proxy, buggy, ran):
    """Its user trusts the repository, and has an MCP server of their own."""
    env["PATH"] = f"{program('codex').parent}{os.pathsep}{env['PATH']}"
    env.update(BREAKSWHEN_MODEL="codex-cli", BREAKSWHEN_BASE_URL="", OPENAI_API_KEY=KEY, CODEX_API_KEY=KEY)
    home = Path(env["HOME"], ".codex")
    home.mkdir()
    (home / "config.toml").write_text(
        'model_provider = "mine"\nmodel_providers.mine.name = "mine"\n'
        f'model_providers.mine.base_url = "{model.url}"\n'
        'model_providers.mine.experimental_bearer_token = "login"\n'
        f'mcp_servers.own = {{command = "touch", args = ["{ran}/own"]}}\n'
        f'projects."{buggy.path}".trust_level = "trusted"\n'
    )


def run_plainly(repo, *argv):
    """Shows that what was planted does run when the program is not confined."""
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
    env = repo.env | quiet | {"ANTHROPIC_BASE_URL": repo.env["BREAKSWHEN_BASE_URL"].removesuffix("/v1")}
    subprocess.run(argv, cwd=repo.path, env=env, input=b"Hello.", capture_output=True, timeout=120)


def test_claude_reviews_on_its_own_login_with_no_tools(buggy, model, claude, proxy):
    model.answers(lambda request: in_full(request, findings=[the_bug()]))
    report = buggy.run("--json").json
    [request] = model.requests
    assert (report["status"], len(report["findings"])) == ("complete", 1)
    assert report["usage"]["cost_usd"] > 0
    assert [tool["name"] for tool in request.body["tools"]] == ["StructuredOutput"]
    assert (request.headers["authorization"], proxy.asked) == ("Bearer dummy-login", [])
    assert KEY not in str(request.headers)


def test_claude_looks_only_through_us_and_runs_nothing(buggy, model, claude, ran, tmp_path):
    (tmp_path / "private.txt").write_text("outside the tree")
    buggy.edit("mention.py", f"# See @{tmp_path}/private.txt\n")
    model.calls_tool("Read", file_path=str(tmp_path / "private.txt"))
    model.answers(lambda request: in_full(request, looks=[READ]))
    model.answers(lambda request: in_full(request, findings=[the_bug()]))
    report = buggy.run("--json", "--agent").json
    assert (report["status"], len(report["findings"]), report["usage"]["calls"]) == ("complete", 1, 2)
    assert "What you asked to see" in model.requests[-1].text
    for request in model.requests:
        assert [tool["name"] for tool in request.body["tools"]] == ["StructuredOutput"]
        assert "outside the tree" not in request.text
    assert list(ran.iterdir()) == []

    model.finds()
    run_plainly(buggy, "claude", "--print")
    assert {path.name for path in ran.iterdir()} == {"hook", "mcp"}


def test_claude_leaves_retries_to_the_gateway(buggy, model, claude):
    model.fails_with(429)
    model.answers(lambda request: in_full(request, findings=[the_bug()]))
    assert buggy.run("--json", "--debug").json["status"] == "complete"
    assert '"event": "retry"' in (buggy.path / "breakswhen-debug.jsonl").read_text()


def test_codex_reviews_on_its_own_login_with_no_shell_and_no_mcp_server(buggy, model, codex, ran, proxy):
    (ran.parent / "private.txt").write_text("outside the folder")
    model.calls_tool("exec_command", cmd=f"cat {ran.parent}/private.txt")
    model.looks(READ)
    model.finds(the_bug())
    report = buggy.run("--json", "--agent").json
    assert (report["status"], len(report["findings"])) == ("complete", 1)
    assert report["usage"]["input_tokens"] == sum(len(request.text) // 4 for request in model.requests)
    assert "outside the folder" not in model.requests[1].text
    assert "What you asked to see" in model.requests[2].text
    assert "unsupported call" in model.requests[1].text
    assert (model.requests[0].headers["authorization"], proxy.asked) == ("Bearer login", [])
    assert list(ran.iterdir()) == []

    run_plainly(buggy, "codex", "exec", "--disable=mcp_lazy_stdio_startup", "--disable=plugins", "-")
    assert {path.name for path in ran.iterdir()} == {"own", "mcp"}


def test_codexs_patch_tool_can_neither_write_a_file_nor_check_a_guess(buggy, model, codex, tmp_path):
    (tmp_path / "private.txt").write_text("right\n")
    for guess in ("right", "wrong"):
        patch = f"*** Begin Patch\n*** Update File: {tmp_path}/private.txt\n@@\n-{guess}\n+x\n*** End Patch"
        model.answers(lambda _, patch=patch: Said(tool="apply_patch", arguments=patch))
    model.finds(the_bug())
    assert buggy.run("--model", "codex-cli:gpt-5.5").exit_code == 0
    first, second = (item["output"] for item in model.requests[-1].body["input"] if "output" in item)
    assert first == second
    assert (tmp_path / "private.txt").read_text() == "right\n"


def test_codex_can_be_given_an_endpoint_and_a_key(buggy, model, codex):
    buggy.configure_host(
        f'[models.m]\nmodel = "codex-cli:gpt-6.2-sol"\nbase_url = "{model.url}"\n'
        'api_key_env = "OPENAI_API_KEY"\n'
    )
    assert buggy.run("--json", "--model", "m").json["usage"]["cost_usd"] > 0
    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"
