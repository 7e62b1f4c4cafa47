"""Putting several fixes into one file's content, which keeps its encoding and line endings."""

import difflib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass

from breakswhen.change.content import as_utf8, in_encoding_of
from breakswhen.errors import UsageError
from breakswhen.findings import Edit, Finding

_BOM = "\ufeff"
_ONE_AT_A_TIME = "apply one of them, then review again"


@dataclass(frozen=True, order=True)
class Splice:
    """The lines `old`, at index `start` of the reviewed file, become `new`. Neither has line endings."""

    start: int
    old: tuple[str, ...]
    new: tuple[str, ...]

    @property
    def size(self) -> int:
        """The lines added and removed, as a diff counts them."""
        blocks = difflib.SequenceMatcher(None, self.old, self.new).get_matching_blocks()
        return len(self.old) + len(self.new) - 2 * sum(block.size for block in blocks)


@dataclass(frozen=True)
class FixedFile:
    """A file's new content, all the splices made since its review, and the diff of the latest ones."""

    data: bytes
    splices: tuple[Splice, ...]
    diff: str


def by_file(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.file, []).append(finding)
    return groups


def fixed_file(path: str, data: bytes, findings: Sequence[Finding], done: Sequence[Splice] = ()) -> FixedFile:
    """Apply the fixes of `findings` to `data`, which is the reviewed content with the splices `done`."""
    try:
        text = as_utf8(path, data).decode(errors="surrogateescape")
        bom, before = _BOM * text.startswith(_BOM), text.removeprefix(_BOM).split("\n")
        reviewed = _undone(_bare(before), done)
        splices = _combined(findings, reviewed, done)
        after = _spliced(before, splices, done)
        fixed = in_encoding_of(path, data, (bom + "\n".join(after)).encode(errors="surrogateescape"))
    except UnicodeError as error:
        raise UsageError(
            f"the fix cannot be written in the encoding of {path}", remedy="edit it by hand"
        ) from error
    if done or len(findings) > 1:
        _require_sound_together(path, reviewed, _bare(after))
    return FixedFile(fixed, splices, "\n".join(_diff(path, splices, done)))


def _bare(lines: Sequence[str]) -> list[str]:
    return [line.removesuffix("\r") for line in lines]


def _undone(lines: list[str], done: Sequence[Splice]) -> list[str]:
    for splice in sorted(done):
        lines[splice.start : splice.start + len(splice.new)] = splice.old
    return lines


def _combined(
    findings: Sequence[Finding], reviewed: Sequence[str], done: Sequence[Splice]
) -> tuple[Splice, ...]:
    """The splices of all the fixes, in the order of their lines. One that two fixes share is made once."""
    owners = dict.fromkeys(done, "a fix that was applied before")
    for finding in findings:
        first = finding.line or 1
        main = _splice(Edit(first, finding.end_line or first, finding.fix or ""), reviewed)
        if main in done:
            raise UsageError(f"the fix of #{finding.number} is already applied")
        others = [_trimmed(_splice(edit, reviewed)) for edit in finding.more_edits]
        for splice in (main, *(each for each in others if not _repeats_an_import(each, owners))):
            owners.setdefault(splice, f"the fix of #{finding.number}")
    splices = sorted(owners)
    for index, splice in enumerate(splices[1:]):
        if splice.start < splices[index].start + len(splices[index].old):
            raise UsageError(f"{owners[splices[index]]} and {owners[splice]} overlap", remedy=_ONE_AT_A_TIME)
    return tuple(splices)


def _splice(edit: Edit, lines: Sequence[str]) -> Splice:
    new = edit.text.split("\n") if edit.text else ()
    return Splice(edit.line - 1, tuple(lines[edit.line - 1 : edit.end_line]), tuple(new))


def _trimmed(splice: Splice) -> Splice:
    """The splice without the lines that it leaves as they are, so that two can touch one line."""
    head = len(os.path.commonprefix([splice.old, splice.new]))  # noqa: RUF071 - These are lines, not paths.
    old, new = splice.old[head:], splice.new[head:]
    tail = len(os.path.commonprefix([old[::-1], new[::-1]]))  # noqa: RUF071
    return Splice(splice.start + head, old[: len(old) - tail], new[: len(new) - tail])


def _repeats_an_import(splice: Splice, others: Iterable[Splice]) -> bool:
    if splice.old or not any(not other.old and other.new == splice.new for other in others):
        return False
    from breakswhen.review.checks.names import IMPORT

    return bool(splice.new) and not splice.new[0][:1].isspace() and bool(IMPORT.match(splice.new[0]))


def _spliced(before: Sequence[str], splices: Sequence[Splice], done: Sequence[Splice]) -> list[str]:
    """Apply splices to the lines of a file.

    `before` and the result are a text split at LF, so a line may end in CR.
    """
    lines, shift = list(before), 0
    for splice in splices:
        if splice not in done:
            start = splice.start + shift
            # A last line that has no ending cannot tell which kind the file uses.
            ending = "\r" if lines[min(start, len(lines) - 2)].endswith("\r") else ""
            if start == len(lines):
                lines[-1] += ending
            lines[start : start + len(splice.old)] = [line + ending for line in splice.new]
        shift += len(splice.new) - len(splice.old)
    if lines and not before[-1].endswith("\r"):
        lines[-1] = lines[-1].removesuffix("\r")
    return lines


def _require_sound_together(path: str, reviewed: Sequence[str], fixed: Sequence[str]) -> None:
    """Refuse fixes that break the file in combination.

    Each fix was checked alone. Two can leave a block empty, or one drop an import that the other needs.
    """
    from breakswhen.evidence.syntax import syntax_errors
    from breakswhen.review.checks.names import IMPORT, missing_names

    old, new = (
        [line.encode(errors="surrogateescape").decode(errors="replace") for line in lines]
        for lines in (reviewed, fixed)
    )
    if len(syntax_errors(path, new) or ()) > len(syntax_errors(path, old) or ()):
        raise UsageError(f"together they would break the syntax of {path}", remedy=_ONE_AT_A_TIME)
    imports = "\n".join(IMPORT.findall("\n".join(old)))
    if lost := [name for name in missing_names(path, old, new) if name in imports]:
        raise UsageError(f"together they would leave {path} without `{lost[0]}`", remedy=_ONE_AT_A_TIME)


def _diff(path: str, splices: Sequence[Splice], done: Sequence[Splice]) -> Iterator[str]:
    """The fixes as a unified diff.

    With no lines of context, since those may hold a secret. A fix that touches one is never offered.
    """
    yield from (f"--- a/{path}", f"+++ b/{path}")
    old_shift = new_shift = 0
    for splice in splices:
        growth = len(splice.new) - len(splice.old)
        if splice in done:
            old_shift += growth
        else:
            start, old, new = astuple(_trimmed(splice))
            first_old, first_new = start + old_shift + bool(old), start + new_shift + bool(new)
            yield f"@@ -{first_old},{len(old)} +{first_new},{len(new)} @@"
            yield from (f"-{line}" for line in old)
            yield from (f"+{line}" for line in new)
        new_shift += growth
