"""Requests to GitHub's REST and GraphQL APIs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import httpx2

from breakswhen import __version__
from breakswhen.forges.github import failures, payloads
from breakswhen.forges.github.addresses import Endpoints
from breakswhen.forges.github.forge import ForgeError
from breakswhen.forges.github.payloads import Json
from breakswhen.forges.github.retries import Unavailable, persist
from breakswhen.forges.github.values import RateLimit

_HEADERS = {
    "accept": "application/vnd.github+json",
    "x-github-api-version": "2022-11-28",
    "user-agent": f"breakswhen/{__version__}",
}
_PAGE_SIZE = 100


def http_client(endpoints: Endpoints) -> httpx2.Client:
    """A client that no redirect and no link to a next page can lead to another host."""
    origins = [httpx2.URL(url).origin for url in (endpoints.api, endpoints.graphql)]

    def stay_home(request: httpx2.Request) -> None:
        if request.url.origin not in origins:
            raise ForgeError(f"GitHub pointed to another host, {request.url.netloc.decode()}")

    hooks = {"request": [stay_home]}
    return httpx2.Client(headers=_HEADERS, timeout=30, follow_redirects=True, event_hooks=hooks)


@dataclass
class Api:
    """One token's view of GitHub. Paths start at the root of the REST API."""

    http: httpx2.Client
    endpoints: Endpoints
    token: Callable[[], str] = field(repr=False)
    patience: float
    rate_limit: RateLimit | None = None

    def using(self, token: Callable[[], str]) -> "Api":
        return replace(self, token=token)

    def get(self, path: str, **query: str | int) -> Any:
        return self._read(self._url(path, query))[1]

    def pages(
        self, path: str, etag: str | None = None, **query: str | int
    ) -> Iterator[tuple[httpx2.Response, Any]]:
        """Each page with its content, which is None if the first page still has `etag`."""
        url: str | None = self._url(path, {**query, "per_page": _PAGE_SIZE})
        while url:
            response, content = self._read(url, etag)
            yield response, content
            url, etag = response.links.get("next", {}).get("url"), None

    def items(self, path: str, **query: str | int) -> list[Json]:
        return [item for _, page in self.pages(path, None, **query) for item in payloads.listed(page)]

    def send(self, method: str, path: str, body: Json | None = None, made: Callable[[], Any] = dict) -> Any:
        """Write. Unless a repeat is harmless, `made` must find what a try that seemed to fail has made."""
        tries = 0

        def attempt() -> Any:
            nonlocal tries
            tries += 1
            return (tries > 1 and made()) or self._once(method, self._url(path), body)[1]

        return persist(attempt, self.patience)

    def graphql(self, query: str, **variables: object) -> Json:
        def attempt() -> Json:
            body = {"query": query, "variables": variables}
            response, content = self._once("POST", self.endpoints.graphql, body)
            with payloads.understood():
                if content.get("errors"):
                    raise failures.of_graphql(content["errors"], response.headers)
                return dict(content["data"])

        return persist(attempt, self.patience)

    def _url(self, path: str, query: Mapping[str, str | int] | None = None) -> str:
        return str(httpx2.URL(self.endpoints.api + path, params=query or None))

    def _read(self, url: str, etag: str | None = None) -> tuple[httpx2.Response, Any]:
        return persist(lambda: self._once("GET", url, etag=etag), self.patience)

    def _once(
        self, method: str, url: str, body: Json | None = None, etag: str | None = None
    ) -> tuple[httpx2.Response, Any]:
        headers = {"authorization": f"Bearer {self.token()}"} | ({"if-none-match": etag} if etag else {})
        try:
            response = self.http.request(method, url, json=body, headers=headers)
        except httpx2.RequestError as error:
            raise Unavailable(f"cannot reach {self.endpoints.host}: {error}") from error
        self.rate_limit = payloads.rate_limit(response.headers) or self.rate_limit
        if response.status_code in (httpx2.codes.NO_CONTENT, httpx2.codes.NOT_MODIFIED):
            return response, None
        if not response.is_success:
            raise failures.of_status(response)
        with payloads.understood():
            return response, response.json()
