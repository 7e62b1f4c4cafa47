"""Who we are to GitHub: a token, or an App that mints one for each installation."""

import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from breakswhen.errors import UsageError
from breakswhen.forges.github.api import GitHubApi
from breakswhen.forges.http import checked_token, understood
from breakswhen.processes import child_environment, find_program
from breakswhen.settings.daemon import Daemon

_GH_VARIABLES = (
    *("GH_CONFIG_DIR", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
    *("DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"),  # gh keeps its token in the desktop's key ring.
)
_RENEW_SECONDS_EARLY = 600


class Credentials(Protocol):
    """A source of tokens."""

    def token(self, api: GitHubApi, repository: str) -> str: ...

    def login(self, api: GitHubApi) -> str: ...


@dataclass(frozen=True)
class Token:
    """A personal, workflow or installation token."""

    text: str = field(repr=False)

    def __post_init__(self) -> None:
        checked_token(self.text, "GitHub")

    @classmethod
    def find(cls, environ: Mapping[str, str], host: str) -> "Token":
        text = environ.get("GH_TOKEN", "").strip() or environ.get("GITHUB_TOKEN", "").strip()
        if text := text or _ask_gh(environ, host):
            return cls(text)
        raise UsageError(f"no token for {host}", remedy="set GH_TOKEN, or run `gh auth login`")

    def token(self, api: GitHubApi, repository: str) -> str:
        return self.text

    def login(self, api: GitHubApi) -> str:
        # REST's /user refuses workflow and installation tokens.
        with understood():
            return str(api.graphql("query { viewer { login } }")["viewer"]["login"])


def _ask_gh(environ: Mapping[str, str], host: str) -> str:
    if not (gh := find_program("gh", environ)):
        return ""
    with suppress(OSError, subprocess.SubprocessError):
        command, env = [gh, "auth", "token", "--hostname", host], child_environment(environ, *_GH_VARIABLES)
        done = subprocess.run(command, env=env, input=b"", capture_output=True, timeout=60, check=True)
        return done.stdout.decode(errors="replace").strip()
    return ""


class App:
    """A GitHub App, by its id (or client id) and its private key in PEM. It needs the `daemon` extra."""

    def __init__(self, app_id: str | int, private_key: str) -> None:
        self._id, self._key = str(app_id), private_key
        self._minted: dict[str, tuple[str, float]] = {}
        self._lock = threading.Lock()
        self._signed()

    @classmethod
    def from_settings(cls, daemon: Daemon) -> "App | None":
        app_id, key_file = daemon.app_id, daemon.app_key_file
        if not app_id and not key_file:
            return None
        if not app_id or not key_file:
            raise UsageError("a GitHub App needs both `daemon.app_id` and `daemon.app_key_file`")
        try:
            return cls(app_id, key_file.read_text("utf-8-sig", "replace"))
        except OSError as error:
            raise UsageError(f"cannot read the App's key in {key_file}: {error.strerror}") from error

    def token(self, api: GitHubApi, repository: str) -> str:
        """An installation token for `repository`."""
        # An account has one installation of an App, so its repositories share a token.
        owner = repository.partition("/")[0].lower()
        with self._lock:
            if self._minted.get(owner, ("", 0))[1] < time.time() + _RENEW_SECONDS_EARLY:
                self._minted[owner] = self._mint(api.using(self._signed), repository)
            return self._minted[owner][0]

    def login(self, api: GitHubApi) -> str:
        with understood():
            return f"{api.using(self._signed).get('/app')['slug']}[bot]"

    def _mint(self, api: GitHubApi, repository: str) -> tuple[str, float]:
        with understood():
            installation = api.get(f"/repos/{repository}/installation")["id"]
            minted = api.send("POST", f"/app/installations/{installation}/access_tokens")
            return minted["token"], datetime.fromisoformat(minted["expires_at"]).timestamp()

    def _signed(self) -> str:
        import jwt

        # GitHub allows ten minutes, and advises dating it back against clock drift.
        claims = {"iss": self._id, "iat": int(time.time()) - 60, "exp": int(time.time()) + 480}
        try:
            return jwt.encode(claims, self._key, algorithm="RS256")
        except (jwt.InvalidKeyError, ValueError, TypeError, AttributeError) as error:
            remedy = "generate one on the App's settings page"
            raise UsageError(
                "the GitHub App's key is not an RSA private key in PEM", remedy=remedy
            ) from error
