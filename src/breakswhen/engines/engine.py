"""What every kind of engine does: carry one turn to a model, once, and bring back its reply."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel

from breakswhen.budget import Usage, estimate_tokens
from breakswhen.engines.looks import how_to_look, with_looks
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
    rounds: int | None
    """The most rounds of looks, or None if the request has no looker."""
    export: Callable[[], AbstractContextManager[Path]] | None
    export_id: str

    @classmethod
    def of(cls, request: Request[Any], mask: Callable[[str], str]) -> "Prompt":
        instructions = mask(request.instructions)
        return cls(
            f"{instructions}\n\n{how_to_look(request.rounds)}" if request.looker else instructions,
            mask(request.input),
            mask(request.task),
            request.reply_type,
            datetime.now(UTC).date().isoformat(),
            request.shares_prefix,
            request.tools,
            request.rounds if request.looker else None,
            request.tools.export if request.tools else request.export,
            request.tools.tree_id if request.tools else request.export_id,
        )

    @cached_property
    def schema(self) -> Mapping[str, Any]:
        schema = strict_schema(self.reply_type)
        return schema if self.rounds is None else with_looks(schema)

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
        return self.instructions, self.input, self.task, self.schema, self.export_id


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
class Completion:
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

    reply: Completion
    results: tuple[str, ...]


@dataclass(frozen=True)
class Message:
    """One thing said after the prompt: a model's reply, or our answer to it."""

    text: str
    model: str | None = None
    """The model that said it, or None if we did."""
    completion: Completion | None = None
    """A reply as it came, unless it came from the store."""
    correction: bool = False
    """Whether it only asks for a second try, after a reply that was unusable and is left out."""

    def as_seen_by(self, model: str) -> "Message":
        """Signed reasoning and counts of tokens hold only for the model that made them."""
        return self if self.model == model else replace(self, completion=None)


@dataclass(frozen=True)
class Turn:
    """The conversation so far, and the limits on its next reply."""

    prompt: Prompt
    messages: tuple[Message, ...] = ()
    may_look: bool = False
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
        """The whole conversation, for an engine that takes one message."""
        said = (f"You replied:\n{each.text}" if each.model else each.text for each in self.messages)
        return "\n\n".join(filter(None, (self.prompt.user, *said, self.closing)))

    @property
    def as_one_message(self) -> str:
        """For an engine that takes no system prompt and no schema either."""
        return f"{self.prompt.system}\n\n{self.prompt.schema_in_words}\n\n{self.text}\n"

    @property
    def previous(self) -> "Turn | None":
        """The turn that was sent before this one, whose text this one's starts with."""
        if self.messages and self.messages[-1].correction:
            return Turn(self.prompt, self.messages[:-1])
        return Turn(self.prompt, self.messages[:-2]) if len(self.messages) > 1 else None

    def estimate(self, reply: str) -> Usage:
        """For an engine that counts nothing. What the previous turn sent counts as read from a cache."""
        turns = (self, self.previous)
        sent, repeated = (estimate_tokens(turn.as_one_message) if turn else 0 for turn in turns)
        return Usage(1, sent, estimate_tokens(reply), cache_read_tokens=repeated)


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
        declined: bool = False,
        bad_shape: bool = False,
        usage: Usage | None = NOTHING,
    ) -> None:
        super().__init__(message, remedy=remedy)
        self.passing = passing
        """Whether the same request may work a little later."""
        self.retry_after = retry_after
        self.quota = quota
        self.declined = declined
        """Whether the model or a filter refused the content, which another model may accept."""
        self.bad_shape = bad_shape
        """Whether the server refused the schema or the form of the conversation."""
        self.usage = usage
        """What the attempt used: nothing if it never started, None if that is unknown."""


class Engine(Protocol):
    """It neither masks, retries nor validates: the gateway does those for all."""

    async def send(self, turn: Turn, allowance: Usage) -> Completion:
        """Stay within `allowance`. Raises `Failure`, `TooLong` or, if it is set up wrongly, `UsageError`."""
