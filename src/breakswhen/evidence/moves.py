"""Removed lines that the same listing adds again elsewhere, and so need not be spelled out twice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from breakswhen.change import FileChange, Hunk
from breakswhen.change.content import Lines

_SHORTEST = 8


@dataclass(frozen=True)
class Move:
    """Where some removed lines now stand, character for character."""

    path: str
    lines: range


class Moves:
    """The added lines of one listing, indexed so that removed lines can be found among them."""

    def __init__(self, parts: Mapping[FileChange, Sequence[Hunk]]) -> None:
        self._starts = {
            tuple(file.new[number - 1 : number - 1 + _SHORTEST]): (file, range(number, hunk.new.stop))
            for file, hunks in parts.items()
            for hunk in hunks
            for number in reversed(range(hunk.new.start, hunk.new.stop - _SHORTEST + 1))
        }

    def shorten(self, removed: Lines) -> Iterator[str | Move]:
        """`removed`, with a `Move` for the inside of each moved run. Its ends stay, to show what left."""
        at = 0
        while at < len(removed):
            yield removed[at]
            if not (found := self._starts.get(tuple(removed[at : at + _SHORTEST]))):
                at += 1
                continue
            file, target = found
            length = _SHORTEST
            while (
                length < min(len(target), len(removed) - at)
                and file.new[target[length] - 1] == removed[at + length]
            ):
                length += 1
            yield Move(file.path, target[1 : length - 1])
            yield removed[at + length - 1]
            at += length
