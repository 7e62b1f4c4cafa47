"""Which files and which lines differ between two trees."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from breakswhen.change.git import Git, decode_path, records
from breakswhen.change.tree import Lines

_RANGES = re.compile(
    rb"^diff --git a/(\d+) |^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@",
    re.MULTILINE,
)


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
    old: Lines
    new: Lines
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
    """Names come from NUL-separated output, because git quotes them ambiguously in a patch."""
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
    """The hunks of each entry, by one diff.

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
