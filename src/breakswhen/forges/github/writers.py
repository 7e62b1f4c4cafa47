"""Comments, reviews and issues on one GitHub repository."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from breakswhen.errors import UsageError
from breakswhen.findings import Finding
from breakswhen.forges import anchors
from breakswhen.forges.addresses import checked_repository
from breakswhen.forges.errors import Forbidden, NotFound, Rejected
from breakswhen.forges.github import discussion, payloads
from breakswhen.forges.github.api import GitHubApi
from breakswhen.forges.http import Json, understood
from breakswhen.forges.values import (
    Anchor,
    Comment,
    Decision,
    DiffOfFile,
    Issue,
    PullRequest,
    Reaction,
    SubmittedReview,
    Thread,
)

_ALLOW_APPROVALS = (
    'turn on "Allow GitHub Actions to create and approve pull requests" in the repository\'s settings, '
    "under Actions, General"
)


@dataclass(frozen=True)
class _Writer:
    _api: GitHubApi
    _repository: str
    _login: Callable[[], str]

    @property
    def _root(self) -> str:
        return f"/repos/{self._repository}"

    def _create(self, path: str, content: Json, listing: str | None = None, **query: str) -> Json:
        """POST a comment, review or issue exactly once.

        After a failure, `listing` is searched for it first.
        """
        # GitHub can answer 502 to a write that it has made, and has no idempotency keys.

        def ours() -> list[Json]:
            items = self._api.items(self._root + (listing or path), **query)
            return [item for item in items if self._is_us(payloads.account(item.get("user")).login)]

        # A hidden tag makes a text unique, but for a verdict's.
        may_repeat = not content["body"].startswith("<!--") or content.get("event", "COMMENT") != "COMMENT"
        return self._api.create(self._root + path, content, ours, may_repeat=may_repeat)

    def _is_us(self, login: str) -> bool:
        return login.lower() == self._login().lower()


class GitHubComments(_Writer):
    """A `Commenter`, `Reactions`, `Threads` and a `Describer`."""

    def comment(self, number: int, body: str) -> Comment:
        return payloads.new_comment(self._create(f"/issues/{number}/comments", {"body": body}))

    def edit(self, number: int, comment: Comment, body: str) -> None:
        self._api.send("PATCH", self._path(comment), {"body": body})

    def delete(self, number: int, comment: Comment) -> None:
        with suppress(NotFound):  # A try that seemed to fail may have done it.
            self._api.send("DELETE", self._path(comment))

    def react(self, number: int, comment: Comment, reaction: Reaction) -> None:
        self._api.send("POST", f"{self._path(comment)}/reactions", {"content": reaction})

    def reply(self, number: int, thread: Thread, body: str) -> Comment:
        comments = f"/pulls/{number}/comments"
        made = self._create(f"{comments}/{thread.comments[0].id}/replies", {"body": body}, comments)
        return payloads.new_comment(made)

    def resolve(self, number: int, thread: Thread) -> None:
        discussion.resolve(self._api, thread)

    def describe(self, number: int, body: str) -> None:
        self._api.send("PATCH", f"{self._root}/pulls/{number}", {"body": body})

    def _path(self, comment: Comment) -> str:
        return f"{self._root}/{'pulls' if comment.inline else 'issues'}/comments/{comment.id}"


class GitHubReviews(_Writer):
    """`LineComments` and `Verdicts`. On GitHub, both are reviews."""

    def anchor(self, finding: Finding, diff: DiffOfFile) -> Anchor | None:
        return anchors.in_diff(finding, diff, ranges=True)

    def suggestion_fence(self, finding: Finding, anchor: Anchor) -> str:
        """The fence for a one-click fix, if the comment covers just the quoted lines, or else nothing."""
        # GitHub replaces exactly the lines that the comment stands on.
        quoted = (finding.line, finding.end_line or finding.line)
        return "suggestion" if (anchor.start_line or anchor.line, anchor.line) == quoted else ""

    def post(self, pull: PullRequest, heading: str, comments: Sequence[tuple[Anchor, str]]) -> None:
        """Post the comments as one review. One bad anchor has all of it `Rejected`."""
        placed = [{**_position(anchor), "body": body} for anchor, body in comments]
        content = {"commit_id": pull.head_commit, "event": "COMMENT", "body": heading, "comments": placed}
        self._create(f"/pulls/{pull.number}/reviews", content)

    def posted(self, number: int) -> Sequence[SubmittedReview]:
        """The pull request's reviews, which show what `post` has posted."""
        # A comment can be deleted, and its review cannot.
        return self.reviews(number)

    def threads(self, number: int) -> Sequence[Thread]:
        return discussion.threads(self._api, self._repository, number)

    def reviews(self, number: int) -> Sequence[SubmittedReview]:
        return [payloads.review(each) for each in self._api.items(f"{self._root}/pulls/{number}/reviews")]

    def submit(self, number: int, commit: str, decision: Decision, body: str) -> None:
        try:
            self._create(f"/pulls/{number}/reviews", {"commit_id": commit, "event": decision, "body": body})
        except Rejected as error:
            if "not permitted to approve" not in str(error):
                raise
            raise Forbidden(str(error), remedy=_ALLOW_APPROVALS) from error

    def dismiss(self, number: int, review: SubmittedReview, message: str) -> None:
        path = f"{self._root}/pulls/{number}/reviews/{review.id}"

        def made() -> bool:
            return payloads.review(self._api.get(path)).state == "DISMISSED"

        self._api.send("PUT", f"{path}/dismissals", {"message": message}, made)


def _position(anchor: Anchor) -> Json:
    if anchor.line is None:
        return {"path": anchor.path, "line": anchor.old_line, "side": "LEFT"}
    start = {"start_line": anchor.start_line, "start_side": "RIGHT"} if anchor.start_line else {}
    return {"path": anchor.path, "line": anchor.line, "side": "RIGHT", **start}


class GitHubTracker(_Writer):
    """Reads issues on GitHub and writes our own: a `Tracker`."""

    def issue(self, repository: str, number: int) -> Issue | None:
        with suppress(NotFound, Forbidden, UsageError):
            return payloads.issue(self._api.get(f"/repos/{checked_repository(repository)}/issues/{number}"))
        return None

    def is_public(self, repository: str) -> bool:
        with suppress(NotFound, Forbidden, UsageError), understood():
            found = self._api.get(f"/repos/{checked_repository(repository)}")
            return not found["private"] and found.get("visibility", "public") == "public"
        return False

    def own_issues(self) -> Sequence[Issue]:
        found = self._api.items(f"{self._root}/issues", creator=self._login(), direction="asc")
        return [issue for issue in map(payloads.issue, found) if self._is_ours(issue)]

    def create(self, title: str, body: str) -> Issue:
        return payloads.issue(self._create("/issues", {"title": title, "body": body}, creator=self._login()))

    def edit(self, issue: Issue, body: str) -> None:
        # The same request would replace the description of a pull request.
        if not self._is_ours(issue) or self._repository.lower() != issue.repository.lower():
            raise Forbidden(f"{issue.repository}#{issue.number} is not an issue of our own making")
        self._api.send("PATCH", f"{self._root}/issues/{issue.number}", {"body": body})

    def _is_ours(self, issue: Issue) -> bool:
        return not issue.is_pull_request and self._is_us(issue.author.login)
