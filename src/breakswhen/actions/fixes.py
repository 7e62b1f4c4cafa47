"""Applying chosen fixes to the work tree: all of them, or none."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from breakswhen.actions.splices import Splice, by_file, fixed_file
from breakswhen.change import Git
from breakswhen.change.content import as_utf8
from breakswhen.change.git import on_disk, stays_inside
from breakswhen.errors import Error, UsageError
from breakswhen.findings import Finding
from breakswhen.store.clone import clone_folder, lock_clone

FORMAT = 1
_JOURNAL = "applied-fixes.json"
_MOST_REMEMBERED = 200
_SHA1_DIGITS = 40

Journal = dict[str, list[Splice]]
"""The splices that turned a reviewed file into a fixed one, by `_journal_key`. They let more fixes follow."""


@dataclass(frozen=True)
class AppliedFixes:
    """The fixes that were applied, or in a dry run would be."""

    findings: tuple[Finding, ...]
    files: tuple[str, ...]
    diff: str


def apply_fixes(findings: Sequence[Finding], git: Git, *, dry_run: bool = False) -> AppliedFixes:
    """Edit the files, each of which must be as it was reviewed, but for the fixes of earlier calls."""
    _require_fixes(findings, git)
    folder, groups = clone_folder(git), by_file(findings)
    with nullcontext() if dry_run else lock_clone(git):
        journal, contents, diffs = _read_journal(folder / _JOURNAL), {}, []
        for path, group in groups.items():
            data, done = _as_reviewed(path, group, git, journal)
            fixed = fixed_file(path, data, group, done)
            journal[_journal_key(group[0].fix_for, fixed.data)] = list(fixed.splices)
            contents[on_disk(git.directory, path)] = data, fixed.data
            diffs.append(fixed.diff)
        if not dry_run:
            _write_journal(folder / _JOURNAL, journal)
            _replace_all(contents)
    return AppliedFixes(tuple(findings), tuple(groups), "\n".join(diffs))


def _require_fixes(findings: Sequence[Finding], git: Git) -> None:
    if not git.has_work_tree:
        raise UsageError("there is no work tree here, so there is nothing to fix")
    for finding in findings:
        if finding.fix is None:
            why = f": {finding.fix_withheld}" if finding.fix_withheld else ""
            raise UsageError(f"#{finding.number} has no fix to apply{why}", remedy="mend it by hand")


def _as_reviewed(
    path: str, findings: Sequence[Finding], git: Git, journal: Journal
) -> tuple[bytes, list[Splice]]:
    """The file's content, and the splices by which that differs from what the fixes were written for."""
    file, (blob, *others) = on_disk(git.directory, path), {finding.fix_for for finding in findings}
    if stays_inside(path) and not others and file.is_file() and file.resolve() == file:
        data = file.read_bytes()
        if _is_stored_as(blob, path, data):
            return data, []
        if done := journal.get(_journal_key(blob, data)):
            return data, done
    numbers = ", ".join(f"#{finding.number}" for finding in findings)
    raise UsageError(
        f"{path} on disk is not what was reviewed, so the fix of {numbers} may no longer fit",
        remedy="review it again",
    )


def _is_stored_as(blob: str, path: str, data: bytes) -> bool:
    """Whether the file on disk is the reviewed one.

    git may store a file with LF for CRLF, and in UTF-8 where it has a `working-tree-encoding`.
    """
    forms = [data]
    with suppress(UnicodeError):
        forms.append(as_utf8(path, data).removeprefix("\ufeff".encode()))
    forms += [form.replace(b"\r\n", b"\n") for form in forms]
    algorithm = "sha1" if len(blob) == _SHA1_DIGITS else "sha256"
    return any(
        hashlib.new(algorithm, b"blob %d\0%s" % (len(form), form)).hexdigest() == blob for form in forms
    )


def _journal_key(reviewed_blob: str, fixed: bytes) -> str:
    return f"{reviewed_blob} {hashlib.sha256(fixed).hexdigest()}"


def _read_journal(file: Path) -> Journal:
    """The fixes applied since the last review, or none if that record cannot be read."""
    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        stored = json.loads(file.read_bytes())
        if stored["format"] == FORMAT:
            return {
                key: [Splice(int(start), tuple(old), tuple(new)) for start, old, new in splices]
                for key, splices in stored["splices"].items()
            }
    return {}


def _write_journal(file: Path, journal: Journal) -> None:
    latest = {key: list(map(astuple, journal[key])) for key in list(journal)[-_MOST_REMEMBERED:]}
    file.write_text(json.dumps({"format": FORMAT, "splices": latest}), encoding="utf-8")


def _replace_all(contents: Mapping[Path, tuple[bytes, bytes]]) -> None:
    """Each file goes from its first content to its second. None is replaced until all drafts are written."""
    try:
        with ExitStack() as stack:
            drafts = {}
            for file, (_, fixed) in contents.items():
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix=".", dir=file.parent))
                drafts[file] = draft = Path(folder, file.name)
                draft.write_bytes(fixed)
                shutil.copymode(file, draft)
            for file, (expected, _) in contents.items():
                if file.read_bytes() != expected:
                    raise UsageError(f"{file} was saved while it was being fixed", remedy="review it again")
            for file, draft in drafts.items():
                draft.replace(file)
    except OSError as error:
        raise Error(f"cannot write the fixes: {error}") from error
