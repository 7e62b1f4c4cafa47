"""Reading one repository."""

import base64
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from urllib.parse import quote

from breakswhen.change import Change
from breakswhen.errors import UsageError
from breakswhen.forges.github import discussion, payloads
from breakswhen.forges.github.addresses import checked_repository
from breakswhen.forges.github.api import Api
from breakswhen.forges.github.fetch import Fetcher
from breakswhen.forges.github.forge import Forbidden, NotFound
from breakswhen.forges.github.values import Comment, Issue, PullRequest, SubmittedReview, Thread


@dataclass(frozen=True)
class GitHubReader:
    """A `forge.Reader`."""

    _api: Api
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
        return self._fetcher.open(self._api, pull)

    def read_file(self, path: str, revision: str) -> bytes | None:
        with suppress(NotFound), payloads.understood():
            file = self._api.get(f"/repos/{self._repository}/contents/{quote(path)}", ref=revision)
            if isinstance(file, dict) and file["type"] == "file":
                if file["encoding"] != "base64":
                    raise UsageError(f"{path} is larger than 1 MB")
                return base64.b64decode(file["content"])
        return None

    def can_write(self, login: str) -> bool:
        with suppress(NotFound), payloads.understood():
            path = f"/repos/{self._repository}/collaborators/{quote(login, safe='')}/permission"
            return self._api.get(path)["permission"] in ("write", "admin")
        return False

    def comments(self, number: int) -> Iterator[Comment]:
        return discussion.comments(self._api, self._repository, number)

    def threads(self, number: int) -> Sequence[Thread]:
        return discussion.threads(self._api, self._repository, number)

    def reviews(self, number: int) -> Sequence[SubmittedReview]:
        return [
            payloads.review(r) for r in self._api.items(f"/repos/{self._repository}/pulls/{number}/reviews")
        ]

    def issue(self, repository: str, number: int) -> Issue | None:
        with suppress(NotFound, Forbidden, UsageError):
            return payloads.issue(self._api.get(f"/repos/{checked_repository(repository)}/issues/{number}"))
        return None

    def is_public(self, repository: str) -> bool:
        with suppress(NotFound, Forbidden, UsageError), payloads.understood():
            found = self._api.get(f"/repos/{checked_repository(repository)}")
            return not found["private"] and found.get("visibility", "public") == "public"
        return False
