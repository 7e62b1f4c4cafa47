"""Codex, on its own login, with none of its own tools."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from breakswhen.budget import Usage
from breakswhen.engines import faults
from breakswhen.engines.engine import Completion, Failure, Turn
from breakswhen.engines.programs.base import Program, crashed, last_words
from breakswhen.errors import UsageError
from breakswhen.processes import Finished, scratch_folder

_CONFINED = ("--sandbox", "read-only", "--ignore-rules", "--ephemeral", "--skip-git-repo-check", "--json")
_CONFIG = {
    "agents.enabled": False,
    "analytics.enabled": False,
    "approval_policy": "never",
    "check_for_update_on_startup": False,
    "include_environment_context": False,
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "skills.include_instructions": False,
    "tools.experimental_request_user_input.enabled": False,
    "web_search": "disabled",
}
_NO_FILES = {"CODEX_EXEC_SERVER_URL": "none"}
"""No flag removes `apply_patch`, whose errors tell whether a guess at any file's line is right."""
_ENABLED_FEATURE = re.compile(r"^(\w+) +(?!removed)\S.* true$", re.MULTILINE)


class Codex(Program):
    """The engine that runs Codex.

    It keeps the user's own choice of provider and model, but none of their tools.
    """

    login_variables = ("CODEX_HOME", "DBUS_SESSION_BUS_ADDRESS")

    async def send(self, turn: Turn, allowance: Usage) -> Completion:
        with scratch_folder() as folder:
            await self.require(
                [*_CONFINED, "--disable", "--config", "--output-schema"], ["codex", "exec"], folder
            )
            schema, instructions = folder / "schema.json", folder / "instructions.md"
            schema.write_text(json.dumps(turn.prompt.schema), "utf-8")
            instructions.write_text(turn.prompt.system, "utf-8")
            config = _CONFIG | self._choices() | {"model_instructions_file": str(instructions)}
            options = [
                f"--config={key}={json.dumps(value, ensure_ascii=False)}" for key, value in config.items()
            ]
            options += await self._tools_off(folder)
            argv = ["codex", "exec", *_CONFINED, *options, f"--output-schema={schema}", "-"]
            return _completion(await self.run(argv, folder, turn.text, **_NO_FILES))

    def _choices(self) -> dict[str, object]:
        chosen = {"model": self.endpoint.model, "model_reasoning_effort": self.settings.effort}
        if self.endpoint.url:
            provider = {
                "name": "breakswhen",
                "base_url": self.endpoint.url,
                "env_key": self.endpoint.stated.api_key_env,
            }
            chosen["model_provider"] = "breakswhen"
            chosen |= {f"model_providers.breakswhen.{key}": value for key, value in provider.items()}
        return {key: value for key, value in chosen.items() if value}

    async def _tools_off(self, folder: Path) -> list[str]:
        """The flags that switch off all of Codex's tools.

        Codex has no one switch for this, and each release adds tools. So ask it what is on.
        """
        features = await self.run(["codex", "features", "list"], folder)
        servers = await self.run(["codex", "mcp", "list", "--json"], folder)
        try:
            names = [server["name"] for server in json.loads(servers.stdout)]
        except (ValueError, TypeError, KeyError) as error:
            raise UsageError(
                f"cannot list its MCP servers to switch them off: {last_words(servers)}"
            ) from error
        if features.code:
            raise UsageError(f"cannot list its features to switch them off: {last_words(features)}")
        enabled = {"shell_tool", *_ENABLED_FEATURE.findall(features.stdout)}
        return [
            *(f"--disable={feature}" for feature in sorted(enabled) if "proxy" not in feature),
            *(f"--config=mcp_servers.{name}.enabled=false" for name in names),
        ]


def _completion(done: Finished) -> Completion:
    text = ""
    for event in _events(done.stdout):
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(said)}}:
                text = said
            case {
                "type": "turn.completed",
                "usage": {"input_tokens": int(given), "output_tokens": int(written)},
            }:
                return Completion(
                    text, Usage(1, given, written, event["usage"].get("cached_input_tokens", 0))
                )
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                quota = bool(re.search(r"usage limit|quota|\b429\b", message, re.IGNORECASE))
                raise faults.too_long(message) or Failure(message, quota=quota, usage=None)
    raise crashed(done)


def _events(output: str) -> list[Any]:
    events = []
    for line in output.split("\n"):
        with suppress(ValueError):
            events.append(json.loads(line))
    return events
