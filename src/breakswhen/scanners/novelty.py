"""Telling the results that a change introduced from those that its base already had."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from breakswhen.scanners.results import Result


@dataclass(frozen=True)
class Side:
    """One version of a file, and a scanner's results for it."""

    results: Sequence[Result]
    lines: Sequence[bytes]
    """Unmasked, so that one secret is not taken for another."""
    edits: Sequence[range]
    """The lines of each hunk on this side."""

    def edit_of(self, result: Result) -> int | None:
        """The index of the hunk that holds the result's first line."""
        index = bisect_right(self.edits, result.line or 0, key=lambda edit: edit.start) - 1
        return index if index >= 0 and result.line in self.edits[index] else None

    def by_code(self, result: Result) -> Hashable:
        """A key for matching results that stays the same when a result's line only moves."""
        line = b"".join(self.lines[result.line - 1 : result.line]) if result.line else b""
        return _complaint(result), tuple(line.split())

    def by_edit(self, result: Result) -> Hashable:
        """A key for matching results across an edit.

        The same for a result whose line was edited, but not mended. An edited secret may be a new one.
        """
        edit = self.edit_of(result)
        return object() if edit is None or result.meaning.category == "secret" else (_complaint(result), edit)


def introduced(old: Side | None, new: Side) -> list[Result]:
    """Each old result accounts for one new one, so a second copy of an old mistake is still reported.

    Where the old side could not be scanned, only results on edited lines count.
    """
    if old is None:
        return [result for result in new.results if new.edit_of(result) is not None]
    before, after = (
        sorted(side.results, key=lambda each: side.edit_of(each) is not None) for side in (old, new)
    )
    gone = _subtract(before, old.by_code, Counter(map(new.by_code, after)))
    come = _subtract(after, new.by_code, Counter(map(old.by_code, before)))
    return _subtract(come, new.by_edit, Counter(map(old.by_edit, gone)))


def _subtract(
    results: list[Result], key: Callable[[Result], Hashable], others: Counter[Hashable]
) -> list[Result]:
    left = []
    for result in results:
        if others[identity := key(result)]:
            others[identity] -= 1
        else:
            left.append(result)
    return left


def _complaint(result: Result) -> tuple[str, str]:
    # A message may cite a line number, or the file's name and the folder that it was copied to.
    return result.rule, result.subject or re.sub(r"\b\d+\b|\S*/\S*", "", result.message)
