"""Checks on the addresses and names that a token is sent to."""

from urllib.parse import urlsplit

from breakswhen.errors import UsageError
from breakswhen.settings.forges import is_repository

LOOPBACK = ("127.0.0.1", "::1", "localhost")


def secure_url(url: str, forge: str) -> str:
    """`url` without a final slash, if a token may travel there: by https, or within this machine."""
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError as error:
        raise UsageError(f"the address of {forge} is not a URL: {error}") from error
    if parts.username is not None:
        remedy = f"put the token in {forge.upper()}_TOKEN"
        raise UsageError(f"the address of {forge} holds a user name", remedy=remedy)
    is_local = parts.scheme == "http" and parts.hostname in LOOPBACK
    if not parts.hostname or not (parts.scheme == "https" or is_local):
        raise UsageError(f"the address of {forge} must start with https://, and is {url}")
    return url.rstrip("/")


def checked_repository(name: str, *, nested: bool = False) -> str:
    """`name`, if it is safe in a URL and in a file name. A `nested` one may have more than two parts."""
    if not is_repository(name) or (name.count("/") > 1 and not nested):
        raise UsageError(f"`{name}` is not a repository", remedy="name one as owner/repo")
    return name
