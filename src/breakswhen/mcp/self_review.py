"""Handing a review's requests to the calling agent, one at a time, in pages that are not cut short."""

import secrets
from dataclasses import dataclass

from breakswhen.engines import Turn
from breakswhen.errors import UsageError
from breakswhen.mcp.running import AgentTurn, RunningReview

PAGE_BYTES = 16_000
"""Clients shorten a long tool result without telling the server, and the rest would go unread."""


@dataclass(frozen=True)
class RequestPage:
    """Part or all of one request."""

    id: str
    text: str
    follows: str | None
    """The request that this one continues, whose text is not repeated."""
    more: bool
    next: str


class SelfReview:
    """One review that the calling agent answers."""

    def __init__(self, running: RunningReview) -> None:
        self.running = running
        self._ids: list[tuple[Turn, str]] = []
        self._id = ""
        self._follows: str | None = None
        self._unread = b""

    def awaits(self, request_id: str) -> bool:
        return bool(self._id) and request_id == self._id and not self.running.task.done()

    def hand_over(self, waiting: AgentTurn) -> RequestPage:
        turn, before = waiting.turn, waiting.turn.previous
        self._follows = next((name for each, name in self._ids if before and _same(each, before)), None)
        text = turn.text.removeprefix(before.text) if before and self._follows else turn.as_one_message
        self._waiting, self._id, self._unread = waiting, f"r{secrets.token_hex(4)}", text.strip().encode()
        self._ids.append((turn, self._id))
        return self.next_page()

    def next_page(self) -> RequestPage:
        if not self._unread:
            raise UsageError("you have read all of this request", remedy="give `reply`")
        text = self._unread[:PAGE_BYTES].decode(errors="ignore")
        if len(self._unread) > PAGE_BYTES:
            text = text[: text.rfind("\n") + 1] or text
        self._unread = self._unread[len(text.encode()) :]
        step = "and no `reply`, to read on" if self._unread else "and your JSON object as `reply`"
        advice = f"Call `answer` with `request_id` {self._id} {step}."
        return RequestPage(self._id, text, self._follows, bool(self._unread), advice)

    def take(self, reply: str) -> None:
        if self._unread:
            raise UsageError("you have not read all of this request", remedy="leave out `reply`, to read on")
        self._id = ""
        self._waiting.reply.set_result(reply)


def _same(one: Turn, other: Turn) -> bool:
    return (one.prompt.content, one.text) == (other.prompt.content, other.text)
