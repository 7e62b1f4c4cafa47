"""The guidelines that a host gives for every repository."""

import time
from pathlib import Path
from urllib.parse import urlsplit

import httpx2

from breakswhen.errors import Error
from breakswhen.text import decode

MAX_BYTES = 64_000
_NAME = "the organisation's guidelines"
_SECONDS = 10
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def load(source: str | None) -> tuple[dict[str, str], tuple[str, ...]]:
    """The guidelines by name, or a note. Neither names `source`, since a URL can hold a token."""
    if not source:
        return {}, ()
    try:
        data = _fetch(source) if "://" in source else _read(source)
        if len(data) > MAX_BYTES:
            raise Error(f"they are larger than {MAX_BYTES:,} bytes")
    except Error as error:
        return {}, (f"{_NAME} were left out: {error}",)
    return {_NAME: decode(data)}, ()


def _read(path: str) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Error(f"the file cannot be read ({error.strerror})") from error


def _fetch(url: str) -> bytes:
    """Download the guidelines, with no credentials of ours and following no redirect."""
    try:
        if not url.startswith("https://") and urlsplit(url).hostname not in _LOOPBACK:
            raise Error("the URL must start with https")
        with httpx2.stream("GET", url, timeout=_SECONDS) as response:
            return _body(response)
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise Error(f"the request failed ({type(error).__name__})") from error


def _body(response: httpx2.Response) -> bytes:
    if not response.is_success:
        raise Error(f"the server answered {response.status_code}")
    data, deadline = bytearray(), time.monotonic() + _SECONDS
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) > MAX_BYTES:
            break
        if time.monotonic() > deadline:
            raise Error(f"the server took more than {_SECONDS} seconds")
    return bytes(data)
