"""Where in a pull request's diff a comment about a finding can stand."""

from collections.abc import Iterable

from breakswhen.change import Hunk
from breakswhen.findings import Finding
from breakswhen.forges.values import Anchor, DiffOfFile

_CONTEXT = 3
"""The unchanged lines that a forge shows around a hunk."""


def in_diff(finding: Finding, diff: DiffOfFile, *, ranges: bool) -> Anchor | None:
    """The finding's lines, if the forge shows them all and takes `ranges`, else the first that it shows."""
    if finding.old_line:
        is_removed = any(finding.old_line in hunk.old for hunk in diff.hunks)
        return Anchor(diff.path, diff.old_path, None, finding.old_line) if is_removed else None
    if not (first := finding.line):
        return None
    last = finding.end_line or first
    for shown in _shown(diff.hunks):
        if ranges and first < last and first in shown and last in shown:
            return Anchor(diff.path, diff.old_path, last, _old_number(last, diff.hunks), start_line=first)
        if overlap := range(max(first, shown.start), min(last + 1, shown.stop)):
            return Anchor(diff.path, diff.old_path, overlap.start, _old_number(overlap.start, diff.hunks))
    return None


def _shown(hunks: Iterable[Hunk]) -> list[range]:
    """The new lines of each hunk of the forge's diff, which joins hunks whose contexts touch."""
    ranges: list[range] = []
    for hunk in hunks:
        start = hunk.new.start - _CONTEXT
        if ranges and start <= ranges[-1].stop:
            start = ranges.pop().start
        ranges.append(range(start, hunk.new.stop + _CONTEXT))
    return ranges


def _old_number(line: int, hunks: tuple[Hunk, ...]) -> int | None:
    if any(line in hunk.new for hunk in hunks):
        return None
    return line - sum(len(hunk.new) - len(hunk.old) for hunk in hunks if hunk.new.stop <= line)
