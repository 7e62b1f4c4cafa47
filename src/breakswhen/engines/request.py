"""What is asked of a model, and what comes back."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel

from breakswhen.errors import Error

ReplyT = TypeVar("ReplyT", bound=BaseModel)


@dataclass(frozen=True)
class Tools:
    """Read-only ways into the reviewed tree, all masked."""

    functions: Sequence[Callable[..., str]]
    """For a model that we drive. Their names, signatures and docstrings describe them."""
    export: Callable[[], AbstractContextManager[Path]]
    """For an agent with tools of its own: a masked copy on disk."""
    tree_id: str
    """Names the content behind both, for the keys of stored replies."""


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
    tools: Tools | None = None


@dataclass(frozen=True)
class Answer(Generic[ReplyT]):
    """A valid reply."""

    reply: ReplyT
    model: str
    """The model that answered, which may be a fallback."""
    out_of_steps: bool = False
    """Whether the tool loop was stopped and asked for what it had so far."""


class ModelError(Error):
    """No usable reply came, retries included."""


class TooLong(ModelError):
    """The request does not fit the model's window, so a smaller one may work."""


class QuotaError(ModelError):
    """The account is out of quota, or still rate-limited after every retry."""
