"""What a forge tells us and what we send it. All text from a forge is untrusted."""

from dataclasses import dataclass
from datetime import datetime
from typing import Generic, Literal, TypeVar

from breakswhen.change import Hunk

T = TypeVar("T")

Reaction = Literal["eyes", "+1", "-1", "rocket", "confused"]
Decision = Literal["APPROVE", "REQUEST_CHANGES"]
TriggerKind = Literal["automatic", "retarget", "requested", "comment", "merge_group"]
Conclusion = Literal["success", "failure", "neutral", "action_required"]


@dataclass(frozen=True)
class Account:
    """A person or a bot."""

    id: int
    login: str
    is_bot: bool = False


@dataclass(frozen=True)
class Size:
    """How large a pull request is, before exclusions."""

    commits: int
    files: int
    lines: int


@dataclass(frozen=True)
class PullRequest:
    """A pull request, or merge request, at one moment."""

    repository: str
    """The repository that it would merge into, as `owner/name` or `group/subgroup/name`."""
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
    """None where the forge does not tell, as in a listing."""
    sigil: str = "#"
    """What the forge writes before the number."""

    @property
    def name(self) -> str:
        return f"{self.repository}{self.sigil}{self.number}"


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
    """Who edited it last, or None. A forge that cannot tell must not give None for an edited comment."""
    by_email: bool = False


@dataclass(frozen=True)
class Thread:
    """An inline comment, and then its replies."""

    id: str
    path: str
    resolved: bool
    comments: tuple[Comment, ...]


@dataclass(frozen=True)
class DiffOfFile:
    """What a pull request does to one file. The hunks have no context."""

    path: str
    old_path: str
    hunks: tuple[Hunk, ...]


@dataclass(frozen=True)
class Anchor:
    """The line that a comment stands on. An unchanged line has both numbers."""

    path: str
    old_path: str
    line: int | None
    """In the new file. None for a removed line."""
    old_line: int | None = None
    """In the old file. None for an added line."""
    start_line: int | None = None
    """Set if the comment covers the new file's lines from here to `line`."""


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
    """The gate's result for a commit. Read back, it has no annotations, and as a status no summary."""

    name: str
    commit: str
    conclusion: Conclusion
    title: str
    summary: str
    annotations: tuple[Annotation, ...] = ()
    number: int = 0
    """Of the pull request that it was reported for, as its link tells. 0 if that is not known."""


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
class PolledComment:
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


@dataclass(frozen=True)
class Trigger:
    """Why the bot runs. It only names a pull request or a comment: the facts are read from the forge."""

    kind: TriggerKind
    """`requested` is the host's own wish, as on the command line, to which no skip rule applies.

    `retarget` is `automatic`, but acts only if the latest review was against another target branch.
    """
    repository: str
    number: int | None
    """None where only `commit` is known, as for the workflow run of a fork."""
    commit: str | None = None
    """The head that is meant, and None for whatever it is now. For `merge_group`, the queue's commit."""
    comment: int | None = None
    inline: bool | None = False
    """Whether `comment` is in a thread. None if the event does not tell, where both kinds share their ids."""


@dataclass(frozen=True)
class Ignored:
    """An event that asks for nothing."""

    reason: str
