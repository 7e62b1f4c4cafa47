"""Dividing a change into units, each of which fits one request."""

from collections.abc import Iterator, Mapping, Sequence

from breakswhen.budget import CHARACTERS_PER_TOKEN
from breakswhen.change import FileChange, Hunk
from breakswhen.evidence import Evidence

Parts = Mapping[FileChange, Sequence[Hunk]]
"""Files, each with some of its hunks."""

UNIT_TOKENS = 36_000
"""The most diff in one request, however large the window: a model's attention thins before it is full."""

_Item = tuple[FileChange, Hunk | None]
_NO_HUNKS: Sequence[Hunk | None] = (None,)
_GUTTER = 7
_CONTEXT = 200


def split(parts: Parts, evidence: Evidence, tokens: int) -> list[Parts]:
    """Units of at most `tokens` of diff, related files together. A file that fits a unit stays whole."""
    if size(parts) <= tokens:
        return [parts] if parts else []
    units: list[list[_Item]] = [[]]
    load = 0
    for file in _related_together(list(parts), evidence):
        whole = size({file: parts[file]})
        for index, item in enumerate(_items({file: parts[file]})):
            needed = whole if index == 0 and whole <= tokens else _size(item)
            if units[-1] and load + needed > tokens:
                units.append([])
                load = 0
            units[-1].append(item)
            load += _size(item)
    return [_gathered(items) for items in units]


def halves(parts: Parts) -> list[Parts]:
    """Two smaller units, or the same one if it is a single hunk."""
    items = _items(parts)
    middle = len(items) // 2
    return [_gathered(half) for half in (items[:middle], items[middle:]) if half]


def size(parts: Parts) -> int:
    """About how many tokens the diff alone takes."""
    return sum(map(_size, _items(parts)))


def _size(item: _Item) -> int:
    file, hunk = item
    lines = (*file.removed(hunk), *file.added(hunk)) if hunk else ()
    return (sum(map(len, lines)) + _GUTTER * len(lines) + _CONTEXT) // CHARACTERS_PER_TOKEN


def _items(parts: Parts) -> list[_Item]:
    return [(file, hunk) for file, hunks in parts.items() for hunk in (hunks or _NO_HUNKS)]


def _gathered(items: Sequence[_Item]) -> Parts:
    parts: dict[FileChange, list[Hunk]] = {}
    for file, hunk in items:
        parts.setdefault(file, []).extend([hunk] if hunk else [])
    return parts


def _related_together(files: Sequence[FileChange], evidence: Evidence) -> Iterator[FileChange]:
    waiting = {file.path: file for file in files}
    for first in files:
        group = [first] if waiting.pop(first.path, None) else []
        for file in group:  # The list grows as it is walked.
            group += [waiting.pop(path) for path in sorted(evidence.related(file)) if path in waiting]
        yield from group
