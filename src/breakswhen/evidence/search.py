"""Searching a tree with a regular expression, so that no answer depends on a masked value."""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import product
from typing import Any

import re2

from breakswhen.change import Tree
from breakswhen.change.exclusions import kind_by_name
from breakswhen.evidence.languages import is_supporting
from breakswhen.evidence.listing import visible
from breakswhen.evidence.plain_text import PlainText
from breakswhen.evidence.source import Source
from breakswhen.secrets import MASK

_MOST_COUNTED = 200
_MOST_SHOWN = 30
_FEWEST_SHOWN_OF_A_FILE = 3
_MOST_NAMED = 12
_WIDTH = 160
_FILES_AT_ONCE = 20

_SINGLE_LINE_FLAG = re.compile(r"\(\?[a-zA-Z]*-[a-zA-Z]*m")

_Hits = dict[Source, list[int]]


class PatternError(Exception):
    """RE2 refuses a pattern."""


class Searcher:
    """Masking a whole tree would take seconds, so its plain text says which files are worth masking."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._text = PlainText(tree)

    def search(self, pattern: str, paths: Set[str]) -> list[str]:
        """The rows that show the matching lines of `paths`, with shipped code first."""
        regex = _compiled(pattern)
        candidates = sorted(self._text.matching(regex, paths) & paths, key=_rank)
        rows = list(_rows(self._hits(regex, candidates), regex))
        if skipped := len(paths - self._text.loaded):
            rows.append(f"... {skipped} files were not searched: too large, or missing from this clone")
        return rows

    def _hits(self, regex: Any, candidates: list[str]) -> _Hits:
        """Even the number of `candidates` tells of unmasked text, so only confirmed hits are counted."""
        hits: _Hits = {}
        room = _MOST_COUNTED
        for start in range(0, len(candidates), _FILES_AT_ONCE):
            for path, lines in self._tree.read(candidates[start : start + _FILES_AT_ONCE]).items():
                if found := list(_matching_lines(regex, lines, room)):
                    hits[Source(path, lines)] = found
                    if not (room := room - len(found)):
                        return hits
        return hits


def _rank(path: str) -> tuple[bool, bool, str]:
    return bool(kind_by_name(path)), is_supporting(path), path


def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = options.never_nl = True
    # Many files are searched as one text, so an anchor must mean the end of a line.
    if _SINGLE_LINE_FLAG.search(pattern):
        raise PatternError("the flag `m` cannot be turned off")
    by_line = re.sub(r"\\.", lambda match: {r"\A": "^", r"\z": "$"}.get(match[0], match[0]), pattern)
    try:
        return re2.compile(f"(?m){by_line}".encode(errors="replace"), options)
    except re2.error as error:
        raise PatternError(error.args[0].decode(errors="replace")) from error


def _matching_lines(regex: Any, lines: Sequence[str], most: int) -> Iterator[int]:
    text, position, number = "\n".join([*lines, ""]).encode(errors="replace"), 0, 0
    while most and (match := regex.search(text, position)) and match.start() < len(text):
        end = text.index(b"\n", match.start()) + 1
        number, position = number + text.count(b"\n", position, end), end
        if _matches_between_masks(regex, lines[number - 1]):
            most -= 1
            yield number


def _matches_between_masks(regex: Any, line: str) -> bool:
    """Whether `line` matches whatever its masks hide. Else `MASK|guess` would show if the guess is right."""
    pieces = line.encode(errors="replace").split(MASK.encode())
    unknown = (b"a", b"-")  # A word boundary tells these two apart, and nothing else sees past a piece.
    for index, piece in enumerate(pieces):
        edges = product(unknown if index else (b"",), unknown if index < len(pieces) - 1 else (b"",))
        if all(regex.search(left + piece + right, len(left), len(left + piece)) for left, right in edges):
            return True
    return False


def _rows(hits: _Hits, regex: Any) -> Iterator[str]:
    """Each file shows a few hits before any shows many."""
    total = sum(map(len, hits.values()))
    shares = range(_MOST_SHOWN, _FEWEST_SHOWN_OF_A_FILE, -1)
    fitting = (n for n in shares if sum(min(len(lines), n) for lines in hits.values()) <= _MOST_SHOWN)
    share, room, unshown = next(fitting, _FEWEST_SHOWN_OF_A_FILE), _MOST_SHOWN, []
    for source, lines in hits.items():
        if shown := lines[: min(share, room)]:
            room -= len(shown)
            more = f" ({len(lines) - len(shown)} more)" if shown != lines else ""
            yield visible(f"in {source.path}{more}:")
            yield from _file_rows(source, shown, regex)
        else:
            unshown.append(f"{source.path} ({len(lines)})")
    if not total:
        yield "No match."
    elif rest := total - _MOST_SHOWN + room:
        count = f"{rest} or more" if total == _MOST_COUNTED else rest
        names = f", also in {', '.join(unshown[:_MOST_NAMED])}" if unshown else ""
        yield visible(f"... {count} matches are not shown{names}. Narrow the pattern or the path.")


def _file_rows(source: Source, numbers: list[int], regex: Any) -> Iterator[str]:
    previous = None
    for number in numbers:
        owner = source.owner(number)
        is_news = owner != previous and owner not in numbers
        name = f"  [in {source.declared(source[owner])}]" if owner and is_news else ""
        previous = owner
        yield f"{number} {visible(_near_match(source[number], regex))}{name}"


def _near_match(line: str, regex: Any) -> str:
    if len(text := line.strip()) <= _WIDTH:
        return text
    data = line.encode(errors="replace")
    start = max(match.start() - _WIDTH // 3, 0) if (match := regex.search(data)) else 0
    return f"{data[start : start + _WIDTH].decode(errors='ignore').strip()} [line cut]"
