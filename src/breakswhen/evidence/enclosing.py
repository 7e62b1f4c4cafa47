"""The diff with the functions around its hunks, which a model would otherwise spend a round asking for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from breakswhen.change import Change, Hunk
from breakswhen.evidence.languages import is_supporting
from breakswhen.evidence.listing import Excerpt, Listing, Parts, around, render, row_size
from breakswhen.evidence.source import Source

_MOST_BYTES = 10_000
_LONGEST_FUNCTION = 90
_LONGEST_BLOCK = 30
_WINDOW = 12


@dataclass(frozen=True)
class _Addition:
    """Lines that are shown together or not at all. Those of a lower `rank` get the room first."""

    rank: int
    source: Source
    lines: Sequence[int]


def with_functions(change: Change, parts: Parts) -> Listing:
    """The hunks of `parts`, with as much of the code that encloses them as fits a fixed budget."""
    hunks = {Source(file.path, file.new): its for file, its in parts.items()}
    shown = {source: around(its, source) for source, its in hunks.items()}
    additions = dict.fromkeys(
        addition
        for source, its in hunks.items()
        if source.lines and not is_supporting(source.path)
        for hunk in its
        for addition in _additions(source, hunk)
    )
    room = _MOST_BYTES
    for addition in sorted(additions, key=lambda addition: (addition.rank, len(addition.lines))):
        source = addition.source
        new = set(addition.lines) - shown[source]
        if (cost := sum(row_size(source[line]) for line in new)) <= room:
            shown[source] |= new
            room -= cost
    return render(parts, [Excerpt(source, lines) for source, lines in shown.items()], change.excerpts)


def _additions(source: Source, hunk: Hunk) -> Iterator[_Addition]:
    """For each end of a hunk: its headings, then its whole function if that is short, or else a window."""
    # Removed lines belong with the line above them: the one below may start the next function.
    for line in sorted({hunk.new.start, hunk.new[-1]}) if hunk.new else (max(hunk.new.start - 1, 1),):
        yield _Addition(0, source, tuple(source.headings(line)))
        is_first = source.declared(source[line]) and len(source.block(line, 3)) > 1
        first = line if is_first else source.owner(line)
        if first is None:
            yield _Addition(1, source, source.passage(line, _LONGEST_BLOCK))
            continue
        whole = source.definition(first)
        if len(whole) <= _LONGEST_FUNCTION:
            yield _Addition(1, source, whole)
        yield _Addition(
            2, source, range(max(whole.start, line - _WINDOW), min(whole.stop, line + _WINDOW + 1))
        )
