"""GitLab's REST API."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote

import httpx2

from breakswhen.forges.token_api import TokenApi
from breakswhen.forges.values import RateLimit


@dataclass
class GitLabApi(TokenApi):
    """GitLab's REST API. It remembers the rate limit, where the server has one."""

    rate_limit: RateLimit | None = None

    name = "GitLab"
    prefix = "/api/v4"
    needs = "the scope `api`, and the role Developer in the project"

    def observe(self, response: httpx2.Response) -> None:
        with suppress(KeyError, ValueError, OverflowError):
            parts = ("limit", "remaining", "reset")
            limit, remaining, reset = (int(response.headers[f"ratelimit-{part}"]) for part in parts)
            self.rate_limit = RateLimit(limit, remaining, datetime.fromtimestamp(reset, UTC))


def project_path(project: str | int) -> str:
    """The API path of a project, from its id or its whole name."""
    return f"/projects/{quote(str(project), safe='')}"


def request_path(project: str, number: int) -> str:
    return f"{project_path(project)}/merge_requests/{number}"
