"""Which files and which lines differ between two trees."""

import io
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import Literal

from breakswhen.change.content import Lines, as_utf8, is_notebook, notebook_lines
from breakswhen.change.git import Git, decode_path, records
from breakswhen.processes import scratch_folder

_RANGES = re.compile(
    rb"^diff --git a/(\d+) |^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@",
    re.MULTILINE,
)
_SLOW_TO_DIFF = 50_000
_LONGEST_HUNK = 8_000
_SHORTEST_PIECE = 800
_CUT_ONE_LINE_IN = 32


@dataclass(frozen=True)
class Blob:
    """One side of a changed file."""

    path: str
    mode: str
    oid: str


@dataclass(frozen=True)
class Entry:
    """A changed file before its content is read. An added file has no `old`, a deleted one no `new`."""

    path: str
    old: Blob | None
    new: Blob | None

    @property
    def sides(self) -> list[Blob]:
        return [side for side in (self.old, self.new) if side]

    @property
    def status(self) -> Literal["added", "deleted", "renamed", "modified"]:
        if not self.old or not self.new:
            return "added" if self.new else "deleted"
        return "modified" if self.old.path == self.new.path else "renamed"


@dataclass(frozen=True)
class Hunk:
    """Lines `old` became lines `new`, numbered from 1 and without context.

    An empty range starts at the line that follows the gap.
    """

    old: range
    new: range

    @property
    def size(self) -> int:
        return len(self.old) + len(self.new)


@dataclass(frozen=True, eq=False)
class FileChange:
    """A changed text file, with the masked lines of both sides."""

    entry: Entry
    old: Lines = field(repr=False)
    new: Lines = field(repr=False)
    hunks: tuple[Hunk, ...]
    remarks: tuple[str, ...] = ()
    """What the lines do not show, such as a new mode or new line endings."""

    @property
    def path(self) -> str:
        return self.entry.path

    @property
    def size(self) -> int:
        return sum(hunk.size for hunk in self.hunks)

    def removed(self, hunk: Hunk) -> Lines:
        return self.old[hunk.old.start - 1 : hunk.old.stop - 1]

    def added(self, hunk: Hunk) -> Lines:
        return self.new[hunk.new.start - 1 : hunk.new.stop - 1]


def changed_entries(git: Git, base: str, head: str) -> tuple[Entry, ...]:
    """The files that differ between two trees.

    Names come from NUL-separated output, because git quotes them ambiguously in a patch.
    """
    if base == head:
        return ()
    command = ("diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none")
    renamed = git.attempt(*command, "--find-renames", "-l1000", base, head)
    # Finding renames reads blobs, which a partial clone may lack.
    fields = iter(records(git.run(*command, base, head) if renamed.returncode else renamed.stdout))
    entries = []
    for header in fields:
        old_mode, new_mode, old_oid, new_oid, status = header.decode().removeprefix(":").split()
        old_path = decode_path(next(fields))
        path = decode_path(next(fields)) if status.startswith("R") else old_path
        old = None if status == "A" else Blob(old_path, old_mode, old_oid)
        entries.append(Entry(path, old, None if status == "D" else Blob(path, new_mode, new_oid)))
    return tuple(entries)


def hunks_of(git: Git, entries: Sequence[Entry]) -> list[tuple[Hunk, ...]]:
    """The hunks of each entry as git stores it, by one diff.

    The blobs are put in two flat trees under their index as a name. So no file name has to be parsed,
    and excluded files are never read.
    """
    listings = (
        "".join(f"100644 blob {side.oid}\t{index}\n" for index, side in enumerate(sides) if side)
        for sides in ([entry.old for entry in entries], [entry.new for entry in entries])
    )
    trees = [git.text("mktree", stdin=listing.encode()) for listing in listings]
    patch = git.run(
        *("diff-tree", "-p", "-U0", "--text", "--no-renames", "--no-ext-diff", "--no-textconv"),
        *("--inter-hunk-context=0", "--indent-heuristic", "--src-prefix=a/", "--dst-prefix=b/", *trees),
    )
    hunks: list[list[Hunk]] = [[] for _ in entries]
    current: list[Hunk] = []
    for index, old_start, old_count, new_start, new_count in _RANGES.findall(patch):
        if index:
            current = hunks[int(index)]
        else:
            current.append(Hunk(_lines(old_start, old_count), _lines(new_start, new_count)))
    return [tuple(found) for found in hunks]


def _lines(start: bytes, count: bytes) -> range:
    length = int(count or 1)
    first = int(start) if length else int(start) + 1
    return range(first, first + length)


def text_hunks(git: Git, contents: Mapping[Entry, tuple[bytes, bytes]]) -> list[tuple[Hunk, ...]]:
    """The hunks of each entry as `masked_lines` shows it: decoded, and a notebook as its cells."""
    drafts: dict[Blob, bytes] = {}
    numbers: dict[Blob | None, list[int]] = {}
    sides = (
        pair for entry, data in contents.items() for pair in zip((entry.old, entry.new), data, strict=True)
    )
    for side, data in ((side, data) for side, data in sides if side):
        if (cells := notebook_lines(side.path, data)) is not None:
            drafts[side], numbers[side] = "\n".join([*cells.values(), ""]).encode(), list(cells)
        elif (text := as_utf8(side.path, data)) != data:
            drafts[side] = text
    oids = zip(drafts, write_blobs(git, drafts.values()), strict=True)
    decoded: dict[Blob | None, Blob] = {side: replace(side, oid=oid) for side, oid in oids}
    entries = [Entry(e.path, decoded.get(e.old, e.old), decoded.get(e.new, e.new)) for e in contents]
    return [
        tuple(
            piece
            for hunk in hunks
            for piece in _in_file(hunk, numbers.get(entry.old), numbers.get(entry.new))
        )
        for entry, hunks in zip(contents, hunks_of(git, entries) if entries else (), strict=True)
    ]


def fewest_changed_lines(entry: Entry, old: bytes, new: bytes) -> int:
    """A lower bound on the size of `text_hunks`, for a fraction of what a huge diff costs."""
    if any(is_notebook(side.path) for side in entry.sides):
        return 0
    old, new = as_utf8(entry.sides[0].path, old), as_utf8(entry.path, new)
    before, after = old.count(b"\n"), new.count(b"\n")
    if min(before, after) < _SLOW_TO_DIFF:
        return abs(after - before)
    # One added or removed line makes at most two new pairs of neighbours.
    pairs = set(map(hash, pairwise(io.BytesIO(new))))
    pairs.difference_update(map(hash, pairwise(io.BytesIO(old))))
    return max(abs(after - before), len(pairs) // 2)


def write_blobs(git: Git, contents: Iterable[bytes]) -> list[str]:
    """Store each of `contents`, by one git call, and return their ids."""
    if not (contents := list(contents)):
        return []
    with scratch_folder() as scratch:
        files = [scratch / str(index) for index in range(len(contents))]
        for file, data in zip(files, contents, strict=True):
            file.write_bytes(data)
        names = b"\n".join(map(bytes, files))
        return git.text("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names).split()


def _in_file(hunk: Hunk, old_numbers: list[int] | None, new_numbers: list[int] | None) -> list[Hunk]:
    """A hunk between the cells of two notebooks, on the lines that those cells have in their files."""
    old, new = _consecutive(hunk.old, old_numbers), _consecutive(hunk.new, new_numbers)
    return (
        [Hunk(old[0], new[0])] if len(old) == len(new) == 1 else _apart(old, new, old[-1].stop, new[0].start)
    )


def _consecutive(span: range, numbers: list[int] | None) -> list[range]:
    if not numbers:
        return [span]
    if not span:
        start = numbers[span.start - 2] + 1 if span.start > 1 else numbers[0]
        return [range(start, start)]
    runs = groupby(span, lambda position: numbers[position - 1] - position)
    return [
        range(run[0] + shift, run[-1] + shift + 1) for shift, run in ((shift, [*run]) for shift, run in runs)
    ]


def _apart(old: Iterable[range], new: Iterable[range], old_stop: int, new_start: int) -> list[Hunk]:
    """Removals and then additions, each as a hunk of its own."""
    removals = [Hunk(run, range(new_start, new_start)) for run in old if run]
    return removals + [Hunk(range(old_stop, old_stop), run) for run in new if run]


def cut(hunks: Iterable[Hunk], old: Lines, new: Lines) -> tuple[Hunk, ...]:
    """`hunks` with the long ones in pieces, so that a huge file can be spread over several requests."""
    pieces: list[Hunk] = []
    for hunk in hunks:
        if _length(hunk.old, old) + _length(hunk.new, new) <= _LONGEST_HUNK:
            pieces.append(hunk)
        else:
            pieces += _apart(_pieces(hunk.old, old), _pieces(hunk.new, new), hunk.old.stop, hunk.new.start)
    return tuple(pieces)


def _length(numbers: range, lines: Lines) -> int:
    return sum(map(len, lines[numbers.start - 1 : numbers.stop - 1])) + len(numbers)


def _pieces(numbers: range, lines: Lines) -> Iterator[range]:
    """The content picks the cuts, so inserting a line moves none of the later ones."""
    start, length = numbers.start, 0
    for number in numbers:
        line = lines[number - 1]
        length += len(line) + 1
        chosen = length >= _SHORTEST_PIECE and zlib.crc32(line.encode()) % _CUT_ONE_LINE_IN == 1
        if chosen or length >= _LONGEST_HUNK or number == numbers[-1]:
            yield range(start, number + 1)
            start, length = number + 1, 0
