"""What every kind of engine does: carry one turn to a model, once, and bring back its reply."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, InitVar, dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel

from breakswhen.budget import Usage, estimate_tokens
from breakswhen.engines.looks import how_to_look, with_looks
from breakswhen.engines.request import ModelError, Request
from breakswhen.engines.schema import strict_schema
from breakswhen.store.cache import digest

NOTHING = Usage()


@dataclass(frozen=True)
class MaskedRequest:
    """A request, masked and ready to send."""

    instructions: str
    input: str
    task: str
    reply_type: type[BaseModel]
    date: str
    shares_prefix: bool
    rounds: int | None
    """The most rounds of looks, or None if the request has no looker."""
    export: Callable[[], AbstractContextManager[Path]] | None
    export_id: str

    @classmethod
    def of(cls, request: Request[Any], mask: Callable[[str], str]) -> "MaskedRequest":
        instructions = mask(request.instructions)
        return cls(
            f"{instructions}\n\n{how_to_look(request.rounds)}" if request.looker else instructions,
            mask(request.input),
            mask(request.task),
            request.reply_type,
            datetime.now(UTC).date().isoformat(),
            request.shares_prefix,
            request.rounds if request.looker else None,
            request.export,
            request.export_id,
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
        """The reply's schema as an instruction, for a model that cannot be held to a schema."""
        return f"Answer with one JSON object and nothing else. Its schema:\n{json.dumps(self.schema)}"

    @property
    def content(self) -> tuple[object, ...]:
        """What a stored reply is keyed by: everything but the date."""
        return self.instructions, self.input, self.task, self.schema, self.export_id

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.content)


def as_text(request: Request[Any]) -> str:
    """The words that `request` sends, in their order."""
    prompt = MaskedRequest.of(request, mask=str)
    return f"{prompt.system}\n\n{prompt.user}"


@dataclass(frozen=True)
class Completion:
    """What a model sent back, unchecked."""

    text: str
    usage: Usage | None
    """None if the provider did not say."""
    cut_off: bool = False
    message: Any = None
    """In the engine's own form. It goes back unchanged, because providers sign their reasoning."""


@dataclass(frozen=True)
class Message:
    """One thing said after the prompt: a model's reply, or our answer to it."""

    text: str
    model: str | None = None
    """The model that said it, or None if we did."""
    completion: Completion | None = None
    """A reply as it came, if it may be sent back so."""
    correction: bool = False
    """Whether it only asks for a second try, after a reply that was unusable and is left out."""

    def as_seen_by(self, model: str) -> "Message":
        """This message, fit to send to another model.

        Signed reasoning and counts of tokens hold only for the model that made them.
        """
        return self if self.model == model else replace(self, completion=None)


@dataclass(frozen=True)
class Turn:
    """The conversation so far, and the limits on its next reply."""

    prompt: MaskedRequest
    messages: tuple[Message, ...] = ()
    may_look: bool = False
    more_room: bool = False
    """Whether the last reply was cut off, so that this one gets a higher output limit."""
    started: Callable[[], None] = lambda: None
    """Tells requests with the same prefix that the provider has now cached it."""

    @property
    def text(self) -> str:
        """The whole conversation, for an engine that takes one message."""
        said = (f"You replied:\n{each.text}" if each.model else each.text for each in self.messages)
        return "\n\n".join((self.prompt.user, *said))

    @property
    def as_one_message(self) -> str:
        """The whole turn as one text, for an engine that takes no system prompt and no schema."""
        return f"{self.prompt.system}\n\n{self.prompt.schema_in_words}\n\n{self.text}\n"

    @property
    def previous(self) -> "Turn | None":
        """The turn that was sent before this one, whose text this one's starts with."""
        if self.messages and self.messages[-1].correction:
            return Turn(self.prompt, self.messages[:-1])
        return Turn(self.prompt, self.messages[:-2]) if len(self.messages) > 1 else None

    def estimate(self, reply: str) -> Usage:
        """The tokens that a call probably used.

        For an engine that counts nothing. What the previous turn sent counts as read from a cache.
        """
        turns = (self, self.previous)
        sent, repeated = (estimate_tokens(turn.as_one_message) if turn else 0 for turn in turns)
        return Usage(1, sent, estimate_tokens(reply), cache_read_tokens=repeated)


@dataclass(eq=False)
class Failure(ModelError):
    """One attempt at a call failed. Its fields decide what is tried next."""

    message: InitVar[str]
    _: KW_ONLY
    remedy: str | None = None
    status: int | None = None
    body: str = field(default="", repr=False)
    """The HTTP status and the server's whole answer, unmasked, if there was one."""
    transient: bool = False
    """Whether the same request may work a little later."""
    retry_after: float | None = None
    quota: bool = False
    declined: bool = False
    """Whether the model or a filter refused the content, which another model may accept."""
    bad_shape: bool = False
    """Whether the server refused the schema or the form of the conversation."""
    usage: Usage | None = NOTHING
    """What the attempt used: nothing if it never started, None if that is unknown."""

    def __post_init__(self, message: str) -> None:
        super().__init__(message, remedy=self.remedy)


class Engine(Protocol):
    """Carries one turn to a model. The gateway does the masking, retrying and validating for every engine."""

    async def send(self, turn: Turn, allowance: Usage) -> Completion:
        """Send one turn, and return the reply.

        Stay within `allowance`. Raises `Failure`, `TooLong` or, if it is set up wrongly, `UsageError`.
        """
