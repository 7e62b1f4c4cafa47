"""The seam to a forge: small synchronous protocols for one repository, split by power.

    with github.client.connect(api_url, Token(text), environ, mirrors=settings.cache_dir / "mirrors") as hub:
        forge = hub.forge("owner/name")                     # every power
        forge = hub.forge("owner/name").comments_only()     # cannot approve or edit a description
        poller = hub.poller("owner/name")

`Token` and `App` are in `github.credentials`. A client may be shared between threads. Every list is read to
its last page. Passing failures are retried, and a write is read back before a retry, so none is made twice.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Protocol

from breakswhen.change import Change
from breakswhen.errors import Error
from breakswhen.forges.github.values import (
    Check,
    Comment,
    InlineComment,
    Issue,
    Polled,
    PullRequest,
    RateLimit,
    Reaction,
    Remark,
    SubmittedReview,
    Thread,
    Verdict,
)


class ForgeError(Error):
    """A request failed, and retries did not help."""


class NotFound(ForgeError):
    """It does not exist, or the token may not see it."""


class Forbidden(ForgeError):
    """The token lacks a permission."""


class Rejected(ForgeError):
    """The content was refused: a bad anchor, an oversized body, a pending review in the way."""


class RateLimited(ForgeError):
    """The forge asks for a longer wait than is worth sitting out."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message, remedy=f"try again in {seconds:.0f} seconds")
        self.seconds = seconds


class HeadMoved(ForgeError):
    """The pull request was pushed to after it was read."""


class Reader(Protocol):
    """Changes nothing."""

    def login(self) -> str:
        """The account that we write as."""

    def pull_request(self, number: int) -> PullRequest: ...

    def open_pull_requests(self) -> Sequence[PullRequest]:
        """Most recently updated first."""

    def open_change(self, pull: PullRequest) -> AbstractContextManager[Change]:
        """Fetch exactly `pull.head_commit`, or raise `HeadMoved`. The policy is the target branch's."""

    def read_file(self, path: str, revision: str) -> bytes | None:
        """One small file, such as the settings on `pull.base_branch`, with no fetch."""

    def can_write(self, login: str) -> bool: ...

    def comments(self, number: int) -> Iterator[Comment]:
        """The top-level comments, oldest first. A page is read only once it is reached."""

    def threads(self, number: int) -> Sequence[Thread]: ...

    def reviews(self, number: int) -> Sequence[SubmittedReview]: ...

    def issue(self, repository: str, number: int) -> Issue | None:
        """An issue of any repository, or None if it cannot be seen."""

    def is_public(self, repository: str) -> bool: ...


class Commenter(Protocol):
    """Speaks, and decides nothing."""

    def comment(self, number: int, body: str) -> Comment: ...

    def reply(self, number: int, thread: Thread, body: str) -> Comment: ...

    def edit(self, comment: Comment, body: str) -> None: ...

    def delete(self, comment: Comment) -> None: ...

    def react(self, comment: Comment, reaction: Reaction) -> None:
        """A second time changes nothing."""

    def review(self, number: int, commit: str, body: str, comments: Sequence[InlineComment]) -> None:
        """Create and submit one COMMENT review. One bad anchor has all of it `Rejected`."""

    def resolve(self, thread: Thread) -> None:
        """`Forbidden` without write permission on contents."""


class Checks(Protocol):
    """The merge gate."""

    def latest(self, name: str, commit: str) -> Check | None:
        """The newest check of this name on `commit` that our own account completed."""

    def publish(self, check: Check) -> None:
        """Add a check, which supersedes earlier ones of its name. What passes the forge's limits is cut."""


class Tracker(Protocol):
    """Issues of our own making. It refuses to edit a pull request."""

    def own_issues(self) -> Sequence[Issue]:
        """The open ones, oldest first."""

    def create(self, title: str, body: str) -> Issue: ...

    def edit(self, issue: Issue, body: str) -> None: ...


class Judge(Protocol):
    """Approves, and requests changes."""

    def submit(self, number: int, commit: str, verdict: Verdict, body: str) -> None: ...

    def dismiss(self, number: int, review: SubmittedReview, message: str) -> None: ...


class Describer(Protocol):
    """Edits descriptions."""

    def describe(self, number: int, body: str) -> None: ...


@dataclass(frozen=True)
class Forge:
    """The powers that a handler is given over one repository. One that is None was withheld."""

    repository: str
    reader: Reader
    commenter: Commenter
    checks: Checks
    tracker: Tracker
    judge: Judge | None
    describer: Describer | None

    def comments_only(self) -> "Forge":
        return replace(self, judge=None, describer=None)


class Poller(Protocol):
    """What was updated at or after `since` (None: ever). A poll that `etag` answers costs no rate limit."""

    def pull_requests(self, since: datetime | None, etag: str | None) -> Polled[PullRequest]:
        """The open ones."""

    def comments(self, since: datetime | None, etag: str | None) -> Polled[Remark]:
        """Top-level comments on pull requests."""

    def inline_comments(self, since: datetime | None, etag: str | None) -> Polled[Remark]: ...

    def rate_limit(self) -> RateLimit | None:
        """That of this repository's token. None before the first reply, or where there is no limit."""
