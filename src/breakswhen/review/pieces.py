"""Cutting long hunks into pieces, so that a huge file can be split and an edit re-sends little of it."""

import zlib
from collections.abc import Iterable, Iterator

from breakswhen.change import Hunk
from breakswhen.change.tree import Lines

_LONGEST = 8_000
_SHORTEST = 800
_ONE_LINE_IN = 32


def cut(hunks: Iterable[Hunk], old: Lines, new: Lines) -> tuple[Hunk, ...]:
    pieces: list[Hunk] = []
    for hunk in hunks:
        if _length(hunk.old, old) + _length(hunk.new, new) <= _LONGEST:
            pieces.append(hunk)
        else:
            pieces += (Hunk(run, range(hunk.new.start, hunk.new.start)) for run in _runs(hunk.old, old))
            pieces += (Hunk(range(hunk.old.stop, hunk.old.stop), run) for run in _runs(hunk.new, new))
    return tuple(pieces)


def _length(numbers: range, lines: Lines) -> int:
    return sum(map(len, lines[numbers.start - 1 : numbers.stop - 1])) + len(numbers)


def _runs(numbers: range, lines: Lines) -> Iterator[range]:
    """The content picks the cuts, so inserting a line moves none of the later ones."""
    start, length = numbers.start, 0
    for number in numbers:
        line = lines[number - 1]
        length += len(line) + 1
        chosen = length >= _SHORTEST and zlib.crc32(line.encode()) % _ONE_LINE_IN == 1
        if chosen or length >= _LONGEST or number == numbers[-1]:
            yield range(start, number + 1)
            start, length = number + 1, 0
