"""Reading merge requests, and fetching their code."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from urllib.parse import quote

from breakswhen.change import Change
from breakswhen.forges.errors import HeadMoved, NotFound, Unavailable
from breakswhen.forges.fetch import Commits, Fetcher, Remote
from breakswhen.forges.gitlab import payloads
from breakswhen.forges.gitlab.api import GitLabApi, project_path, request_path
from breakswhen.forges.gitlab.notes import Notes
from breakswhen.forges.http import Json, persist, understood
from breakswhen.forges.values import Account, Comment, PullRequest

_DEVELOPER = 30


@dataclass(frozen=True)
class GitLabReader:
    """A `Reader`. The other powers ask it for what a `PullRequest` does not hold."""

    _api: GitLabApi
    _project: str
    _fetcher: Fetcher
    _notes: Notes
    _latest: dict[int, Json] = field(default_factory=dict)

    def login(self) -> str:
        return self._api.login()

    def pull_request(self, number: int) -> PullRequest:
        def attempt() -> PullRequest:
            data = self._api.get(request_path(self._project, number))
            pull = payloads.merge_request(data)
            if pull.open and not (pull.head_commit and pull.base_commit):
                remedy = "try again, once it has a commit and its Changes tab has loaded"
                raise Unavailable(f"GitLab has not worked out the diff of {pull.name}", remedy=remedy)
            self._latest[number] = data
            return pull

        return persist(attempt, self._api.patience)

    def details(self, pull: PullRequest) -> Json:
        """GitLab's whole reply about `pull`, as it was last read."""
        if pull.number not in self._latest:
            self.pull_request(pull.number)
        return self._latest[pull.number]

    def diff_refs(self, pull: PullRequest) -> Json:
        """The three commits by which GitLab names the diff of `pull.head_commit`."""
        refs = self.details(pull).get("diff_refs") or {}
        if refs.get("head_sha") != pull.head_commit:
            raise HeadMoved(f"{pull.name} has been pushed to since it was read", remedy="review it again")
        return {name: refs.get(name) for name in ("base_sha", "start_sha", "head_sha")}

    def open_pull_requests(self) -> Sequence[PullRequest]:
        path = f"{project_path(self._project)}/merge_requests"
        pulls = map(payloads.merge_request, self._api.items(path, state="opened", order_by="updated_at"))
        return list({pull.number: pull for pull in pulls}.values())

    def open_change(self, pull: PullRequest) -> AbstractContextManager[Change]:
        if not (base := self.diff_refs(pull)["base_sha"]):
            raise NotFound(f"{pull.name} has no commit in common with {pull.base_branch}")
        target = f"refs/heads/{pull.base_branch}" if pull.open else pull.base_commit
        remote = Remote(
            url=f"{self._api.server}/{pull.repository}.git",
            user="oauth2",
            token=self._api.token,
            head_ref=f"refs/merge-requests/{pull.number}/head",
            current_head=lambda: self.pull_request(pull.number).head_commit,
            patience=self._api.patience,
        )
        return self._fetcher.open(pull, Commits(pull.head_commit, base, target), remote)

    def read_file(self, path: str, revision: str) -> bytes | None:
        with suppress(NotFound), understood():
            return base64.b64decode(
                self._get(f"/repository/files/{quote(path, safe='')}", ref=revision)["content"]
            )
        return None

    def can_write(self, account: Account) -> bool:
        with suppress(NotFound), understood():
            return bool(self._get(f"/members/all/{account.id}")["access_level"] >= _DEVELOPER)
        return False

    def comments(self, number: int) -> Iterator[Comment]:
        return self._notes.top_level(number)

    def body_of(self, number: int, comment: Comment) -> str | None:
        return self._notes.body_of(number, comment)

    def _get(self, path: str, **query: str) -> Json:
        data: Json = self._api.get(project_path(self._project) + path, **query)
        return data
