"""Reading GitHub's refusals."""

import time
from contextlib import suppress
from typing import Any

import httpx2

from breakswhen.findings import squeeze
from breakswhen.forges.github.forge import Forbidden, ForgeError, NotFound, RateLimited, Rejected
from breakswhen.forges.github.retries import Unavailable

_LONGEST_MESSAGE = 300
_SECONDARY_WAIT = 60
"""GitHub asks for a minute where it names no time."""


def of_status(response: httpx2.Response) -> ForgeError:
    status, said = response.status_code, _explanation(response)
    message = f"GitHub answered {status} to {response.request.method} {response.request.url.path}: {said}"
    if status == 429 or (
        status == 403 and ("retry-after" in response.headers or "rate limit" in said.lower())
    ):
        return RateLimited(message, _wait(response.headers))
    if status == 401:
        return Forbidden(message, remedy="the token is wrong or has expired")
    if status == 403:
        needed = response.headers.get("x-accepted-github-permissions")
        return Forbidden(message, remedy=needed and f"give the token this permission: {needed}")
    if status in (404, 410):
        return NotFound(message, remedy="check the name, and that the token may read that repository")
    if status == 422:
        return Rejected(message)
    return Unavailable(message, _retry_after(response.headers)) if status >= 500 else ForgeError(message)


def of_graphql(errors: list[dict[str, Any]], headers: httpx2.Headers) -> ForgeError:
    """GraphQL refuses with status 200."""
    kind, message = errors[0].get("type"), f"GitHub refused a query: {_brief(errors)}"
    if kind in ("RATE_LIMITED", "RATE_LIMIT"):
        return RateLimited(message, _wait(headers))
    if kind in ("FORBIDDEN", "INSUFFICIENT_SCOPES"):
        return Forbidden(message)
    if kind == "NOT_FOUND":
        return NotFound(message)
    return Unavailable(message) if "something went wrong" in message.lower() else Rejected(message)


def _retry_after(headers: httpx2.Headers) -> int | None:
    return int(value) if (value := headers.get("retry-after", "")).isdecimal() else None


def _wait(headers: httpx2.Headers) -> float:
    if (seconds := _retry_after(headers)) is not None:
        return seconds
    with suppress(KeyError, ValueError):
        if headers["x-ratelimit-remaining"] == "0":
            return max(0, int(headers["x-ratelimit-reset"]) - time.time()) + 1
    return _SECONDARY_WAIT


def _explanation(response: httpx2.Response) -> str:
    with suppress(ValueError, KeyError, TypeError):
        body = response.json()
        return _brief([body["message"], *body.get("errors", ())])
    return response.reason_phrase


def _brief(problems: list[Any]) -> str:
    texts = (str(each.get("message", each) if isinstance(each, dict) else each) for each in problems)
    return squeeze("; ".join(texts))[:_LONGEST_MESSAGE]
