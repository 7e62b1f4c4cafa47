"""The real agents install the plugin and use it. Their own model and the reviewer's are both scripted."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from breakswhen import __version__
from support.bugs import AFTER, BEFORE, QUOTE, the_bug
from support.model import ModelServer
from support.model_apis import Said
from support.programs import program

ROOT = Path(__file__).parents[2]
FIX = f"{QUOTE} if prices else 0"


class Agent:
    """A coding agent's program in `repo`, on a dummy login. `mind` is the model that drives it."""

    install = "install"

    def __init__(self, repo, mind):
        self.repo, self.mind = repo, mind
        folders = (program(self.name).parent, program("node").parent, Path(sys.executable).parent)
        repo.env["PATH"] = os.pathsep.join([*map(str, folders), repo.env["PATH"]])
        self.log_in(repo.env)
        self.run("plugin", "marketplace", "add", ROOT)
        self.run("plugin", self.install, "breakswhen@breakswhen")

    def run(self, *args):
        options = {"cwd": self.repo.path, "env": self.repo.env, "text": True, "timeout": 180}
        done = subprocess.run([self.name, *args], input="", capture_output=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def plants_the_bug_and_stops(self):
        self.mind.answers(lambda request: self.repo.commit({"orders.py": AFTER}) and "Committed.")

    def calls(self, tool, **arguments):
        self.mind.answers(lambda request: self.call(tool, {"repository": str(self.repo.path), **arguments}))

    def answers(self, **reply):
        def answer(request):
            request_id = re.findall(r"`request_id` (\w+)", request.text)[-1]
            return self.call("answer", {"request_id": request_id, "reply": reply})

        self.mind.answers(answer)

    def heard(self, turn):
        """What was new to the agent's model in this turn."""
        before, now = (self.mind.requests[each].text.split("\n") for each in (turn - 1, turn))
        return "\n".join(line for line in now if now.count(line) > before.count(line))


class Claude(Agent):
    name = "claude"

    def log_in(self, env):
        env.update(
            ANTHROPIC_BASE_URL=self.mind.root, ANTHROPIC_AUTH_TOKEN="dummy", ENABLE_TOOL_SEARCH="false"
        )
        env.update(CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")

    def call(self, tool, arguments):
        return Said(tool=f"mcp__plugin_breakswhen_breakswhen__{tool}", arguments=arguments)

    def work(self):
        allowed = "--allowedTools=mcp__plugin_breakswhen_breakswhen"
        return self.run(
            "--print", "Round the total down.", allowed, "--verbose", "--output-format=stream-json"
        )


class Codex(Agent):
    name, install = "codex", "add"

    def log_in(self, env):
        Path(env["HOME"], ".codex").mkdir()
        Path(env["HOME"], ".codex", "config.toml").write_text(
            'model_provider = "mine"\nmodel_providers.mine.name = "mine"\n'
            f'model_providers.mine.base_url = "{self.mind.url}"\n'
            'model_providers.mine.experimental_bearer_token = "dummy"\n'
            '[plugins."breakswhen@breakswhen".mcp_servers.breakswhen.tools.fix]\napproval_mode = "approve"\n'
        )

    def call(self, tool, arguments):
        script = f"text(await tools.mcp__breakswhen__{tool}({json.dumps(arguments)}))"
        return Said(tool="exec", arguments=script)

    def work(self):
        # A person trusts a plugin's hooks in the terminal interface. This flag is for runs that have none.
        trust = "--dangerously-bypass-hook-trust"
        # A scripted model would call the server before it has started.
        wait = ("--disable=mcp_lazy_stdio_startup", "--config=mcp_optional_startup_grace_ms=60000")
        return self.run("exec", trust, *wait, "Round the total down.")


class Copilot(Agent):
    name = "copilot"

    def log_in(self, env):
        env.update(COPILOT_OFFLINE="true", COPILOT_MODEL="claude-sonnet-4", COPILOT_PROVIDER_TYPE="anthropic")
        env.update(COPILOT_PROVIDER_BASE_URL=self.mind.root, COPILOT_PROVIDER_API_KEY="dummy")

    def call(self, tool, arguments):
        return Said(tool=f"breakswhen-{tool}", arguments=arguments)

    def work(self):
        return self.run("--prompt", "Round the total down.", "--allow-tool=breakswhen")


@pytest.fixture(params=[Claude, Codex, Copilot], ids=lambda kind: kind.name)
def agent(request, repo, proxy):
    repo.commit({"orders.py": BEFORE})
    with ModelServer() as mind:
        yield request.param(repo, mind)
    assert not mind.malformed, mind.malformed[0]


@pytest.mark.programs
def test_from_a_committed_bug_through_a_finding_and_a_fix_to_a_clean_review(agent, repo):
    start = repo.git("rev-parse", "HEAD")
    with ModelServer() as reviewer:
        repo.configure_host(f'model = "openai-compatible:scripted"\nbase_url = "{reviewer.url}"\n')
        reviewer.finds(the_bug(fix=FIX))
        reviewer.finds(fixed=[1])
        agent.plants_the_bug_and_stops()
        agent.calls("fix", numbers=[1])
        agent.calls("review", base=start)
        agent.mind.replies_with("Mended.")
        agent.work()
    assert re.search(
        "breakswhen:review|Review a code change with breakswhen", str(agent.mind.requests[0].body)
    )
    assert "#1 important orders.py:2 An empty order" in agent.heard(1)
    assert FIX in (repo.path / "orders.py").read_text()
    assert re.search(r'"safe_to_merge": ?true|Looks safe to merge', agent.heard(3))
    assert (len(agent.mind.requests), len(reviewer.requests)) == (4, 2)


@pytest.mark.programs
def test_with_no_key_the_agent_answers_for_itself_and_the_user_is_told(agent, repo):
    repo.edit("orders.py", AFTER)
    agent.calls("self_review")
    agent.answers(summary="", findings=[the_bug(fix=FIX)])
    agent.calls("fix", numbers=[1])
    agent.calls("self_review")
    agent.answers(summary="", findings=[], fixed=[1])
    agent.mind.replies_with("Mended.")
    shown = agent.work()
    assert QUOTE.strip() in agent.heard(1)
    assert re.search(r'"safe_to_merge": ?true|Looks safe to merge', agent.heard(5))
    # `codex exec` prints no hook's message, though its terminal interface does.
    assert ("Stop Completed" if agent.name == "codex" else "that the agent answered itself") in shown


def test_the_plugin_has_the_packages_version():
    """An agent updates an installed plugin only when its version changes."""
    assert json.loads((ROOT / "plugin/.claude-plugin/plugin.json").read_text())["version"] == __version__
