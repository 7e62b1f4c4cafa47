"""Asking a project what is new. GitLab starts no pipeline for a comment, so this is how commands arrive."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from breakswhen.forges.gitlab import payloads
from breakswhen.forges.gitlab.api import GitLabApi, project_path
from breakswhen.forges.http import Json, listed, understood
from breakswhen.forges.token_api import server_time
from breakswhen.forges.values import Polled, PolledComment, PullRequest, RateLimit


@dataclass(frozen=True)
class GitLabPoller:
    """A `Poller` and an `Archive`. It uses no ETags, which are not known to spare the rate limit."""

    _api: GitLabApi
    _project: str

    def pull_requests(self, since: datetime | None, etag: str | None) -> Polled[PullRequest]:
        return self._requests(since, "opened")

    def updated_since(self, since: datetime | None) -> Sequence[PullRequest]:
        return self._requests(since, "all").items

    def _requests(self, since: datetime | None, state: str) -> Polled[PullRequest]:
        path = f"{project_path(self._project)}/merge_requests"
        recent = {"updated_after": since.isoformat()} if since else {}
        pages = list(self._api.pages(path, None, state=state, order_by="updated_at", **recent))
        pulls = (payloads.merge_request(each) for _, page in pages for each in listed(page))
        return Polled(tuple({pull.number: pull for pull in pulls}.values()), None, server_time(pages[0][0]))

    def comments(self, since: datetime | None, etag: str | None) -> Polled[PolledComment]:
        return self._notes(since, inline=False)

    def inline_comments(self, since: datetime | None, etag: str | None) -> Polled[PolledComment]:
        return self._notes(since, inline=True)

    def rate_limit(self) -> RateLimit | None:
        return self._api.rate_limit

    @understood()
    def _notes(self, since: datetime | None, *, inline: bool) -> Polled[PolledComment]:
        """The notes on merge requests that were written since then, either inline or at the top level."""
        # A project's events are its only list of notes. They tell of new ones, newest first.
        notes: dict[int, Json] = {}
        times = []
        for response, page in self._api.pages(f"{project_path(self._project)}/events", action="commented"):
            times.append(server_time(response))
            events = listed(page)
            recent = [
                each for each in events if not since or datetime.fromisoformat(each["created_at"]) >= since
            ]
            notes |= {each["note"]["id"]: each["note"] for each in recent if each.get("note")}
            if len(recent) < len(events):
                break
        on_requests = (note for note in notes.values() if note["noteable_type"] == "MergeRequest")
        found = map(payloads.polled_note, filter(payloads.is_public_speech, on_requests))
        return Polled(tuple(each for each in found if each.inline == inline), None, times[0])
