"""Gitea's REST API."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import httpx2

from breakswhen.forges.errors import ForgeError, NotFound
from breakswhen.forges.http import listed
from breakswhen.forges.token_api import TokenApi

_PAGE_SIZE = 50


class GiteaApi(TokenApi):
    """Gitea's REST API. It pages by `x-total-count`, since many lists have no `Link` header."""

    name = "Gitea"
    prefix = "/api/v1"
    needs = "the scopes `write:repository`, `write:issue` and `read:user`, and write access to the repository"

    def pages(
        self, path: str, etag: str | None = None, **query: str | int
    ) -> Iterator[tuple[httpx2.Response, Any]]:
        seen = 0
        for number in count(1):
            # Asked for no page, Gitea gives either the first or, in one request, all.
            page = {"page": number} if number > 1 else {}
            response, items = self._read(self._url(path, {**query, **page, "limit": _PAGE_SIZE}))
            yield response, items or []
            seen, total = seen + len(listed(items or [])), response.headers.get("x-total-count", "")
            if not items or not total.isdecimal() or seen >= int(total):
                return

    def refusal(self, response: httpx2.Response, message: str) -> ForgeError:
        """The error that a failing status stands for."""
        # 405 means that this repository has no such thing.
        return NotFound(message) if response.status_code == 405 else super().refusal(response, message)
