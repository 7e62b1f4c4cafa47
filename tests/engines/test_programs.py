"""Agent command lines, played by small scripts."""

import json
import os
import time
from pathlib import Path

import pytest

from support.bugs import QUOTE, the_bug
from support.model_providers import KEY

CLAUDE_HELP = (
    "--print --safe-mode --restricted --strict-mcp-config --permission-mode --disable-slash-commands "
    "--no-session-persistence --output-format --tools --max-budget-usd"
)


@pytest.fixture
def install(tmp_path, env):
    folder = tmp_path / "bin"
    folder.mkdir()
    env["PATH"] = f"{folder}{os.pathsep}{env['PATH']}"

    def install(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return install


def claude_saying(result, offers=CLAUDE_HELP):
    return f"""[ "$1" = --help ] && echo '{offers}' && exit\necho '{json.dumps(result)}'"""


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(") ")[2][0] != "Z"


def test_a_command_gets_the_prompt_an_empty_folder_and_only_the_variables_named(buggy, install, tmp_path):
    reply = json.dumps({"findings": [the_bug()]})
    install("ask", f"""cat > "$1/prompt"; env > "$1/env"; ls -A > "$1/files"; echo '{reply}'""")
    buggy.configure_host(f"[models.mine]\nmodel = \"command:ask '{tmp_path}'\"\npass_env = ['WANTED']\n")
    variables = {"WANTED": "yes", "OPENAI_API_KEY": KEY, "GITHUB_TOKEN": KEY}
    assert len(buggy.run("--json", "--model", "mine", env=variables).json["findings"]) == 1
    prompt, env, files = ((tmp_path / name).read_text() for name in ("prompt", "env", "files"))
    assert QUOTE in prompt
    assert '"breaks_when"' in prompt
    assert ("WANTED=yes" in env, KEY in env, files) == (True, False, "")


def test_a_draft_in_a_commands_thoughts_is_not_its_reply(buggy, install):
    reply = json.dumps({"findings": [the_bug()]})
    install("ask", f"""echo '<think>\n{{"findings": []}}\n</think>\n{reply}'""")
    assert len(buggy.run("--json", "--model", "command:ask").json["findings"]) == 1


def test_a_command_that_fails_is_not_believed(buggy, install):
    install("ask", """echo '{"findings": []}'; echo 'not logged in' >&2; exit 7""")
    run = buggy.run("--json", "--model", "command:ask")
    assert run.exit_code == 3
    assert "exit 7: not logged in" in run.stdout


def test_a_timeout_ends_the_whole_process_group(buggy, install, tmp_path):
    install("ask", f"sleep 300 & echo $! > {tmp_path}/pid; wait")
    assert buggy.run("--model", "command:ask", "--timeout", "1").exit_code == 3
    pid, deadline = int((tmp_path / "pid").read_text()), time.monotonic() + 10
    while is_running(pid) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not is_running(pid)


def test_the_repository_cannot_supply_the_program(buggy, env):
    buggy.edit("claude", "#!/bin/sh\nexit 0\n")
    (buggy.path / "claude").chmod(0o755)
    run = buggy.run("--model", "claude-cli", env={"PATH": f".{os.pathsep}{Path(env['HOME'])}:{env['PATH']}"})
    assert run.exit_code == 2
    assert "no program `claude`" in run.stderr


def test_a_program_without_a_containment_flag_is_refused_until_it_has_it(buggy, install):
    result = {"subtype": "success", "structured_output": {"findings": []}}
    install("claude", claude_saying(result, CLAUDE_HELP.replace("--restricted", "--restricted-preview")))
    run = buggy.run("--model", "claude-cli")
    assert run.exit_code == 2
    assert "has no --restricted" in run.stderr
    install("claude", claude_saying(result))
    assert buggy.run("--model", "claude-cli").exit_code == 0


@pytest.mark.parametrize(
    ("result", "reason"),
    [
        ({"subtype": "error_max_budget_usd"}, "raise --max-cost"),
        ({"subtype": "success", "is_error": True, "result": "Not logged in"}, "Not logged in"),
        ("a crash", "a crash"),
    ],
)
def test_claudes_failures_fail_the_review(buggy, install, result, reason):
    install("claude", claude_saying(result))
    run = buggy.run("--json", "--model", "claude-cli")
    assert run.exit_code == 3
    assert reason in run.stdout
