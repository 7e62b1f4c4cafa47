"""What the handler is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from breakswhen.api import Reviewer
from breakswhen.budget import Usage
from breakswhen.errors import Error
from breakswhen.findings import Review
from breakswhen.forges.base import Forge
from breakswhen.forges.values import Annotation


class RecordStore(Protocol):
    """Where results are saved before they are posted."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, data: bytes) -> object: ...


@dataclass(frozen=True)
class Deferral:
    """Why a trigger has to wait, and for how long."""

    seconds: float
    reason: str


class Meter(Protocol):
    """Lets a host, such as the daemon, delay a run that it cannot afford, and learn what the run spends."""

    def reserve(self) -> Deferral | None:
        """Set aside the cost of one run, or say how long to wait.

        Called once, just before a model is used.
        """

    def charge(self, usage: Usage) -> None:
        """Record the run's total so far, with calls in flight at their worst.

        Called around each model call.
        """


@dataclass(frozen=True)
class Bot:
    """The handler's input: the forge, the reviewer, and the options of the host that runs it."""

    forge: Forge
    reviewer: Reviewer
    records: RecordStore | None = None
    """A store that every run shares. None keeps records in `cache_dir`, which the next run may not see."""
    meter: Meter | None = None
    guidelines: Mapping[str, str] = field(default_factory=dict)
    """The host's own, by name."""
    intent: str = ""
    """What the change is meant to do, in the words of whoever runs the host."""
    dry_run: bool = False
    """Write nothing to the forge, and tell in `Handled.posts` what would have been written."""
    scanners_only: str | None = None
    """If set, the reason why no model may be asked. A review then ends `partial`."""
    allowed_ids_only: bool = False
    """Whether write permission is too little for a command, as when the allowance is the host's."""
    will_retry: bool = False
    """Whether the host tries again, so that a review which the model failed is not posted."""
    report_url: str | None = None
    """Where the whole report can be read, for a summary that had to be shortened."""


@dataclass(frozen=True)
class Post:
    """One write to the forge."""

    what: str
    """Such as "summary" or "comment on app.py:3"."""
    body: str = ""


@dataclass(frozen=True)
class Handled:
    """What came of a trigger."""

    message: str
    """One line for a log. It can hold outside text."""
    review: Review | None = None
    """None after a command that reviews nothing. A skip is a review of status `skipped`."""
    posts: tuple[Post, ...] = ()
    usage: Usage = field(default_factory=Usage)
    """What this run spent."""
    commit: str | None = None
    """The head whose review was posted."""
    annotations: tuple[Annotation, ...] = ()
    """Those of the check, for a CI system to show where a commit status cannot."""
    stale: bool = False
    """Whether the head moved, so that the review was not posted."""
    needs_retry: bool = False
    """Whether the model failed, and `Bot.will_retry` kept the review from being posted."""
    deferral: Deferral | None = None
    """Set if the host's meter had the trigger wait."""
    error: Error | None = None
    """Why a command failed. Its author has been told."""
    exit_code: int = 0

    @classmethod
    def skipped(cls, reason: str) -> "Handled":
        return cls(f"skipped: {reason}", Review("skipped", reasons=(reason,)))

    @classmethod
    def deferred(cls, deferral: Deferral) -> "Handled":
        return cls(f"deferred: {deferral.reason}", deferral=deferral)
