"""What every kind of engine does: carry one turn to a model, once, and bring back its reply."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Protocol

from pydantic import BaseModel

from breakswhen.budget import Usage, estimate_tokens
from breakswhen.engines.request import ModelError, Request, Tools
from breakswhen.engines.schema import strict_schema

NOTHING = Usage()


@dataclass(frozen=True)
class Prompt:
    """A request, masked and ready to send."""

    instructions: str
    input: str
    task: str
    reply_type: type[BaseModel]
    date: str
    shares_prefix: bool
    tools: Tools | None

    @classmethod
    def of(cls, request: Request[Any], mask: Callable[[str], str]) -> "Prompt":
        texts = (mask(request.instructions), mask(request.input), mask(request.task))
        today = datetime.now(UTC).date().isoformat()
        return cls(*texts, request.reply_type, today, request.shares_prefix, request.tools)

    @cached_property
    def schema(self) -> Mapping[str, Any]:
        return strict_schema(self.reply_type)

    @property
    def system(self) -> str:
        return f"{self.instructions}\n\nToday is {self.date}."

    @property
    def user(self) -> str:
        return f"{self.input}\n\n{self.task}" if self.task else self.input

    @property
    def schema_in_words(self) -> str:
        """For a model that cannot be held to the schema."""
        return f"Answer with one JSON object and nothing else. Its schema:\n{json.dumps(self.schema)}"

    @property
    def content(self) -> tuple[object, ...]:
        """All that makes it the same question on another day."""
        return self.instructions, self.input, self.task, self.schema, self.tools and self.tools.tree_id


def as_text(request: Request[Any]) -> str:
    """The words that `request` sends, in their order."""
    prompt = Prompt.of(request, mask=str)
    return f"{prompt.system}\n\n{prompt.user}"


@dataclass(frozen=True)
class ToolCall:
    """A model's wish to use a tool. Its arguments are JSON, unchecked."""

    name: str
    arguments: str
    id: str = ""


@dataclass(frozen=True)
class Reply:
    """What a model sent back, unchecked."""

    text: str
    usage: Usage | None
    """None if the provider did not say."""
    cut_off: bool = False
    out_of_steps: bool = False
    calls: tuple[ToolCall, ...] = ()
    message: Any = None
    """In the engine's own form. It goes back unchanged, because providers sign their reasoning."""


@dataclass(frozen=True)
class Step:
    """An earlier turn of a tool loop, with the result of each of its calls."""

    reply: Reply
    results: tuple[str, ...]


@dataclass(frozen=True)
class Turn:
    """The conversation so far, and the limits on its next reply."""

    prompt: Prompt
    steps: tuple[Step, ...] = ()
    closing: str = ""
    """Last words, after which no tool may be called."""
    more_room: bool = False
    started: Callable[[], None] = lambda: None
    """Tells requests with the same prefix that the provider has now cached it."""

    @property
    def tools(self) -> Tools | None:
        """Those that may still be called."""
        return None if self.closing else self.prompt.tools

    @property
    def text(self) -> str:
        """For an engine that takes one message."""
        return f"{self.prompt.user}\n\n{self.closing}" if self.closing else self.prompt.user

    def estimate(self, reply: str) -> Usage:
        """For an engine that bills nothing and counts nothing."""
        asked = self.prompt.system + self.prompt.schema_in_words + self.text
        return Usage(1, estimate_tokens(asked), estimate_tokens(reply))


class Failure(ModelError):
    """One attempt failed, and this is what the gateway needs to know about it."""

    def __init__(
        self,
        message: str,
        *,
        remedy: str | None = None,
        passing: bool = False,
        retry_after: float | None = None,
        quota: bool = False,
        usage: Usage | None = NOTHING,
    ) -> None:
        super().__init__(message, remedy=remedy)
        self.passing = passing
        """Whether the same request may work a little later."""
        self.retry_after = retry_after
        self.quota = quota
        self.usage = usage
        """What the attempt used: nothing if it never started, None if that is unknown."""


class Engine(Protocol):
    """It neither masks, retries nor validates: the gateway does those for all."""

    async def send(self, turn: Turn, allowance: Usage) -> Reply:
        """Stay within `allowance`. Raises `Failure`, `TooLong` or, if it is set up wrongly, `UsageError`."""
