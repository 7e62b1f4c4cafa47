"""A connection to one GitHub, which hands out the powers of `forge`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from breakswhen.change import Git
from breakswhen.forges.github import writers
from breakswhen.forges.github.addresses import Endpoints, checked_repository
from breakswhen.forges.github.api import Api, http_client
from breakswhen.forges.github.credentials import Credentials
from breakswhen.forges.github.fetch import Fetcher
from breakswhen.forges.github.forge import Forge, Poller
from breakswhen.forges.github.poller import GitHubPoller
from breakswhen.forges.github.reader import GitHubReader
from breakswhen.secrets import Masker


class GitHub:
    """It sends nothing until one of its powers is used."""

    def __init__(self, api: Api, credentials: Credentials, fetcher: Fetcher, login: str | None) -> None:
        self._anonymous, self._credentials, self._fetcher, self._login = api, credentials, fetcher, login
        self._apis: dict[str, Api] = {}

    def forge(self, repository: str) -> Forge:
        api, root = self._api(repository), f"/repos/{repository}"
        login = partial(self._login_at, api)
        return Forge(
            repository,
            GitHubReader(api, repository, self._fetcher, login),
            writers.GitHubCommenter(api, root, login),
            writers.GitHubChecks(api, root, login),
            writers.GitHubTracker(api, root, login),
            writers.GitHubJudge(api, root, login),
            writers.GitHubDescriber(api, root, login),
        )

    def poller(self, repository: str) -> Poller:
        return GitHubPoller(self._api(repository), f"/repos/{repository}")

    def _api(self, repository: str) -> Api:
        token = partial(self._credentials.token, self._anonymous, checked_repository(repository))
        return self._apis.setdefault(repository, self._anonymous.using(token))

    def _login_at(self, api: Api) -> str:
        self._login = self._login or self._credentials.login(api)
        return self._login


@contextmanager
def connect(
    api_url: str,
    credentials: Credentials,
    environ: Mapping[str, str],
    *,
    mirrors: Path,
    masker: Masker | None = None,
    login: str | None = None,
    graphql_url: str | None = None,
    server_url: str | None = None,
    clone: Git | None = None,
    patience: float = 200,
) -> Iterator[GitHub]:
    """Connect as `login`, or as whoever GitHub says that we are.

    `clone` is a full clone whose objects need not be fetched again. `patience` is the most seconds that one
    request may spend waiting for retries.
    """
    endpoints = Endpoints.of(api_url, graphql_url, server_url)
    fetcher = Fetcher(environ, mirrors, masker or Masker.for_environment(environ), clone)
    with http_client(endpoints) as http:
        yield GitHub(Api(http, endpoints, str, patience), credentials, fetcher, login)
