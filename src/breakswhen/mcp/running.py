"""A review that runs in the background of the server, and may put its requests to the calling agent."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from breakswhen.budget import Usage
from breakswhen.engines import Completion, Turn
from breakswhen.findings import Review

_HEARTBEAT_SECONDS = 15
"""Some clients give up on a tool that reports no progress."""
_PATIENCE_SECONDS = 3_600

ProgressReporter = Callable[[int, str], Awaitable[None]]


@dataclass(frozen=True)
class AgentTurn:
    """A turn that waits for the calling agent's reply."""

    turn: Turn
    reply: Future[str] = field(default_factory=Future)


class RunningReview:
    """A review in progress, seen from the MCP server.

    Both a listener and an engine. The review calls them on its own thread, and the server reads them.
    """

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._events: asyncio.Queue[str | AgentTurn | asyncio.Task[Review]] = asyncio.Queue()
        self._expiry: asyncio.TimerHandle | None = None

    def start(self, review: Coroutine[Any, Any, Review]) -> asyncio.Task[Review]:
        self.task = asyncio.create_task(review)
        self.task.add_done_callback(self._events.put_nowait)
        return self.task

    def listen(self, event: str, fields: Mapping[str, object]) -> None:
        if event in ("stage", "found"):
            self._post(f"Found: {fields['text']}" if event == "found" else str(fields["text"]))

    async def send(self, turn: Turn, allowance: Usage) -> Completion:
        self._post(waiting := AgentTurn(turn))
        text = await asyncio.wrap_future(waiting.reply)
        return Completion(text, turn.estimate(text))

    async def advance(self, report: ProgressReporter) -> Review | AgentTurn:
        """Report progress until the review ends or needs the agent. Cancelling this cancels the review."""
        if self._expiry:
            self._expiry.cancel()
        try:
            event = await self._next_outcome(report)
        except BaseException:
            self.task.cancel()
            raise
        if isinstance(event, AgentTurn):
            self._expiry = self._loop.call_later(_PATIENCE_SECONDS, self.task.cancel)
            return event
        return event.result()

    async def _next_outcome(self, report: ProgressReporter) -> AgentTurn | asyncio.Task[Review]:
        steps = itertools.count(1)
        event: str | AgentTurn | asyncio.Task[Review] = "Opening the change"
        while isinstance(event, str):
            await report(next(steps), event)
            with suppress(TimeoutError):
                async with asyncio.timeout(_HEARTBEAT_SECONDS):
                    event = await self._events.get()
        return event

    def _post(self, event: str | AgentTurn) -> None:
        self._loop.call_soon_threadsafe(self._events.put_nowait, event)
