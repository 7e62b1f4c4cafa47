"""What is asked of a model, and what comes back."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from pydantic import BaseModel

from breakswhen.errors import Error
from breakswhen.findings import Look

ReplyT = TypeVar("ReplyT", bound=BaseModel)


class LookSource(Protocol):
    """Shows a model the parts of the repository that it asks for."""

    def show(self, looks: Sequence[Look]) -> Sequence[str]:
        """One text for each look: masked, headed and of bounded size. It may block."""


@dataclass(frozen=True)
class Request(Generic[ReplyT]):
    """One question. `instructions` and `input` are the prefix that requests with other tasks can share."""

    purpose: str
    """A few words for progress and usage lines. It is not sent."""
    instructions: str
    input: str
    reply_type: type[ReplyT]
    task: str = ""
    """Sent after `input`."""
    shares_prefix: bool = False
    """Whether other requests of this run repeat the prefix, so that caching it pays."""
    looker: LookSource | None = None
    """With one, the model may ask for looks before it answers."""
    rounds: int = 3
    """The most rounds of looks."""
    export: Callable[[], AbstractContextManager[Path]] | None = None
    """Makes a masked copy of the tree on disk, for the `command` and `spool` engines."""
    export_id: str = ""
    """Names the content of `export`, so that a stored reply is not reused for another tree."""
    accept: Callable[[ReplyT], str | None] | None = None
    """Gives a complaint about an answer, if it has one. The model then gets one chance to do better."""


@dataclass(frozen=True)
class Answer(Generic[ReplyT]):
    """A valid reply."""

    reply: ReplyT
    model: str
    """The model that answered, which may be a fallback."""
    looks: tuple[Look, ...] = ()
    """All that it was shown."""


class ModelError(Error):
    """No usable reply came, retries included."""


class CannotLook(ModelError):
    """The model or its server cannot follow the look loop, so a request without looks may work."""


class TooLong(ModelError):
    """The request or its reply does not fit the model's limits, so a smaller request may work."""


class ReplyTooLong(TooLong):
    """The reply was cut off twice."""


class QuotaError(ModelError):
    """The account is out of quota, or still rate-limited after every retry."""

    def __init__(self, message: str, *, remedy: str | None = None, retry_after: float | None = None) -> None:
        super().__init__(message, remedy=remedy)
        self.retry_after = retry_after
        """The seconds that the provider asked us to wait, if it said."""
