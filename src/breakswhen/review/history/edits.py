"""Which changed lines are new since the last round. This guides the model's eye, and never skips a review."""

import base64
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from breakswhen.change import FileChange

_WIDTH = 4


@dataclass(frozen=True)
class EditedLine:
    """A line that the change adds or removes."""

    number: int
    """In the new file. For a removed line, the line that now stands in its place."""
    text: str
    is_added: bool


Edits = Mapping[str, Sequence[EditedLine]]
"""For each file that differs from the last round, its new edits. One that only lost edits has none."""


def line_digests(files: Iterable[FileChange]) -> dict[str, str]:
    """The value of `History.lines` for these files."""
    return {file.path: "".join(digest for digest, _ in _digested(file)) for file in files}


def edits_since(earlier: Mapping[str, str], files: Iterable[FileChange]) -> Edits:
    """The changed lines that differ from those of the last round. Empty in a first round."""
    edits = {}
    for file in files if earlier else ():
        before, now = earlier.get(file.path, ""), list(_digested(file))
        if before != "".join(digest for digest, _ in now):
            known = {before[start : start + _WIDTH] for start in range(0, len(before), _WIDTH)}
            edits[file.path] = [line for digest, line in now if digest not in known]
    return edits


def _digested(file: FileChange) -> Iterator[tuple[str, EditedLine]]:
    """Each changed line of the file, with a short digest.

    Each digest covers the line above too, so that deleting a line shows in the one that follows it.
    """
    for hunk in file.hunks:
        lines = [EditedLine(hunk.new.start, text, False) for text in file.removed(hunk)]
        lines += [EditedLine(number, file.new[number - 1], True) for number in hunk.new]
        above = ""
        for line in lines:
            checksum = zlib.crc32(f"{above}\n{line.is_added}{line.text}".encode(errors="replace"))
            yield base64.b64encode(checksum.to_bytes(4)).decode()[:_WIDTH], line
            above = line.text
