"""Asking a repository what is new."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from breakswhen.forges.gitea import payloads
from breakswhen.forges.gitea.api import GiteaApi
from breakswhen.forges.gitea.reviews import GiteaReviews
from breakswhen.forges.http import listed, understood
from breakswhen.forges.token_api import server_time
from breakswhen.forges.values import Polled, PolledComment, PullRequest


@dataclass(frozen=True)
class GiteaPoller:
    """A `Poller` and an `Archive`. Gitea has neither ETags nor a rate limit."""

    _api: GiteaApi
    _root: str
    _reviews: GiteaReviews

    def pull_requests(self, since: datetime | None, etag: str | None) -> Polled[PullRequest]:
        return self._pulls(since, "open")

    def updated_since(self, since: datetime | None) -> Sequence[PullRequest]:
        return self._pulls(since, "all").items

    def _pulls(self, since: datetime | None, state: str) -> Polled[PullRequest]:
        found: dict[int, PullRequest] = {}
        times = []
        for response, page in self._api.pages(f"{self._root}/pulls", state=state, sort="recentupdate"):
            times.append(server_time(response))
            pulls = [payloads.pull_request(each) for each in page]
            found |= {pull.number: pull for pull in pulls if not since or pull.updated_at >= since}
            if since and any(pull.updated_at < since for pull in pulls):
                break
        return Polled(tuple(found.values()), None, times[0])

    @understood()
    def comments(self, since: datetime | None, etag: str | None) -> Polled[PolledComment]:
        recent = {"since": since.isoformat(timespec="seconds")} if since else {}
        pages = list(self._api.pages(f"{self._root}/issues/comments", None, **recent))
        on_pulls = (each for _, page in pages for each in listed(page) if each["pull_request_url"])
        found = (payloads.polled_comment(each, inline=False) for each in on_pulls)
        return Polled(_newest_first(found, since), None, server_time(pages[0][0]))

    @understood()
    def inline_comments(self, since: datetime | None, etag: str | None) -> Polled[PolledComment]:
        """The comments in our own threads that were updated since then."""
        # No list has them all, but a reply updates its pull request.
        pulls = self.pull_requests(since, None)
        comments = (each for pull in pulls.items for each in self._reviews.line_comments(pull.number))
        found = (payloads.polled_comment(each, inline=True) for each in comments)
        return Polled(_newest_first(found, since), None, pulls.at)

    def rate_limit(self) -> None:
        return None


def _newest_first(comments: Iterable[PolledComment], since: datetime | None) -> tuple[PolledComment, ...]:
    recent = {each for each in comments if not since or each.updated_at >= since}
    return tuple(sorted(recent, key=lambda each: (each.updated_at, each.id), reverse=True))
