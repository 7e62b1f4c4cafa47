"""Asking one repository what is new."""

from dataclasses import dataclass, replace
from datetime import datetime
from email.utils import parsedate_to_datetime

from breakswhen.forges.github import payloads
from breakswhen.forges.github.api import GitHubApi
from breakswhen.forges.http import Json, listed, understood
from breakswhen.forges.values import Polled, PolledComment, PullRequest, RateLimit


@dataclass(frozen=True)
class GitHubPoller:
    """A `Poller` and an `Archive`. A poll that its ETag answers costs no rate limit."""

    _api: GitHubApi
    _root: str

    def pull_requests(self, since: datetime | None, etag: str | None) -> Polled[PullRequest]:
        polled = self._poll("/pulls", since, etag)
        return Polled(tuple(map(payloads.pull_request, polled.items)), polled.etag, polled.at)

    @understood()
    def comments(self, since: datetime | None, etag: str | None) -> Polled[PolledComment]:
        polled = self._poll("/issues/comments", since, etag)
        # Only its web address tells a comment on a pull request from one on an issue.
        wanted = (each for each in polled.items if each["html_url"].split("/")[-2] == "pull")
        return Polled(tuple(map(payloads.remark, wanted)), polled.etag, polled.at)

    def inline_comments(self, since: datetime | None, etag: str | None) -> Polled[PolledComment]:
        polled = self._poll("/pulls/comments", since, etag)
        return Polled(tuple(map(payloads.remark, polled.items)), polled.etag, polled.at)

    def updated_since(self, since: datetime | None) -> list[PullRequest]:
        return [payloads.pull_request(each) for each in self._poll("/pulls", since, None, state="all").items]

    def rate_limit(self) -> RateLimit | None:
        return self._api.rate_limit

    @understood()
    def _poll(self, path: str, since: datetime | None, etag: str | None, **query: str) -> Polled[Json]:
        """The items of the list at `path` that were updated since then, newest first."""
        # `since` is applied here. In the URL it would change with each poll, and void the ETag.
        polled: Polled[Json] | None = None
        found: dict[int, Json] = {}
        for response, page in self._api.pages(
            self._root + path, etag, sort="updated", direction="desc", **query
        ):
            headers = response.headers
            polled = polled or Polled((), headers.get("etag"), parsedate_to_datetime(headers["date"]))
            if response.status_code == 304:
                return replace(polled, etag=etag)
            items = listed(page)
            recent = [
                each for each in items if not since or datetime.fromisoformat(each["updated_at"]) >= since
            ]
            found |= {each["id"]: each for each in recent}
            if len(recent) < len(items):
                break
        assert polled
        return replace(polled, items=tuple(found.values()))
