"""What a forge tells us and what we send it. All text from a forge is untrusted."""

from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Literal, TypeVar

T = TypeVar("T")

Reaction = Literal["eyes", "+1", "-1", "rocket", "confused"]
Verdict = Literal["APPROVE", "REQUEST_CHANGES"]
Conclusion = Literal["success", "failure", "neutral", "action_required"]


@dataclass(frozen=True)
class Account:
    """A person or a bot. A bot's login always ends in `[bot]`."""

    id: int
    login: str
    is_bot: bool = False


GHOST = Account(10137, "ghost")
"""Stands for any account that has been deleted."""


@dataclass(frozen=True)
class Size:
    """How large a pull request is, before exclusions."""

    commits: int
    files: int
    lines: int


@dataclass(frozen=True)
class PullRequest:
    """A pull request at one moment."""

    repository: str
    """`owner/name` of the repository that it would merge into."""
    number: int
    title: str
    body: str
    author: Account
    open: bool
    draft: bool
    labels: tuple[str, ...]
    base_branch: str
    base_commit: str
    head_branch: str
    head_commit: str
    fork: bool
    url: str
    created_at: datetime
    updated_at: datetime
    size: Size | None = None
    """None in a listing, which does not tell."""

    @property
    def name(self) -> str:
        return f"{self.repository}#{self.number}"


@dataclass(frozen=True)
class Comment:
    """A comment on a pull request: at the top level, or `inline` in a thread."""

    id: int
    body: str
    author: Account
    created_at: datetime
    url: str
    inline: bool = False
    editor: Account | None = None
    """Who edited it last. None if nobody has."""
    by_email: bool = False


@dataclass(frozen=True)
class Thread:
    """An inline comment, and then its replies."""

    id: str
    path: str
    resolved: bool
    comments: tuple[Comment, ...]


@dataclass(frozen=True)
class InlineComment:
    """A comment to be placed on `line`, or on the lines from `start_line` to `line` of one hunk."""

    path: str
    line: int
    body: str
    start_line: int | None = None
    side: Literal["LEFT", "RIGHT"] = "RIGHT"
    """LEFT counts lines in the old file."""


@dataclass(frozen=True)
class SubmittedReview:
    """A review by anyone. `state` is APPROVED, CHANGES_REQUESTED, COMMENTED, DISMISSED or PENDING."""

    id: int
    author: Account
    state: str
    commit: str
    body: str


@dataclass(frozen=True)
class Annotation:
    """A check's note on some lines."""

    path: str
    line: int
    end_line: int
    level: Literal["notice", "warning", "failure"]
    title: str
    message: str


@dataclass(frozen=True)
class Check:
    """A completed check run. One that was read back has no annotations."""

    name: str
    commit: str
    conclusion: Conclusion
    title: str
    summary: str
    annotations: tuple[Annotation, ...] = ()


@dataclass(frozen=True)
class Issue:
    """An issue, or a pull request that was asked for as one."""

    repository: str
    """Where it is now, which after a transfer is not where it was asked for."""
    number: int
    title: str
    body: str
    author: Account
    open: bool
    is_pull_request: bool
    url: str


@dataclass(frozen=True)
class Remark:
    """A comment as polling finds it. That does not tell who edited it, so read it again before acting."""

    number: int
    """Of the pull request."""
    id: int
    inline: bool
    body: str
    author: Account
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class Polled(Generic[T]):
    """The answer to one poll, most recently updated first."""

    items: tuple[T, ...]
    """Empty when nothing has changed since the given ETag."""
    etag: str | None
    """To be given to the next poll."""
    at: datetime
    """The forge's own clock."""


@dataclass(frozen=True)
class RateLimit:
    """The primary limit on requests, as of the latest reply."""

    limit: int
    remaining: int
    resets_at: datetime
