"""A connection to one GitHub, which offers every power."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial

from breakswhen.forges.addresses import checked_repository
from breakswhen.forges.base import Access, Dialect, Forge
from breakswhen.forges.fetch import Fetcher
from breakswhen.forges.github import writers
from breakswhen.forges.github.addresses import Endpoints
from breakswhen.forges.github.api import HEADERS, GitHubApi
from breakswhen.forges.github.credentials import App, Credentials, Token
from breakswhen.forges.github.gate import WORKFLOW_LOGIN, GitHubGate
from breakswhen.forges.github.poller import GitHubPoller
from breakswhen.forges.github.reader import GitHubReader
from breakswhen.forges.http import PATIENCE, http_client

# GitHub takes 65,536 characters. The rest is room for masks, which can be longer than what they hide.
_DIALECT = Dialect(max_body=64_000)


class GitHubConnection:
    """A `Connection`. Unless `login` is given, GitHub is asked once who we are."""

    def __init__(self, api: GitHubApi, credentials: Credentials, fetcher: Fetcher, login: str | None) -> None:
        self._anonymous, self._credentials, self._fetcher, self._login = api, credentials, fetcher, login
        self._apis: dict[str, GitHubApi] = {}

    def forge(self, repository: str) -> Forge:
        return replace(self._forge(repository, None), as_ci=self._forge(repository, WORKFLOW_LOGIN))

    def _forge(self, repository: str, as_login: str | None) -> Forge:
        token = partial(self._credentials.token, self._anonymous, checked_repository(repository))
        api, root = self._apis.setdefault(repository, self._anonymous.using(token)), f"/repos/{repository}"
        login = (lambda: as_login) if as_login else partial(self._login_at, api)
        comments = writers.GitHubComments(api, repository, login)
        reviews = writers.GitHubReviews(api, repository, login)
        return Forge(
            "github",
            repository,
            token,
            _DIALECT,
            GitHubReader(api, repository, self._fetcher, login),
            commenter=comments,
            reactions=comments,
            threads=comments,
            describer=comments,
            line_comments=reviews,
            verdicts=reviews,
            gate=GitHubGate(api, root, login),
            tracker=writers.GitHubTracker(api, repository, login),
            archive=GitHubPoller(api, root),
            poller=GitHubPoller(api, root),
        )

    def _login_at(self, api: GitHubApi) -> str:
        self._login = self._login or self._credentials.login(api)
        return self._login


@contextmanager
def connect(
    endpoints: Endpoints,
    credentials: Credentials,
    fetcher: Fetcher,
    *,
    login: str | None = None,
    patience: float = PATIENCE,
) -> Iterator[GitHubConnection]:
    with http_client(endpoints.api, endpoints.graphql, headers=HEADERS) as http:
        api = GitHubApi(http, endpoints.api, str, patience, endpoints=endpoints)
        yield GitHubConnection(api, credentials, fetcher, login)


def from_settings(access: Access) -> AbstractContextManager[GitHubConnection]:
    github = access.settings.github
    endpoints = Endpoints.of(github.api_url)
    app = App.from_settings(access.settings.daemon) if access.for_daemon else None
    credentials = app or Token.find(access.environ, endpoints.host)
    return connect(endpoints, credentials, access.fetcher, login=github.bot_login)
