"""What a commit did to the code that ships, and where those lines lay in an earlier commit."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from breakswhen.change import FileChange, Git, Hunk
from breakswhen.change.diff import Blob, Entry, changed_entries, hunks_of
from breakswhen.change.exclusions import kind_by_name
from breakswhen.evaluate.cases import Site
from breakswhen.evidence.languages import is_supporting
from breakswhen.evidence.syntax import language_of

_SELDOM_SHIPPED = re.compile(
    r"(?:^|/)(?:tests?[-_][\w-]+|[\w-]+[-_]tests?|testsuite|guides|bench\w*|playground)/"
    r"|(?:^|/)test[^/]*$|[._]tests\.\w+$"
)
_RUST_TESTS = re.compile(r"^#\[cfg\((?:all\()?test\b.*\n(?:pub\S* )?mod \w+ \{", re.MULTILINE)
_COMMENT = r"$|//|/\*|\*(?: |/|$)|#(?: |$)"
_IMPORT = r"import |from \S+ import |use \S+::|require |#\s*include"
_ONLY_COMMENT = re.compile(rf"\s*(?:{_COMMENT})")
_COMMENT_OR_IMPORT = re.compile(rf"\s*(?:{_COMMENT}|{_IMPORT})")


def shipped_edits(git: Git, entries: Sequence[Entry]) -> list[FileChange]:
    """The changed source files, less tests and examples. Their lines are not masked, so never show them."""
    if not (source := [entry for entry in entries if _is_shipped(entry.path)]):
        return []
    hunks = hunks_of(git, source)
    blobs = git.blobs([side.oid for entry in source for side in entry.sides])

    def lines(side: Blob | None) -> list[str]:
        return blobs[side.oid].decode(errors="replace").removesuffix("\n").split("\n") if side else []

    files = map(FileChange, source, (lines(e.old) for e in source), (lines(e.new) for e in source), hunks)
    return [file for file in map(_without_inline_tests, files) if file.hunks]


def substance(files: Sequence[FileChange]) -> list[FileChange]:
    """The hunks that change code, and not only comments or (unless that is all there is) imports."""
    return _without(files, _COMMENT_OR_IMPORT) or _without(files, _ONLY_COMMENT)


def undoes(fix: Sequence[FileChange], change: Sequence[FileChange]) -> bool:
    """Whether a fix merely reverts the change.

    A revert touches every line of the change, so it does not tell where the bug was.
    """
    return _tally(fix) == _tally(change)[::-1]


def touched(file: FileChange, hunk: Hunk) -> range:
    """The old lines of a hunk. An insertion stands for its two neighbours."""
    return hunk.old or range(max(hunk.old.start - 1, 1), min(hunk.old.start, len(file.old)) + 1)


def sites_at(git: Git, earlier: str, before_fix: str, fix: Sequence[FileChange]) -> Iterator[Site]:
    """The lines that `fix` touched, numbered as in `earlier`. Those edited in between are left out."""
    since = {entry.path: entry for entry in changed_entries(git, earlier, before_fix)}
    for file in fix:
        if not (old := file.entry.old):
            continue
        entry = since.get(old.path, Entry(old.path, old, old))
        if not entry.old:
            continue
        (drift,) = hunks_of(git, [entry])
        for lines in filter(None, (touched(file, hunk) for hunk in file.hunks)):
            if not any(hunk.new.start < lines.stop and lines.start < hunk.new.stop for hunk in drift):
                shift = sum(len(hunk.old) - len(hunk.new) for hunk in drift if hunk.new.stop <= lines.start)
                yield Site(path=entry.old.path, start=lines[0] + shift, end=lines[-1] + shift)


def _is_shipped(path: str) -> bool:
    is_aside = kind_by_name(path) or is_supporting(path) or _SELDOM_SHIPPED.search(path)
    return bool(language_of(path)) and not is_aside


def _without_inline_tests(file: FileChange) -> FileChange:
    text = "\n".join(file.new)
    if not (tests := _RUST_TESTS.search(text)):
        return file
    last_line = text.count("\n", 0, tests.start())
    return replace(file, hunks=tuple(hunk for hunk in file.hunks if hunk.new.start < last_line))


def _without(files: Sequence[FileChange], noise: re.Pattern[str]) -> list[FileChange]:
    def matters(file: FileChange, hunk: Hunk) -> bool:
        return not all(map(noise.match, [*file.removed(hunk), *file.added(hunk)]))

    kept = (replace(file, hunks=tuple(h for h in file.hunks if matters(file, h))) for file in files)
    return [file for file in kept if file.hunks]


def _tally(files: Sequence[FileChange]) -> tuple[Counter[str], Counter[str]]:
    removed = Counter(line for file in files for hunk in file.hunks for line in file.removed(hunk))
    return removed, Counter(line for file in files for hunk in file.hunks for line in file.added(hunk))
