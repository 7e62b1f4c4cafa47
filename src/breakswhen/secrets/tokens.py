"""Secrets that their own shape gives away: providers' tokens and private keys."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import re2

from breakswhen.secrets import providers
from breakswhen.secrets.values import looks_random

_START = r"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2}|\[[\d;]*[A-Za-z])"
"""What can stand before a token: no letter or digit, unless that ends an escape or a terminal's code."""
_ENCODED = re.compile(rb"[\w+/-]*")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{16}")
_KEY_BLOCK = re2.compile(rb"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END |\z)")
_KEY_TAIL = re2.compile(
    rb"((?:[A-Za-z0-9+/=]{60,}\s+)+(?:[A-Za-z0-9+/=]+\s+)?)-----END [A-Z0-9 ]*PRIVATE KEY"
)
"""What a hunk's context or the last lines of a log show of a key."""
_KEY_PIECE = re2.compile(rb"\\[rn]|([A-Za-z0-9+/][A-Za-z0-9+/=]+)")
_KEY_GLUE = re2.compile(rb"""(?:\\[rn]|[\s"'`+,.#*>\\])*""")
_PRIVATE_KEY = "a private key"


@dataclass(frozen=True)
class Secret:
    """Where a secret of a recognised kind starts. It does not hold the value."""

    kind: str
    line: int
    fingerprint: str
    """The start of the value's SHA-256, which tells apart two secrets that mask alike."""


def find_secrets(text: str) -> Iterator[Secret]:
    """Secrets that are certain enough to report, in order. Providers' documented examples are not."""
    data = text.encode(errors="replace")
    line, position = 1, 0
    for start, end, kind in sorted(token_spans(data), key=lambda span: span[:2]):
        value = data[start:end].decode()
        if kind and len(set(value)) > 8 and not _is_example(value):
            line, position = line + data.count(b"\n", position, start), start
            whole = _whole_key(data, start) if kind == _PRIVATE_KEY else value.encode()
            yield Secret(kind, line, hashlib.sha256(whole).hexdigest()[:8])


def token_spans(data: bytes) -> Iterator[tuple[int, int, str | None]]:
    """The start, end and kind of each. One without a kind is masked, and never reported."""
    for match in _any_token().finditer(data):
        start, end = match.span(match.lastindex)
        value = data[start:end].decode(errors="replace")
        if (_LONG_RUN.search(value) or looks_random(value)) and not _is_within_data(data, start, end):
            labelled = match.lastindex <= len(providers.AFTER_A_LABEL)
            yield start, end, list(providers.AFTER_A_LABEL)[match.lastindex - 1] if labelled else _kind(value)
    if b"PRIVATE KEY" not in data:
        return
    for block in _KEY_BLOCK.finditer(data):
        for index, (start, end) in enumerate(_key_material(data, *block.span(1))):
            yield start, end, _PRIVATE_KEY if index == 0 else None
    for tail in _KEY_TAIL.finditer(data):
        yield from ((start, end, None) for start, end in _key_material(data, *tail.span(1)))


@cache
def _any_token() -> Any:
    labelled = (f"{label}({token})" for label, token in providers.AFTER_A_LABEL.values())
    shapes = "|".join((*providers.REPORTED.values(), *providers.MASKED_ONLY))
    anywhere = "|".join(providers.REPORTED[kind] for kind in providers.UNMISTAKABLE)
    options = re2.Options()
    options.max_mem = 64 << 20  # With less, re2 falls back to a matcher that is a hundred times slower.
    return re2.compile("|".join((*labelled, f"{_START}({shapes})", f"({anywhere})")).encode(), options)


def _kind(token: str) -> str | None:
    return next((kind for kind, shape in providers.REPORTED.items() if re.fullmatch(shape, token)), None)


def _is_example(token: str) -> bool:
    return "xxxxxx" in token.lower() or any(part in token for part in providers.PUBLISHED)


def _is_within_data(data: bytes, start: int, end: int) -> bool:
    """Whether the match is a chance part of something longer, such as a picture in base64."""
    before, after = data[max(start - 40, 0) : start][::-1], data[end : end + 40]
    around = b"".join(run[0] for side in (before, after) if (run := _ENCODED.match(side))).decode()
    is_plain_base64 = not re.search(rb"[^A-Za-z0-9+/]", data[start:end])
    return after[:1].isalnum() or (is_plain_base64 and len(around) >= 20 and looks_random(around))


def _whole_key(data: bytes, start: int) -> bytes:
    """Keys of one type can share their whole first line."""
    body = data[start : start + 8_000].partition(b"-----")[0]
    return b"".join(piece[1] or b"" for piece in _KEY_PIECE.finditer(body))


def _key_material(data: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The base64 in a key block. Masking all of the block would let two markers hide the code between."""
    previous_end = start
    for piece in _KEY_PIECE.finditer(data, start, end):
        if not piece.lastindex:
            continue
        first, last = piece.span()
        is_tail = previous_end > start and _KEY_GLUE.fullmatch(data, last, end)
        follows = (last - first >= 16 or is_tail) and _KEY_GLUE.fullmatch(data, previous_end, first)
        if last - first >= 60 or follows:
            previous_end = last
            yield first, last
