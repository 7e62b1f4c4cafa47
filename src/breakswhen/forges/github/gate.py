"""The merge gate on GitHub: a commit status or, for an App, a check run."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from breakswhen.forges import statuses
from breakswhen.forges.errors import Forbidden
from breakswhen.forges.github import payloads
from breakswhen.forges.github.api import GitHubApi
from breakswhen.forges.http import Json, listed, understood
from breakswhen.forges.values import Annotation, Check, PullRequest

WORKFLOW_LOGIN = "github-actions[bot]"
_EXTERNAL_ID = "breakswhen-"
_MOST_ANNOTATIONS = 50
_TITLE_BYTES = 255
_TEXT_BYTES = 64_000


@dataclass(frozen=True)
class GitHubGate:
    """Reports the check as a commit status or, for an App, as a check run: a `MergeGate`.

    A person's token cannot make a check run. One that a workflow's token makes joins whichever suite the
    commit has, and need not supersede the last, which leaves a required check hanging.
    """

    _api: GitHubApi
    _root: str
    _login: Callable[[], str]

    def reported(self, pull: PullRequest, name: str, commit: str) -> Sequence[Check]:
        return self._our_runs(name, commit) if self._is_app() else self._our_statuses(name, commit)

    def is_shared(self, pull: PullRequest) -> bool:
        return True

    def publish(self, pull: PullRequest, check: Check) -> None:
        if self._is_app():
            self._publish_run(check, pull.url)
        else:
            self._publish_status(check, pull.url)

    def _is_app(self) -> bool:
        return self._login().endswith("[bot]") and self._login().lower() != WORKFLOW_LOGIN

    def _is_us(self, login: str) -> bool:
        return login.lower() == self._login().lower()

    @understood()
    def _our_statuses(self, name: str, commit: str) -> list[Check]:
        return [
            statuses.from_status(name, commit, each["state"], each["description"] or "", each["target_url"])
            for each in self._api.items(f"{self._root}/commits/{commit}/statuses")
            if each["context"] == name and self._is_us(payloads.account(each["creator"]).login)
        ]

    def _publish_status(self, check: Check, url: str) -> None:
        state, description = statuses.to_status(check)
        status = {"context": check.name, "state": state, "description": description, "target_url": url}

        def made() -> bool:
            wanted = statuses.from_status(check.name, check.commit, state, description, url)
            return wanted in self._our_statuses(check.name, check.commit)[:1]

        try:
            self._api.send("POST", f"{self._root}/statuses/{check.commit}", status, made)
        except Forbidden as error:
            raise Forbidden(str(error), remedy="give the token the permission `statuses: write`") from error

    @understood()
    def _our_runs(self, name: str, commit: str) -> list[Check]:
        ours = [run for run in self._runs(name, commit) if self._is_ours(run)]
        return [payloads.check(run) for run in sorted(ours, key=lambda run: -run["id"])]

    def _publish_run(self, check: Check, url: str) -> None:
        key = f"{_EXTERNAL_ID}{uuid.uuid4()}"
        output = {
            "title": _cut(check.title, _TITLE_BYTES),
            "summary": _cut(check.summary, _TEXT_BYTES),
            "annotations": [_annotation(note) for note in check.annotations[:_MOST_ANNOTATIONS]],
        }
        run = {"name": check.name, "head_sha": check.commit, "conclusion": check.conclusion, "output": output}

        def made() -> bool:
            return any(each.get("external_id") == key for each in self._runs(check.name, check.commit))

        self._api.send(
            "POST", f"{self._root}/check-runs", {**run, "external_id": key, "details_url": url}, made
        )

    def _is_ours(self, run: Json) -> bool:
        is_by_us = bool(run["app"]) and self._is_us(f"{run['app']['slug']}[bot]")
        return is_by_us and (run["external_id"] or "").startswith(_EXTERNAL_ID)

    @understood()
    def _runs(self, name: str, commit: str) -> list[Json]:
        path = f"{self._root}/commits/{commit}/check-runs"
        pages = self._api.pages(path, check_name=name, status="completed", filter="all")
        return [run for _, page in pages for run in listed(page["check_runs"])]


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
