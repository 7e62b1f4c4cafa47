"""Asking a long-running agent through a folder that it polls."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from breakswhen.budget import Usage
from breakswhen.engines.engine import Completion, Failure, Turn
from breakswhen.engines.providers import Endpoint
from breakswhen.engines.replies import parse
from breakswhen.engines.schema import Unusable
from breakswhen.engines.workspace import workspace
from breakswhen.errors import UsageError
from breakswhen.secrets import Masker
from breakswhen.settings import Settings
from breakswhen.store.cache import digest, write_atomically

FORMAT = 1
_POLL_SECONDS = 0.05


@dataclass(repr=False)
class Spool:
    """Writes `ID.request.json` and waits for `ID.reply.json`, which stays for a rerun to find."""

    endpoint: Endpoint
    settings: Settings
    environ: Mapping[str, str]

    async def send(self, turn: Turn, allowance: Usage) -> Completion:
        folder = Path(self.endpoint.model).expanduser().absolute()  # noqa: ASYNC240
        name = _name(turn)
        request, reply = folder / f"{name}.request.json", folder / f"{name}.reply.json"
        try:
            text = _read(reply) or await self._ask(turn, request, reply)
            request.unlink(missing_ok=True)
            if not _is_good(text, turn):
                reply.unlink(missing_ok=True)  # So that a rerun asks again.
        except OSError as error:
            raise UsageError(f"cannot use the folder: {error.strerror}") from error
        if (reason := _error_in(text)) is not None:
            raise Failure(f"the agent answered with an error: {reason}")
        return Completion(text, turn.estimate(text))

    async def _ask(self, turn: Turn, request: Path, reply: Path) -> str:
        _make(request.parent)
        with workspace(turn.prompt.export) if turn.prompt.export else nullcontext() as export:
            content = {
                "format": FORMAT,
                "instructions": turn.prompt.system,
                "input": turn.text,
                "follows": turn.previous and _name(turn.previous),
                "latest": turn.text.removeprefix(turn.previous.text if turn.previous else ""),
                "schema": turn.prompt.schema,
                "export": export and str(export),
                "reply_file": str(reply),
            }
            write_atomically(request, json.dumps(content, ensure_ascii=False, indent=1).encode())
            try:
                return await _settled(reply)
            finally:
                # Without an export, which ends with this run, a late answer can still serve the next one.
                if export:
                    request.unlink(missing_ok=True)  # noqa: ASYNC240


def _name(turn: Turn) -> str:
    return digest(FORMAT, turn.prompt.content, turn.text)[:32]


def _make(folder: Path) -> None:
    """Make the spool's folder, and have git ignore it.

    Inside a repository, its requests and replies would otherwise be part of the next change.
    """
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700, parents=True)
        (folder / ".gitignore").write_text("*\n", "utf-8")


async def _settled(reply: Path) -> str:
    """The reply once two reads agree, which forgives an agent that does not write it in one step."""
    text = ""
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        before, text = text, _read(reply)
        if text and text == before:
            return text


def _read(reply: Path) -> str:
    with suppress(FileNotFoundError):
        return reply.read_text("utf-8-sig", errors="replace")
    return ""


def _error_in(text: str) -> object:
    with suppress(ValueError, AttributeError, RecursionError):
        return json.loads(text).get("error")
    return None


def _is_good(text: str, turn: Turn) -> bool:
    with suppress(Unusable):
        parse(text, turn, Masker())
        return _error_in(text) is None
    return False
