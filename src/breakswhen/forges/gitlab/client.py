"""A connection to one GitLab."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from breakswhen.forges.addresses import checked_repository
from breakswhen.forges.base import Access, Dialect, Forge
from breakswhen.forges.fetch import Fetcher
from breakswhen.forges.gitlab import writers
from breakswhen.forges.gitlab.api import GitLabApi
from breakswhen.forges.gitlab.gate import GitLabGate
from breakswhen.forges.gitlab.notes import Notes
from breakswhen.forges.gitlab.poller import GitLabPoller
from breakswhen.forges.gitlab.quick_actions import disarm
from breakswhen.forges.gitlab.reader import GitLabReader

_DIALECT = Dialect(max_body=200_000, sanitize=disarm)


@dataclass(frozen=True)
class GitLabConnection:
    """A `Connection`. A `Forge` from it remembers what it has read, so take a new one for each job."""

    _api: GitLabApi
    _fetcher: Fetcher

    def forge(self, repository: str) -> Forge:
        api, project = self._api, checked_repository(repository, nested=True)
        notes = Notes(api, project)
        reader = GitLabReader(api, project, self._fetcher, notes)
        requests, poller = writers.GitLabRequests(api, project, notes), GitLabPoller(api, project)
        return Forge(
            "gitlab",
            project,
            api.token,
            _DIALECT,
            reader,
            commenter=notes,
            reactions=notes,
            threads=notes,
            line_comments=writers.GitLabLineComments(reader, notes),
            gate=GitLabGate(api, reader),
            verdicts=requests,
            describer=requests,
            tracker=writers.GitLabTracker(api, project),
            archive=poller,
            poller=poller,
        )


@contextmanager
def from_settings(access: Access) -> Iterator[GitLabConnection]:
    gitlab = access.settings.gitlab
    with GitLabApi.connect(gitlab.url, access.environ, gitlab.bot_login) as api:
        yield GitLabConnection(api, access.fetcher)
