"""Short digests of what a look showed, which ignore line numbers."""

import re
from collections.abc import Iterator, Sequence

from breakswhen.change.content import Lines
from breakswhen.evidence.listing import unnumbered
from breakswhen.store.cache import digest

READ_DIGEST = re.compile(r"(\^?)(\d+)(\$?):(\w+):(\w+)")
"""Whether a read began at the top, its length, whether it reached the end, its first line, all its lines."""


def joined(spans: list[range]) -> Iterator[range]:
    current, *later = sorted(spans, key=lambda span: span.start)
    for span in later:
        if span.start > current.stop:
            yield current
            current = span
        current = range(current.start, max(current.stop, span.stop))
    yield current


def rows_digest(rows: Sequence[str]) -> str:
    return _short(unnumbered("\n".join(rows)))


def _short(value: object, length: int = 16) -> str:
    return digest(value)[:length]


def read_digest(lines: Lines, span: range) -> str:
    top, end = "^" * (span[0] == 1), "$" * (span[-1] == len(lines))
    read = lines[span[0] - 1 : span[-1]]
    return f"{top}{len(read)}{end}:{_short(read[0], 4)}:{_short(read)}"


def is_among(lines: Lines, top: str, length: str, end: str, first: str, whole: str) -> bool:
    """Whether `lines` still hold the read with these parts of a `READ_DIGEST`."""
    last_start = len(lines) - int(length)
    starts = range(max(last_start, 0) if end else 0, (min(last_start, 0) if top else last_start) + 1)
    return any(
        _short(lines[at], 4) == first and _short(lines[at : at + int(length)]) == whole for at in starts
    )
