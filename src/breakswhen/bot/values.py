"""What the handler is given, and what it gives back."""

from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from breakswhen.budget import Usage
from breakswhen.engines import Gateway
from breakswhen.errors import Error
from breakswhen.findings import Review
from breakswhen.forges.base import Forge
from breakswhen.review import pipeline
from breakswhen.secrets import Masker
from breakswhen.settings import Settings, Sources


class Store(Protocol):
    """Where results are saved before they are posted."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, data: bytes) -> object: ...


@dataclass(frozen=True)
class Bot:
    """All that the handler may use."""

    forge: Forge
    sources: Sources
    environ: Mapping[str, str] = field(repr=False)
    masker: Masker
    """It must know the forge's token, so that no post can hold it."""
    gateway: Callable[[Settings], Gateway]
    """Called at most once, and only to spend. Its budget tells the usage even if the handler raises."""
    records: Store | None = None
    """None keeps them in `cache_dir`."""
    guidelines: Mapping[str, str] = field(default_factory=dict)
    """The host's own, by name."""
    dry_run: bool = False
    """Write nothing to the forge, and tell in `Outcome.posts` what would have been written."""
    scanners_only: str | None = None
    """If set, the reason why no model may be asked. A review then ends `partial`."""
    allowed_ids_only: bool = False
    """Whether write permission is too little for a command, as when the allowance is the host's."""
    report_url: str | None = None
    """Where the whole report can be read, for a summary that had to be shortened."""
    review: Callable[..., Coroutine[None, None, Review]] = pipeline.review
    """The pipeline, which a host may wrap."""


@dataclass(frozen=True)
class Post:
    """One write to the forge."""

    what: str
    """Such as "new summary" or "comment on app.py:3"."""
    body: str = ""


@dataclass(frozen=True)
class Outcome:
    """What came of a trigger."""

    message: str
    """One line for a log. It can hold outside text."""
    review: Review | None = None
    """None after a command that reviews nothing. A skip is a review of status `skipped`."""
    posts: tuple[Post, ...] = ()
    usage: Usage = field(default_factory=Usage)
    """What this run spent."""
    commit: str | None = None
    """The head that was reviewed."""
    stale: bool = False
    """Whether the head moved, so that the review was not posted."""
    error: Error | None = None
    """Why a command failed. Its author has been told."""
    exit_code: int = 0
