"""Reading pull requests, and fetching their code."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from urllib.parse import quote

from breakswhen.change import Change
from breakswhen.forges.errors import Forbidden, NotFound
from breakswhen.forges.fetch import Commits, Fetcher, Remote
from breakswhen.forges.gitea import payloads
from breakswhen.forges.gitea.api import GiteaApi
from breakswhen.forges.gitea.comments import GiteaComments
from breakswhen.forges.http import Json, understood
from breakswhen.forges.values import Account, Comment, PullRequest

_WRITING = ("write", "admin", "owner")


@dataclass(frozen=True)
class GiteaReader:
    """Reads and fetches the pull requests of one Gitea repository: a `Reader`."""

    _api: GiteaApi
    _root: str
    _fetcher: Fetcher
    _comments: GiteaComments
    _merge_bases: dict[int, str] = field(default_factory=dict)

    def login(self) -> str:
        return self._api.login()

    @understood()
    def pull_request(self, number: int) -> PullRequest:
        data = self._api.get(f"{self._root}/pulls/{number}")
        self._merge_bases[number] = data["merge_base"]
        return payloads.pull_request(data)

    def open_pull_requests(self) -> Sequence[PullRequest]:
        found = self._api.items(f"{self._root}/pulls", state="open", sort="recentupdate")
        return list({pull.number: pull for pull in map(payloads.pull_request, found)}.values())

    def open_change(self, pull: PullRequest) -> AbstractContextManager[Change]:
        if pull.number not in self._merge_bases:
            self.pull_request(pull.number)
        base = self._merge_bases[pull.number]
        remote = Remote(
            url=f"{self._api.server}/{pull.repository}.git",
            user="oauth2",
            token=self._api.token,
            head_ref=f"refs/pull/{pull.number}/head",
            current_head=lambda: self.pull_request(pull.number).head_commit,
            patience=self._api.patience,
        )
        commits = Commits(pull.head_commit, base, pull.base_commit or base, merge_base_may_lag=pull.open)
        return self._fetcher.open(pull, commits, remote)

    def read_file(self, path: str, revision: str) -> bytes | None:
        with suppress(NotFound), understood():
            found = self._api.get(f"{self._root}/contents/{quote(path)}", ref=revision)
            if isinstance(found, dict) and found["type"] == "file":
                return base64.b64decode(found["content"])
        return None

    @understood()
    def can_write(self, account: Account) -> bool:
        """Whether `account` may push here. `Forbidden` if Gitea does not let us find out."""
        # No one request tells. The assignees are the writers, and the members of teams that only read.
        if all(each["id"] != account.id for each in self._api.items(f"{self._root}/assignees")):
            return False
        teams, name = self._teams(), quote(account.login, safe="")
        writing = [team["id"] for team in teams if _writes_code(team)]
        if len(writing) == len(teams) or any(self._ask(f"/teams/{team}/members/{name}") for team in writing):
            return True
        # Only an administrator is told this, and it leaves out what a team grants for code alone.
        if self._ask(f"{self._root}/collaborators/{name}/permission").get("permission") in _WRITING:
            return True
        raise Forbidden(
            f"Gitea does not show that {account.login} may write here",
            remedy=f"if they may, add {self.login()} to their team and give GITEA_TOKEN the scope "
            "`read:organization`, or set `gitea.allowed_ids`",
        )

    def comments(self, number: int) -> Iterator[Comment]:
        return self._comments.top_level(number)

    def body_of(self, number: int, comment: Comment) -> str | None:
        return self._comments.body_of(number, comment)

    def _ask(self, path: str) -> Json:
        with suppress(Forbidden, NotFound):
            return dict(self._api.get(path))
        return {}

    def _teams(self) -> Sequence[Json]:
        with suppress(NotFound):  # A person's repository has none.
            return self._api.items(f"{self._root}/teams")
        return ()


def _writes_code(team: Json) -> bool:
    return team["permission"] in ("admin", "owner") or (team["units_map"] or {}).get("repo.code") in _WRITING
