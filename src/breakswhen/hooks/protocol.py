"""What Claude Code, Codex, Copilot and Cursor send to a hook, and what each takes back."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from breakswhen.errors import UsageError

_SLASH_BEFORE_DRIVE = re.compile(r"^/(?=[A-Za-z]:/)")
"""Cursor on Windows writes /C:/work."""


@dataclass(frozen=True)
class HookResponse:
    """What to say to whom. With nothing for the agent, it stops."""

    to_agent: str = ""
    to_user: str = ""


@dataclass(frozen=True)
class HookEvent:
    """One call of a hook, in the terms that all the agents share."""

    session: str = ""
    folders: tuple[Path, ...] = ()
    is_continuing: bool = False
    """Whether a hook has already sent the agent back since the user last spoke."""
    was_interrupted: bool = False
    is_cursor: bool = False
    is_copilot: bool = False

    @classmethod
    def parse(cls, data: bytes, environ: Mapping[str, str]) -> "HookEvent":
        try:
            fields = json.loads(data.strip() or b"{}")
            folders = fields.get("workspace_roots") or [fields.get("cwd") or "."]
            return cls(
                str(fields.get("conversation_id") or fields.get("session_id") or fields.get("sessionId")),
                tuple(Path(_SLASH_BEFORE_DRIVE.sub("", folder)).resolve() for folder in folders),
                is_continuing=bool(fields.get("stop_hook_active") or fields.get("loop_count")),
                was_interrupted=fields.get("status") in ("aborted", "error"),
                is_cursor="loop_count" in fields or "conversation_id" in fields,
                # Another agent that Copilot has started inherits the variable, but sends no time.
                is_copilot="COPILOT_CLI" in environ and "timestamp" in fields,
            )
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise UsageError("the hook's input is not a coding agent's JSON object") from error

    def render(self, responses: Sequence[HookResponse]) -> str:
        to_agent = "\n\n".join(each.to_agent for each in responses if each.to_agent)
        to_user = "\n".join(each.to_user for each in responses if each.to_user)
        if self.is_cursor:
            # Cursor has no message for the user alone, but shows a follow-up in the chat.
            relayed = to_user and f"{to_user}\n\nPass that on to the user, and change nothing."
            fields = {"followup_message": f"{to_user}\n\n{to_agent}".strip() if to_agent else relayed}
        else:
            fields = {"decision": to_agent and "block", "reason": to_agent, "systemMessage": to_user}
        given = {name: value for name, value in fields.items() if value}
        # Copilot ignores systemMessage, but shows the lines of progress that come before the answer.
        progress = {"type": "progress", "message": to_user} if self.is_copilot and to_user else {}
        return "".join(f"{json.dumps(line)}\n" for line in (progress, given) if line)
