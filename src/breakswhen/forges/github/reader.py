"""Reading one repository."""

import base64
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from urllib.parse import quote

from breakswhen.change import Change
from breakswhen.errors import UsageError
from breakswhen.forges.errors import NotFound
from breakswhen.forges.fetch import Commits, Fetcher, Remote
from breakswhen.forges.github import discussion, payloads
from breakswhen.forges.github.api import GitHubApi
from breakswhen.forges.http import understood
from breakswhen.forges.values import Account, Comment, PullRequest


@dataclass(frozen=True)
class GitHubReader:
    """Reads and fetches the pull requests of one GitHub repository: a `Reader`."""

    _api: GitHubApi
    _repository: str
    _fetcher: Fetcher
    _login: Callable[[], str]

    def login(self) -> str:
        return self._login()

    def pull_request(self, number: int) -> PullRequest:
        return payloads.pull_request(self._api.get(f"/repos/{self._repository}/pulls/{number}"))

    def open_pull_requests(self) -> Sequence[PullRequest]:
        found = self._api.items(f"/repos/{self._repository}/pulls", sort="updated", direction="desc")
        # One that is updated between two pages is listed twice.
        return list({pull.number: pull for pull in map(payloads.pull_request, found)}.values())

    def open_change(self, pull: PullRequest) -> AbstractContextManager[Change]:
        remote = Remote(
            url=f"{self._api.endpoints.server}/{pull.repository}.git",
            user="x-access-token",
            token=self._api.token,
            head_ref=f"refs/pull/{pull.number}/head",
            current_head=lambda: self.pull_request(pull.number).head_commit,
            patience=self._api.patience,
        )
        return self._fetcher.open(pull, _commits(self._api, pull), remote)

    def read_file(self, path: str, revision: str) -> bytes | None:
        with suppress(NotFound), understood():
            file = self._api.get(f"/repos/{self._repository}/contents/{quote(path)}", ref=revision)
            if isinstance(file, dict) and file["type"] == "file":
                if file["encoding"] != "base64":
                    raise UsageError(f"{path} is larger than 1 MB")
                return base64.b64decode(file["content"])
        return None

    def can_write(self, account: Account) -> bool:
        with suppress(NotFound), understood():
            path = f"/repos/{self._repository}/collaborators/{quote(account.login, safe='')}/permission"
            return self._api.get(path)["permission"] in ("write", "admin")
        return False

    def comments(self, number: int) -> Iterator[Comment]:
        return discussion.comments(self._api, self._repository, number)

    def body_of(self, number: int, comment: Comment) -> str | None:
        with suppress(NotFound), understood():
            return str(self._api.get(f"/repos/{self._repository}/issues/comments/{comment.id}")["body"])
        return None


@understood()
def _commits(api: GitHubApi, pull: PullRequest) -> Commits:
    """The commits that a review of the pull request reads, with the merge base that GitHub names."""
    # The target repository knows the merge base, which a shallow history may hide or mistake.
    # A merged pull request has become part of its target branch.
    target = f"refs/heads/{quote(pull.base_branch)}" if pull.open else pull.base_commit
    # Only the first page holds the diff, which is slow to make and which we do not need.
    page = 2 if pull.size and pull.size.commits > 1 else 1
    found = api.get(f"/repos/{pull.repository}/compare/{target}...{pull.head_commit}", per_page=1, page=page)
    return Commits(pull.head_commit, found["merge_base_commit"]["sha"], found["base_commit"]["sha"])
