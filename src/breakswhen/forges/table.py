"""The forges that we know, and the one way from what a user types to a connection."""

import importlib
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass

from breakswhen.change import Git
from breakswhen.errors import UsageError
from breakswhen.forges.addresses import checked_repository, secure_url
from breakswhen.forges.base import Access, Connection
from breakswhen.forges.fetch import Fetcher
from breakswhen.forges.github.addresses import Endpoints, api_url_of
from breakswhen.secrets import Masker
from breakswhen.settings import Settings
from breakswhen.settings.forges import ForgeSettings, is_repository

_NUMBER = r"([1-9]\d{0,8})"
_SCHEME = re.compile(r"\Ahttps?://", re.IGNORECASE)


@dataclass(frozen=True)
class ForgeKind:
    """A row of the table. Its code is `forges/NAME/client.py`, which offers `from_settings(Access)`."""

    title: str
    route: str
    """What stands between the repository and the number in a pull request's address."""
    server: Callable[[Settings], str | None]
    """The web address that the host's settings give it, if any."""
    setting: Callable[[str], str]
    """The setting that would send the token to another host."""
    nested: bool = False
    """Whether a repository's name may have more than two parts."""


FORGES: Mapping[str, ForgeKind] = {
    "github": ForgeKind(
        "GitHub",
        "/pull/",
        lambda settings: Endpoints.of(settings.github.api_url).server,
        lambda host: f"BREAKSWHEN_GITHUB_API_URL={api_url_of(host)}",
    ),
    "gitlab": ForgeKind(
        "GitLab",
        "/-/merge_requests/",
        lambda settings: settings.gitlab.url,
        lambda host: f"BREAKSWHEN_GITLAB_URL=https://{host}",
        nested=True,
    ),
    "gitea": ForgeKind(
        "Gitea",
        "/pulls/",
        lambda settings: settings.gitea.url,
        lambda host: f"BREAKSWHEN_GITEA_URL=https://{host}",
    ),
}
_DEFAULT = "github"
"""The forge of a name that has no host."""


@dataclass(frozen=True)
class Address:
    """A repository on a forge, or one of its pull requests."""

    kind: str
    repository: str
    number: int = 0
    """0 for the repository itself."""

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}" if self.number else self.repository


def locate_pull_request(text: str, settings: Settings) -> Address:
    """Read a URL or `owner/repo#N`. Only the settings choose the host, or a link could take the token."""
    if (short := re.fullmatch(rf"([^/]+/[^/]+)[#/]{_NUMBER}", text.strip())) and is_repository(short[1]):
        return Address(_DEFAULT, short[1], int(short[2]))
    for name, kind in FORGES.items():
        pattern = rf"([^/\s@]+(?:/[^/\s]+){{2,}}?){kind.route}{_NUMBER}(?:[/?#.]\S*)?"
        if not (url := re.fullmatch(pattern, _SCHEME.sub("", text.strip()), re.ASCII)):
            continue
        if (repository := _below_server(url[1], kind, settings)) is None:
            raise _elsewhere(url[1].partition("/")[0].lower(), kind, settings)
        if is_repository(repository) and (kind.nested or repository.count("/") == 1):
            return Address(name, repository, int(url[2]))
    remedy = "name one as owner/repo#N, owner/repo/N or its URL; for a branch, use --base REF"
    raise UsageError(f"`{text}` is not a pull request", remedy=remedy)


def locate_repository(text: str, settings: Settings) -> Address:
    """Read a repository's URL, or `owner/repo`."""
    if not _SCHEME.match(text):
        return Address(_DEFAULT, checked_repository(text))
    place = _SCHEME.sub("", text).rstrip("/").removesuffix(".git")
    # One forge may be served from a path below another's address.
    for name in sorted(FORGES, key=lambda name: -len(host_of(name, settings))):
        if repository := _below_server(place, kind := FORGES[name], settings):
            return Address(name, checked_repository(repository, nested=kind.nested))
    remedy = "if you trust that host with your token, set `github.api_url`, `gitlab.url` or `gitea.url`"
    raise UsageError(f"no forge in the settings is at {place.partition('/')[0]}", remedy=remedy)


def settings_of(kind: str, settings: Settings) -> ForgeSettings:
    """The table of settings for this forge."""
    table: ForgeSettings = getattr(settings, kind)
    return table


def host_of(kind: str, settings: Settings) -> str:
    """The forge's web address without its scheme, such as `github.com` or `example.com/gitlab`."""
    return (_server(FORGES[kind], settings) or "").lower()


def connect(
    kind: str,
    settings: Settings,
    environ: Mapping[str, str],
    masker: Masker,
    *,
    clone: Git | None = None,
    for_daemon: bool = False,
) -> AbstractContextManager[Connection]:
    """Connect where the host's settings say. `clone` is a full clone whose objects need no fetch."""
    fetcher = Fetcher(environ, settings.cache_dir / "mirrors", masker, clone)
    client = importlib.import_module(f"breakswhen.forges.{kind}.client")
    opened: AbstractContextManager[Connection] = client.from_settings(
        Access(settings, environ, fetcher, for_daemon)
    )
    return opened


def _server(kind: ForgeKind, settings: Settings) -> str | None:
    url = kind.server(settings)
    return url and _SCHEME.sub("", secure_url(url, kind.title))


def _below_server(place: str, kind: ForgeKind, settings: Settings) -> str | None:
    server = _server(kind, settings)
    below = server and re.fullmatch(rf"(?:www\.)?{re.escape(server)}/(.*)", place, re.IGNORECASE | re.ASCII)
    return below[1] if below else None


def _elsewhere(host: str, kind: ForgeKind, settings: Settings) -> UsageError:
    server = _server(kind, settings)
    ours = f"the token is for {server}" if server else f"the settings name no {kind.title}"
    return UsageError(
        f"that pull request is on {host}, and {ours}",
        remedy=f"if you trust that host with your token, set {kind.setting(host)}",
    )
