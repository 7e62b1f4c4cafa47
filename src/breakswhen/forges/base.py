"""What a forge must offer for one repository, and what it may offer besides.

It must read and fetch a pull request (`Reader`), and keep one comment on it (`Commenter`). Every other power
is optional, and its users do without it. All calls are synchronous, may come from several threads, and
raise `ForgeError`. Lists are read to their last page. Passing failures are retried, and no write is doubled.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Protocol

from breakswhen.change import Change
from breakswhen.findings import Finding
from breakswhen.forges.fetch import Fetcher
from breakswhen.forges.values import (
    Account,
    Anchor,
    Check,
    Comment,
    Decision,
    DiffOfFile,
    Issue,
    Polled,
    PolledComment,
    PullRequest,
    RateLimit,
    Reaction,
    SubmittedReview,
    Thread,
)
from breakswhen.settings import Settings


class Reader(Protocol):
    """Reads pull requests, and changes nothing."""

    def login(self) -> str:
        """The account that we write as."""

    def pull_request(self, number: int) -> PullRequest: ...

    def open_pull_requests(self) -> Sequence[PullRequest]:
        """The open pull requests, most recently updated first."""

    def open_change(self, pull: PullRequest) -> AbstractContextManager[Change]:
        """Fetch exactly `pull.head_commit`, or raise `HeadMoved`. See `Fetcher.open`."""

    def read_file(self, path: str, revision: str) -> bytes | None:
        """One small file, such as the settings on `pull.base_branch`, with no fetch."""

    def can_write(self, account: Account) -> bool:
        """Whether this account may push to the repository."""

    def comments(self, number: int) -> Iterator[Comment]:
        """The top-level comments, oldest first. A page is read only once it is reached."""

    def body_of(self, number: int, comment: Comment) -> str | None:
        """What a top-level comment says now, in one request. None if it was deleted."""


class Commenter(Protocol):
    """Writes top-level comments."""

    def comment(self, number: int, body: str) -> Comment: ...

    def edit(self, number: int, comment: Comment, body: str) -> None:
        """Replace the text of one of our comments, top-level or inline. `NotFound` if it was deleted."""

    def delete(self, number: int, comment: Comment) -> None: ...


class Reactions(Protocol):
    """Puts an emoji on a comment."""

    def react(self, number: int, comment: Comment, reaction: Reaction) -> None:
        """Put `reaction` on a comment. A second time changes nothing."""


class LineComments(Protocol):
    """Comments on lines of the diff."""

    def anchor(self, finding: Finding, diff: DiffOfFile) -> Anchor | None:
        """A place for the finding that the forge takes and shows, if there is one. See `anchors.in_diff`."""

    def suggestion_fence(self, finding: Finding, anchor: Anchor) -> str:
        """The info string of a code block there that replaces the quoted lines in one click, or ""."""

    def post(self, pull: PullRequest, heading: str, comments: Sequence[tuple[Anchor, str]]) -> None:
        """Post each text at its anchor. `heading` is the text of the batch, on a forge that has batches."""

    def posted(self, number: int) -> Sequence[Comment | SubmittedReview]:
        """What shows that `post` was called: the batches or, without those, each thread's first comment."""

    def threads(self, number: int) -> Sequence[Thread]: ...


class Threads(Protocol):
    """Answers and resolves the threads that `LineComments` lists."""

    def reply(self, number: int, thread: Thread, body: str) -> Comment: ...

    def resolve(self, number: int, thread: Thread) -> None:
        """Mark a thread as resolved, or raise `Forbidden` if the token may not."""


class MergeGate(Protocol):
    """A check or a commit status that a branch rule can require. See `statuses`."""

    def reported(self, pull: PullRequest, name: str, commit: str) -> Sequence[Check]:
        """The checks of this name on `commit` that our own account reported, newest first."""

    def is_shared(self, pull: PullRequest) -> bool:
        """Whether another pull request with the same head would report in the same place."""

    def publish(self, pull: PullRequest, check: Check) -> None:
        """Report `check` over earlier ones of its name, linked to `pull` and cut to the forge's limits."""


class Verdicts(Protocol):
    """Approves, and requests changes."""

    def reviews(self, number: int) -> Sequence[SubmittedReview]:
        """Everyone's submitted reviews, oldest first."""

    def submit(self, number: int, commit: str, decision: Decision, body: str) -> None: ...

    def dismiss(self, number: int, review: SubmittedReview, message: str) -> None: ...


class Describer(Protocol):
    """Edits a pull request's description."""

    def describe(self, number: int, body: str) -> None: ...


class Tracker(Protocol):
    """Reads any issue, and writes only issues of our own making."""

    def issue(self, repository: str, number: int) -> Issue | None:
        """An issue of any repository, or None if it cannot be seen."""

    def is_public(self, repository: str) -> bool: ...

    def own_issues(self) -> Sequence[Issue]:
        """The open issues that we made, oldest first."""

    def create(self, title: str, body: str) -> Issue: ...

    def edit(self, issue: Issue, body: str) -> None: ...


class Archive(Protocol):
    """Lists pull requests, closed ones too, by when they were last updated."""

    def updated_since(self, since: datetime | None) -> Sequence[PullRequest]: ...


class Poller(Protocol):
    """Lists what was updated at or after `since` (None: ever). `etag` is that of the previous answer."""

    def pull_requests(self, since: datetime | None, etag: str | None) -> Polled[PullRequest]:
        """The open pull requests."""

    def comments(self, since: datetime | None, etag: str | None) -> Polled[PolledComment]:
        """Top-level comments on pull requests."""

    def inline_comments(self, since: datetime | None, etag: str | None) -> Polled[PolledComment]: ...

    def rate_limit(self) -> RateLimit | None:
        """The rate limit of this repository's token. None before the first reply, or where there is none."""


@dataclass(frozen=True)
class Dialect:
    """How a forge treats the text that is posted to it."""

    max_body: int
    """The most characters that we put in one comment."""
    sanitize: Callable[[str], str] = str
    """Disarms what only this forge acts on, in sanitized Markdown. A second pass must change nothing."""


@dataclass(frozen=True)
class Forge:
    """One repository on a forge. A power that is None is missing there, or was withheld."""

    kind: str
    """The forge's name in `table.FORGES`, which is also that of its table of settings."""
    repository: str
    token: Callable[[], str] = field(repr=False)
    """The token in use, so that it can be masked."""
    dialect: Dialect
    reader: Reader
    commenter: Commenter
    reactions: Reactions | None = None
    line_comments: LineComments | None = None
    threads: Threads | None = None
    gate: MergeGate | None = None
    verdicts: Verdicts | None = None
    describer: Describer | None = None
    tracker: Tracker | None = None
    archive: Archive | None = None
    poller: Poller | None = None
    as_ci: "Forge | None" = None
    """The same, for reading what was posted by the account that all of this forge's CI jobs share."""

    def comments_only(self) -> "Forge":
        """The same, but unable to approve or to edit a description."""
        return replace(self, verdicts=None, describer=None)


class Connection(Protocol):
    """An open connection to one forge. It sends nothing until a power is used."""

    def forge(self, repository: str) -> Forge: ...


@dataclass(frozen=True)
class Access:
    """What a forge's `from_settings` is given to make a `Connection` with."""

    settings: Settings
    environ: Mapping[str, str] = field(repr=False)
    fetcher: Fetcher
    for_daemon: bool = False
    """Whether the credentials under `[daemon]` apply."""
