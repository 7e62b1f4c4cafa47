"""What is particular to GitHub's APIs: GraphQL, rate limits and the wording of refusals."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import httpx2

from breakswhen.forges.errors import Forbidden, ForgeError, NotFound, RateLimited, Rejected, Unavailable
from breakswhen.forges.github import payloads
from breakswhen.forges.github.addresses import Endpoints
from breakswhen.forges.http import Api, Json, brief, persist, retry_after, understood
from breakswhen.forges.values import RateLimit

HEADERS = {"accept": "application/vnd.github+json", "x-github-api-version": "2022-11-28"}
_SECONDARY_WAIT = 60
"""GitHub asks for a minute where it names no time."""


@dataclass
class GitHubApi(Api):
    """One token's view of GitHub. Paths start at the root of the REST API."""

    endpoints: Endpoints = field(kw_only=True)
    rate_limit: RateLimit | None = None

    name = "GitHub"

    def using(self, token: Callable[[], str]) -> "GitHubApi":
        return replace(self, token=token)

    def graphql(self, query: str, **variables: object) -> Json:
        def attempt() -> Json:
            body = {"query": query, "variables": variables}
            response, content = self.once("POST", self.endpoints.graphql, body)
            with understood():
                if content.get("errors"):
                    raise _query_refusal(content["errors"], response.headers)
                return dict(content["data"])

        return persist(attempt, self.patience)

    def observe(self, response: httpx2.Response) -> None:
        self.rate_limit = payloads.rate_limit(response.headers) or self.rate_limit

    def refusal(self, response: httpx2.Response, message: str) -> ForgeError:
        status, headers = response.status_code, response.headers
        if status == 429 or (status == 403 and ("retry-after" in headers or "rate limit" in message.lower())):
            return RateLimited(message, _wait(headers))
        if status == 403 and (needed := headers.get("x-accepted-github-permissions")):
            return Forbidden(message, remedy=f"give the token this permission: {needed}")
        return super().refusal(response, message)


def _query_refusal(errors: list[dict[str, Any]], headers: httpx2.Headers) -> ForgeError:
    """The error that the `errors` of a GraphQL reply stand for."""
    # GraphQL refuses with status 200.
    kind, message = errors[0].get("type"), f"GitHub refused a query: {brief(errors)}"
    if kind in ("RATE_LIMITED", "RATE_LIMIT"):
        return RateLimited(message, _wait(headers))
    if kind in ("FORBIDDEN", "INSUFFICIENT_SCOPES"):
        return Forbidden(message)
    if kind == "NOT_FOUND":
        return NotFound(message)
    return Unavailable(message) if "something went wrong" in message.lower() else Rejected(message)


def _wait(headers: httpx2.Headers) -> float:
    if (seconds := retry_after(headers)) is not None:
        return seconds
    with suppress(KeyError, ValueError):
        if headers["x-ratelimit-remaining"] == "0":
            return max(0, int(headers["x-ratelimit-reset"]) - time.time()) + 1
    return _SECONDARY_WAIT
