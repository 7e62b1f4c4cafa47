"""The tools on the official SDK, with their annotations and their one error handler."""

import asyncio
import inspect
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import CallToolResult, InputRequiredResult, ToolAnnotations

from breakswhen import __version__
from breakswhen.errors import Error
from breakswhen.mcp.tools import AgentTools
from breakswhen.report import agent_text, sanitize
from breakswhen.secrets import Masker

_INTERRUPTED = 130
_INSTRUCTIONS = (
    "Call `review` when you have changed code and before you say that the work is done. "
    f"{agent_text.CAUTION} Mend the real ones, by hand or with `fix`, "
    "`dismiss` the wrong ones, and review again."
)


class ReviewServer(MCPServer[Any]):
    """Serves any repository that the user can read, under the user's own settings."""

    def __init__(self, environ: Mapping[str, str], config: Path | None = None) -> None:
        super().__init__("breakswhen", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
        self._masker = Masker.for_environment(environ)
        tools = self._agent_tools = AgentTools(environ, config)
        # A review writes only its own cache and records. Scanners may go online, whoever the model is.
        for tool, title in (
            (tools.review, "Review a change"),
            (tools.self_review, "Review a change, with the agent as the model"),
            (tools.answer, "Reply to a request of a review"),
        ):
            self._add(tool, title, read_only_hint=True, open_world_hint=True)
        local = {"read_only_hint": False, "open_world_hint": False}
        self._add(tools.dismiss, "Dismiss findings", destructive_hint=False, **local)
        self._add(tools.fix, "Apply the fixes of findings", destructive_hint=True, **local)

    async def serve(self) -> None:
        """Serve MCP requests until standard input closes, or a signal comes."""
        try:
            await asyncio.shield(self.run_stdio_async())
        except asyncio.CancelledError:
            # The SDK's thread cannot be stopped while it waits for input, and a normal exit would wait too.
            await self._agent_tools.cancel_reviews()
            os._exit(_INTERRUPTED)

    def _add(self, tool: Callable[..., Any], title: str, **hints: Any) -> None:
        self.add_tool(
            tool, title=title, description=inspect.getdoc(tool), annotations=ToolAnnotations(**hints)
        )

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        await self._refuse_unknown(name, arguments)
        try:
            return await super().call_tool(name, arguments, context)
        except UnexpectedToolError as failure:
            if not isinstance(cause := failure.__cause__, Error | OSError):
                raise
            message = cause.in_full if isinstance(cause, Error) else str(cause)
            raise ToolError(sanitize.terminal(self._masker.mask(message))) from None

    async def _refuse_unknown(self, name: str, arguments: Mapping[str, Any]) -> None:
        """Refuse an argument that the tool does not have.

        The SDK would drop such an argument, and the agent would take it to have counted.
        """
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := [each for each in arguments if each not in known]):
                raise ToolError(f"`{name}` has no argument {unknown[0]!r}; it takes {', '.join(known)}")
