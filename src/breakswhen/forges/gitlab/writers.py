"""Line comments, approvals, descriptions and issues."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from breakswhen.errors import UsageError
from breakswhen.findings import Finding, squeeze
from breakswhen.forges import anchors
from breakswhen.forges.addresses import checked_repository
from breakswhen.forges.errors import Forbidden, NotFound, Rejected
from breakswhen.forges.gitlab import payloads
from breakswhen.forges.gitlab.api import GitLabApi, project_path, request_path
from breakswhen.forges.gitlab.notes import Notes
from breakswhen.forges.gitlab.quick_actions import disarm
from breakswhen.forges.gitlab.reader import GitLabReader
from breakswhen.forges.http import Json, understood
from breakswhen.forges.values import (
    Anchor,
    Comment,
    Decision,
    DiffOfFile,
    Issue,
    PullRequest,
    SubmittedReview,
    Thread,
)

_SUGGESTION_REACH = 100
"""GitLab cuts a longer reach short, and would then replace the wrong lines."""
_APPROVED = re.compile(r"\n\nApproved at ([0-9a-f]+)\.\Z")


@dataclass(frozen=True)
class GitLabLineComments:
    """`LineComments`, one discussion each. A batch of drafts would publish the account's other drafts too."""

    _reader: GitLabReader
    _notes: Notes

    def anchor(self, finding: Finding, diff: DiffOfFile) -> Anchor | None:
        return anchors.in_diff(finding, diff, ranges=False)

    def suggestion_fence(self, finding: Finding, anchor: Anchor) -> str:
        if not (anchor.line and finding.line):
            return ""
        above, below = anchor.line - finding.line, (finding.end_line or finding.line) - anchor.line
        return f"suggestion:-{above}+{below}" if max(above, below) <= _SUGGESTION_REACH else ""

    def post(self, pull: PullRequest, heading: str, comments: Sequence[tuple[Anchor, str]]) -> None:
        """Start a discussion for each comment. If GitLab refuses one, the others are still posted."""
        refs, refusal = self._reader.diff_refs(pull), None
        for anchor, text in comments:
            try:
                self._notes.create(pull.number, "discussions", text, position={**refs, **_position(anchor)})
            except Rejected as error:
                refusal = error
        if refusal:
            raise refusal

    def posted(self, number: int) -> Sequence[Comment]:
        return [thread.comments[0] for thread in self.threads(number)]

    def threads(self, number: int) -> Sequence[Thread]:
        return self._notes.on_lines(number)


def _position(anchor: Anchor) -> Json:
    lines = {"old_line": anchor.old_line, "new_line": anchor.line}
    paths = {"position_type": "text", "old_path": anchor.old_path, "new_path": anchor.path}
    return {**paths, **{side: line for side, line in lines.items() if line}}


@dataclass(frozen=True)
class GitLabRequests:
    """`Verdicts` and a `Describer`. An approval has no text and no commit, so a note beside it holds them."""

    _api: GitLabApi
    _project: str
    _notes: Notes

    def reviews(self, number: int) -> Sequence[SubmittedReview]:
        """Our own approval, while it stands. Those of others are not listed."""
        notes = self._notes.top_level(number) if self._has_approved(number) else ()
        return [
            SubmittedReview(note.id, note.author, "APPROVED", approved[1], note.body)
            for note in notes
            if (approved := _APPROVED.search(note.body))
            and note.author.login.lower() == self._api.login().lower()
        ][-1:]

    def submit(self, number: int, commit: str, decision: Decision, body: str) -> None:
        """Approve, and post a note that names the commit. A request for changes is `Rejected`."""
        # The note goes first: without it, no later run would know that the approval is ours to withdraw.
        if decision != "APPROVE":
            raise Rejected("on GitLab, `request_changes` does nothing; block a merge with `check`")
        self._notes.comment(number, f"{body}\n\nApproved at {commit}.")
        if not self._has_approved(number):
            path = f"{request_path(self._project, number)}/approve"
            try:
                self._api.send("POST", path, {"sha": commit}, lambda: self._has_approved(number))
            except Forbidden as error:
                raise Forbidden(f"{self._api.login()} is not among those who may approve it") from error

    def dismiss(self, number: int, review: SubmittedReview, message: str) -> None:
        with suppress(NotFound):
            self._api.send("POST", f"{request_path(self._project, number)}/unapprove")

    def describe(self, number: int, body: str) -> None:
        self._api.send("PUT", request_path(self._project, number), {"description": disarm(body)})

    @understood()
    def _has_approved(self, number: int) -> bool:
        approvals = self._api.get(f"{request_path(self._project, number)}/approvals")["approved_by"]
        return any(self._api.is_us(each["user"]) for each in approvals)


@dataclass(frozen=True)
class GitLabTracker:
    """A `Tracker`."""

    _api: GitLabApi
    _project: str

    def issue(self, repository: str, number: int) -> Issue | None:
        """An issue of any project, or None if it cannot be seen or is confidential."""
        # A review could quote a confidential one.
        with suppress(NotFound, Forbidden, UsageError), understood():
            data = self._api.get(
                f"{project_path(checked_repository(repository, nested=True))}/issues/{number}"
            )
            return None if data["confidential"] else payloads.issue(data)
        return None

    def is_public(self, repository: str) -> bool:
        """Whether anyone can read its issues."""
        with suppress(NotFound, Forbidden, UsageError), understood():
            data = self._api.get(project_path(checked_repository(repository, nested=True)))
            return bool(data["visibility"] == "public" and data.get("issues_access_level") != "private")
        return False

    def own_issues(self) -> Sequence[Issue]:
        found = self._api.items(self._issues, state="opened", author_username=self._api.login(), sort="asc")
        return [payloads.issue(each) for each in found]

    def create(self, title: str, body: str) -> Issue:
        def made() -> Issue | None:
            return next((each for each in self.own_issues() if squeeze(each.body) == squeeze(body)), None)

        sent = self._api.send("POST", self._issues, {"title": title, "description": disarm(body)}, made)
        return sent if isinstance(sent, Issue) else payloads.issue(sent)

    def edit(self, issue: Issue, body: str) -> None:
        self._api.send("PUT", f"{self._issues}/{issue.number}", {"description": disarm(body)})

    @property
    def _issues(self) -> str:
        return f"{project_path(self._project)}/issues"
