"""Where a GitHub is, and the ways to name a repository or a pull request on it."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from breakswhen.errors import UsageError

_REPOSITORY = r"(?P<repository>[A-Za-z0-9][\w-]*/(?!\.\.?(?:[/#]|\Z))[\w.-]+)"
_NUMBER = r"(?P<number>[1-9]\d{0,8})"
_SHORT = re.compile(rf"{_REPOSITORY}[#/]{_NUMBER}", re.ASCII)
_URL = re.compile(rf"(?:https?://)?(?P<host>[^/\s@]+)/{_REPOSITORY}/pull/{_NUMBER}(?:[/?#.]\S*)?", re.ASCII)
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


@dataclass(frozen=True)
class Endpoints:
    """The three addresses of one GitHub, without a final slash."""

    api: str
    graphql: str
    server: str

    @classmethod
    def of(cls, api_url: str, graphql_url: str | None = None, server_url: str | None = None) -> "Endpoints":
        """Enterprise Server keeps its APIs under `/api`; the hosted kinds keep them on the host `api.*`."""
        api = _secure(api_url)
        if api.endswith("/api/v3"):
            graphql, server = api.removesuffix("v3") + "graphql", api.removesuffix("/api/v3")
        else:
            graphql, server = f"{api}/graphql", api.replace("://api.", "://", 1)
        return cls(api, _secure(graphql_url or graphql), _secure(server_url or server))

    @property
    def host(self) -> str:
        return urlsplit(self.server).netloc.lower()


def _secure(url: str) -> str:
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError as error:
        raise UsageError(f"the address of GitHub is not a URL: {error}") from error
    if parts.username is not None:
        raise UsageError("the address of GitHub holds a user name", remedy="put the token in GH_TOKEN")
    if not parts.hostname or parts.scheme not in (
        "https",
        "http" if parts.hostname in _LOOPBACK else "https",
    ):
        raise UsageError(f"the address of GitHub must start with https://, and is {url}")
    return url.rstrip("/")


@dataclass(frozen=True)
class Spec:
    """A pull request as a user names it."""

    repository: str
    number: int

    @classmethod
    def parse(cls, text: str, endpoints: Endpoints) -> "Spec":
        """A URL does not choose the host, because a pasted link would then choose where the token goes."""
        if not (match := _SHORT.fullmatch(text.strip()) or _URL.fullmatch(text.strip())):
            remedy = "name one as owner/repo#N, owner/repo/N or its URL; for a branch, use --base REF"
            raise UsageError(f"`{text}` is not a pull request", remedy=remedy)
        host = match.groupdict().get("host", endpoints.host).lower()
        if host not in (endpoints.host, f"www.{endpoints.host}"):
            api = "https://api.github.com" if host == "github.com" else f"https://{host}/api/v3"
            raise UsageError(
                f"that pull request is on {host}, and the token is for {endpoints.host}",
                remedy=f"if you trust that host with your token, set BREAKSWHEN_GITHUB_API_URL={api}",
            )
        return cls(match["repository"], int(match["number"]))


def checked_repository(name: str) -> str:
    """`name`, if it is safe to put in a URL and in a file name."""
    if not re.fullmatch(_REPOSITORY, name, re.ASCII):
        raise UsageError(f"`{name}` is not a repository", remedy="name one as owner/repo")
    return name
