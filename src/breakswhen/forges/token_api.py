"""An API that is reached with one user's token, as those of GitLab and Gitea are."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any, ClassVar, Self

import httpx2

from breakswhen.errors import UsageError
from breakswhen.forges.addresses import secure_url
from breakswhen.forges.errors import Forbidden, ForgeError, NotFound, Rejected
from breakswhen.forges.http import Api, Json, checked_token, http_client, understood


@dataclass
class TokenApi(Api):
    """An API that is reached with one user's token. A subclass says where it is, and what a token needs."""

    known_login: str | None = None

    prefix: ClassVar[str]
    """The API's path below the server's address."""
    needs: ClassVar[str]
    """The scopes and the role, as the end of a sentence."""

    @classmethod
    @contextmanager
    def connect(cls, url: str | None, environ: Mapping[str, str], login: str | None) -> Iterator[Self]:
        if not url:
            raise UsageError(f"the settings name no {cls.name}", remedy=f"set `{cls.name.lower()}.url`")
        server, variable = secure_url(url, cls.name), f"{cls.name.upper()}_TOKEN"
        if not (text := environ.get(variable, "").strip()):
            raise UsageError(f"no token for {server}", remedy=f"set {variable} to one with {cls.needs}")
        token = checked_token(text, cls.name)
        with http_client(server) as http:
            yield cls(http, server + cls.prefix, lambda: token, known_login=login)

    @property
    def server(self) -> str:
        return self.root.removesuffix(self.prefix)

    @understood()
    def login(self) -> str:
        self.known_login = self.known_login or str(self.get("/user")["username"])
        return self.known_login

    def is_us(self, user: Json | None) -> bool:
        return str((user or {}).get("username")).lower() == self.login().lower()

    def once(
        self, method: str, url: str, body: Json | None = None, etag: str | None = None
    ) -> tuple[httpx2.Response, Any]:
        try:
            return super().once(method, url, body, etag)
        except ForgeError as error:
            if not isinstance(error, Rejected):
                error.remedy = error.remedy or self._check_the_address()
            raise

    def refusal(self, response: httpx2.Response, message: str) -> ForgeError:
        status, variable = response.status_code, f"{self.name.upper()}_TOKEN"
        if status == 401:
            return Forbidden(message, remedy=f"{variable} is wrong, has expired, or is not for {self.server}")
        if status == 403:
            return Forbidden(message, remedy=f"{variable} needs {self.needs}")
        if status == 404 and "json" not in response.headers.get("content-type", ""):
            return NotFound(message, remedy=self._check_the_address())
        return Rejected(message) if status in (400, 409) else super().refusal(response, message)

    def _check_the_address(self) -> str:
        return f"check that {self.name} is up at {self.server}, or correct `{self.name.lower()}.url`"


@understood()
def server_time(response: httpx2.Response) -> datetime:
    return parsedate_to_datetime(response.headers["date"])
