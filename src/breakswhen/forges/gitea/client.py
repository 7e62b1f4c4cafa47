"""A connection to one Gitea or Forgejo. Their API can neither answer nor resolve a thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from breakswhen.forges.addresses import checked_repository
from breakswhen.forges.base import Access, Dialect, Forge
from breakswhen.forges.fetch import Fetcher
from breakswhen.forges.gitea.api import GiteaApi
from breakswhen.forges.gitea.comments import GiteaComments, GiteaTracker
from breakswhen.forges.gitea.poller import GiteaPoller
from breakswhen.forges.gitea.reader import GiteaReader
from breakswhen.forges.gitea.reviews import GiteaGate, GiteaReviews

_DIALECT = Dialect(max_body=200_000)


@dataclass(frozen=True)
class GiteaConnection:
    """A `Connection` to one Gitea or Forgejo, which makes a `Forge` for any of its repositories."""

    _api: GiteaApi
    _fetcher: Fetcher

    def forge(self, repository: str) -> Forge:
        api, root = self._api, f"/repos/{checked_repository(repository)}"
        comments, reviews = GiteaComments(api, root), GiteaReviews(api, root)
        poller = GiteaPoller(api, root, reviews)
        return Forge(
            "gitea",
            repository,
            api.token,
            _DIALECT,
            GiteaReader(api, root, self._fetcher, comments),
            commenter=comments,
            reactions=comments,
            describer=comments,
            line_comments=reviews,
            verdicts=reviews,
            gate=GiteaGate(api, root),
            tracker=GiteaTracker(api, root),
            archive=poller,
            poller=poller,
        )


@contextmanager
def from_settings(access: Access) -> Iterator[GiteaConnection]:
    gitea = access.settings.gitea
    with GiteaApi.connect(gitea.url, access.environ, gitea.bot_login) as api:
        yield GiteaConnection(api, access.fetcher)
