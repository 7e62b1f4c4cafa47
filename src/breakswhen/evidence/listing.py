"""How code is written out for a model."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from breakswhen.change import FileChange, Hunk

FORMAT = """\
In the code listing, `=== PATH (status)` starts a file, `12+text` is added line 12, `-text` a removed line, \
and `12 text` a line shown for context. A jump in the numbers means that lines are left out, not missing."""

# What a reader might take for a line break, and what reorders or hides the text around it.
_UNSEEN = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Listing:
    """Code as a model sees it, and which lines of each new file that includes."""

    text: str
    shown: Mapping[str, frozenset[int]]


def visible(text: str) -> str:
    return _UNSEEN.sub(lambda match: ascii(match[0])[1:-1], text)


def header(path: str, *notes: str) -> str:
    return visible(f"=== {path} ({'; '.join(notes)})").replace("\t", "\\t")


def rows(file: FileChange, hunks: Sequence[Hunk], context: Collection[int]) -> Iterator[str]:
    removed: dict[int, list[str]] = {}
    for hunk in hunks:
        removed.setdefault(hunk.new.start, []).extend(file.removed(hunk))
    added = {number for hunk in hunks for number in hunk.new}
    for number in sorted({*removed, *added, *context}):
        yield from (f"-{visible(line)}" for line in removed.get(number, ()))
        if number in added or number in context:
            yield f"{number}{'+' if number in added else ' '}{visible(file.new[number - 1])}"
