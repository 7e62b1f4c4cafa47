"""Writing to one repository: a class for each power in `forge`."""

import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from breakswhen.forges.github import discussion, payloads
from breakswhen.forges.github.api import Api
from breakswhen.forges.github.forge import Forbidden, NotFound
from breakswhen.forges.github.payloads import Json
from breakswhen.forges.github.values import (
    Annotation,
    Check,
    Comment,
    InlineComment,
    Issue,
    Reaction,
    SubmittedReview,
    Thread,
    Verdict,
)

_EXTERNAL_ID = "breakswhen-"
_MOST_ANNOTATIONS = 50
_TITLE_BYTES = 255
_TEXT_BYTES = 64_000


@dataclass(frozen=True)
class _Writer:
    _api: Api
    _root: str
    """`/repos/owner/name`."""
    _login: Callable[[], str]

    def _create(self, path: str, content: Json, listing: Callable[[], list[Json]] | None = None) -> Json:
        """POST once. GitHub can answer 502 to a write that it has made, and has no idempotency keys."""
        read = listing or (lambda: self._api.items(self._root + path))
        earlier = [item.get("id") for item in read()]

        def is_it(item: Json) -> bool:
            is_new = item.get("id") not in earlier and self._is_us(payloads.account(item.get("user")).login)
            return is_new and (item.get("body") or "").split() == content["body"].split()

        made: Json = self._api.send(
            "POST", self._root + path, content, lambda: next(filter(is_it, read()), None)
        )
        return made

    def _is_us(self, login: str) -> bool:
        return login.lower() == self._login().lower()


class GitHubCommenter(_Writer):
    """A `forge.Commenter`."""

    def comment(self, number: int, body: str) -> Comment:
        return payloads.new_comment(self._create(f"/issues/{number}/comments", {"body": body}))

    def reply(self, number: int, thread: Thread, body: str) -> Comment:
        comments = f"/pulls/{number}/comments"
        path = f"{comments}/{thread.comments[0].id}/replies"
        made = self._create(path, {"body": body}, lambda: self._api.items(self._root + comments))
        return payloads.new_comment(made)

    def edit(self, comment: Comment, body: str) -> None:
        self._api.send("PATCH", self._path(comment), {"body": body})

    def delete(self, comment: Comment) -> None:
        with suppress(NotFound):  # A try that seemed to fail may have done it.
            self._api.send("DELETE", self._path(comment))

    def react(self, comment: Comment, reaction: Reaction) -> None:
        self._api.send("POST", f"{self._path(comment)}/reactions", {"content": reaction})

    def review(self, number: int, commit: str, body: str, comments: Sequence[InlineComment]) -> None:
        content = {
            "commit_id": commit,
            "event": "COMMENT",
            "body": body,
            "comments": [*map(_anchored, comments)],
        }
        self._create(f"/pulls/{number}/reviews", content)

    def resolve(self, thread: Thread) -> None:
        discussion.resolve(self._api, thread)

    def _path(self, comment: Comment) -> str:
        return f"{self._root}/{'pulls' if comment.inline else 'issues'}/comments/{comment.id}"


def _anchored(comment: InlineComment) -> Json:
    last = {"path": comment.path, "body": comment.body, "line": comment.line, "side": comment.side}
    if comment.start_line in (None, comment.line):
        return last
    return {**last, "start_line": comment.start_line, "start_side": comment.side}


class GitHubChecks(_Writer):
    """A `forge.Checks`."""

    @payloads.understood()
    def latest(self, name: str, commit: str) -> Check | None:
        ours = [run for run in self._runs(name, commit) if self._is_ours(run)]
        return payloads.check(max(ours, key=lambda run: run["id"])) if ours else None

    def publish(self, check: Check) -> None:
        key = f"{_EXTERNAL_ID}{uuid.uuid4()}"
        output = {
            "title": _cut(check.title, _TITLE_BYTES),
            "summary": _cut(check.summary, _TEXT_BYTES),
            "annotations": [_annotation(note) for note in check.annotations[:_MOST_ANNOTATIONS]],
        }
        run = {"name": check.name, "head_sha": check.commit, "conclusion": check.conclusion, "output": output}

        def made() -> bool:
            return any(each.get("external_id") == key for each in self._runs(check.name, check.commit))

        self._api.send("POST", f"{self._root}/check-runs", {**run, "external_id": key}, made)

    def _is_ours(self, run: Json) -> bool:
        """Each job of any workflow, a fork's too, is a check run by the account of the workflow's token."""
        is_by_us = bool(run["app"]) and self._is_us(f"{run['app']['slug']}[bot]")
        return is_by_us and (run["external_id"] or "").startswith(_EXTERNAL_ID)

    @payloads.understood()
    def _runs(self, name: str, commit: str) -> list[Json]:
        path = f"{self._root}/commits/{commit}/check-runs"
        pages = self._api.pages(path, check_name=name, status="completed", filter="all")
        return [run for _, page in pages for run in payloads.listed(page["check_runs"])]


def _annotation(note: Annotation) -> Json:
    return {
        "path": note.path,
        "start_line": note.line,
        "end_line": note.end_line,
        "annotation_level": note.level,
        "title": _cut(note.title, _TITLE_BYTES),
        "message": _cut(note.message, _TEXT_BYTES),
    }


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


class GitHubTracker(_Writer):
    """A `forge.Tracker`."""

    def own_issues(self) -> Sequence[Issue]:
        issues = map(payloads.issue, self._listing())
        return [issue for issue in issues if self._is_ours(issue)]

    def create(self, title: str, body: str) -> Issue:
        return payloads.issue(self._create("/issues", {"title": title, "body": body}, self._listing))

    def edit(self, issue: Issue, body: str) -> None:
        # The same request would replace the description of a pull request.
        if not self._is_ours(issue) or self._root.lower() != f"/repos/{issue.repository}".lower():
            raise Forbidden(f"{issue.repository}#{issue.number} is not an issue of our own making")
        self._api.send("PATCH", f"{self._root}/issues/{issue.number}", {"body": body})

    def _is_ours(self, issue: Issue) -> bool:
        return not issue.is_pull_request and self._is_us(issue.author.login)

    def _listing(self) -> list[Json]:
        return self._api.items(f"{self._root}/issues", creator=self._login(), direction="asc")


class GitHubJudge(_Writer):
    """A `forge.Judge`."""

    def submit(self, number: int, commit: str, verdict: Verdict, body: str) -> None:
        self._create(f"/pulls/{number}/reviews", {"commit_id": commit, "event": verdict, "body": body})

    def dismiss(self, number: int, review: SubmittedReview, message: str) -> None:
        path = f"{self._root}/pulls/{number}/reviews/{review.id}"

        def made() -> bool:
            return payloads.review(self._api.get(path)).state == "DISMISSED"

        self._api.send("PUT", f"{path}/dismissals", {"message": message}, made)


class GitHubDescriber(_Writer):
    """A `forge.Describer`."""

    def describe(self, number: int, body: str) -> None:
        self._api.send("PATCH", f"{self._root}/pulls/{number}", {"body": body})
