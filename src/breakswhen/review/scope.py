"""Which changed files are reviewed, and the rule that sets each of the others aside."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from breakswhen.change import Change, Entry, FileChange, Hunk
from breakswhen.change.content import (
    SAMPLE_BYTES,
    as_utf8,
    encoding_of,
    is_binary,
    is_notebook,
)
from breakswhen.change.diff import Blob, cut, fewest_changed_lines, text_hunks
from breakswhen.change.exclusions import (
    globs,
    has_generated_header,
    holds_credentials,
    is_lfs_pointer,
    kind_by_content,
    kind_by_name,
)
from breakswhen.change.git import on_disk
from breakswhen.change.policy import Policy
from breakswhen.change.snapshot import ENCRYPTED, MAX_FILE_BYTES, TOO_LARGE
from breakswhen.change.tree import REGULAR_MODES
from breakswhen.errors import Refusal, UsageError
from breakswhen.evidence.syntax import language_of
from breakswhen.findings import Coverage
from breakswhen.settings import Settings

CREDENTIAL_FILE = "credential file"
IGNORED = "ignored by the settings"
NOT_IN_PATHS = "not in --path"
NOT_SEARCHED = (IGNORED, NOT_IN_PATHS, "vendored", "binary", "submodule", "symbolic link")
"""The reasons for exclusion that also exempt a file from the search for secrets."""
MAX_TEXT_BYTES = 200_000_000

_FILES_IN_MEMORY = 1_000
_BYTES_IN_MEMORY = 2_000_000
_SPLIT = "split it into smaller changes, or add globs to `ignore`"
_OTHER_CODE = re.compile(r"(?i)(?:\.(?:sql|psm?1|bat|cmd|vbs?|reg)|requirements[^/]*\.txt)\Z")
_UNMARKED_UTF_16 = re.compile(rb"[^\x01-\x08\x0e-\x1a]*?(?:[\t-~]\0){8}[^\x01-\x08\x0e-\x1a]*+")

Contents = tuple[bytes, bytes]
"""A file before and after. A side that does not exist is empty."""


@dataclass(frozen=True)
class Scope:
    """The changed files, sorted into those that are reviewed and the rest.

    Every changed file is in `files` or in `coverage`.
    """

    files: tuple[FileChange, ...]
    coverage: tuple[Coverage, ...]
    notes: tuple[str, ...] = ()

    @cached_property
    def by_path(self) -> Mapping[str, FileChange]:
        return {file.path: file for file in self.files}


class _Exclusions:
    """What the settings, `.gitattributes` and the defaults say about some paths."""

    def __init__(self, paths: Iterable[str], policy: Policy, settings: Settings) -> None:
        self._marked = policy.marked_kinds(paths)
        self._ignored, self._chosen = globs(settings.ignore), globs(settings.paths)
        self._settings = settings

    def by_choice(self, *names: str) -> str | None:
        """Why the user's own settings exclude a file, if they do.

        A renamed file has two `names`, the new one last.
        """
        if self._settings.paths and not any(map(self._chosen.match_file, names)):
            return NOT_IN_PATHS
        return IGNORED if self._settings.ignore and self._ignored.match_file(names[-1]) else None

    def by_name(self, *names: str) -> str | None:
        """Why a file's name excludes it, if it does.

        Both `names` of a renamed file must agree, or a move could take code out of sight.
        """
        kinds = [self._marked.get(name, kind_by_name(name)) for name in names]
        return kinds[-1] if self._settings.ignore_defaults and all(kinds) else None

    def by_content(self, path: str, old: bytes | None, new: bytes) -> Coverage | None:
        if is_binary(new):
            return _binary(path, new)
        if is_lfs_pointer(new):
            return Coverage(path, "excluded", "Git LFS pointer")
        if (
            self._settings.ignore_defaults
            and path not in self._marked
            and (kind := kind_by_content(path, old, new))
        ):
            return Coverage(path, "excluded", kind)
        return None


def select(change: Change, settings: Settings) -> Scope:
    """Read the files that are worth reviewing. Raises `Refusal` for a change past the limits."""
    rules = _Exclusions(
        (side.path for entry in change.entries for side in entry.sides), change.policy, settings
    )
    _require_known_paths(change, settings.paths)
    aside = {each.file: _left_out(each, rules) for each in change.left_out}
    aside |= {each.file: each for each in _unread(change, rules) if each.file not in aside}
    texts: dict[Entry, Contents] = {}
    total = lines = 0
    for entry, content in contents(change, [_as_regular(e) for e in change.entries if e.path not in aside]):
        if isinstance(content, Coverage):
            aside[entry.path] = content
        elif verdict := _by_content(entry, *content, rules):
            aside[entry.path] = verdict
        else:
            texts[entry] = content
            _refuse_past_limits(len(texts), total := total + sum(map(len, content)), settings)
            lines += fewest_changed_lines(entry, *content)
            _refuse_past(lines, settings.max_lines, "lines", "max_lines")

    hunks = dict(zip(texts, text_hunks(change.git, texts), strict=True))
    _refuse_past(
        sum(hunk.size for each in hunks.values() for hunk in each), settings.max_lines, "lines", "max_lines"
    )
    for entry in [e for e in texts if is_notebook(e.path) and e.status == "modified" and not hunks[e]]:
        aside[entry.path] = Coverage(entry.path, "excluded", "only its outputs or metadata changed")
        del texts[entry]
    notes = [
        f"{entry.path} was reviewed: a header that the change itself adds cannot mark it as generated."
        for entry, (old, new) in texts.items()
        if settings.ignore_defaults
        and has_generated_header(entry.path, new)
        and not has_generated_header(entry.path, old)
    ]
    return Scope(tuple(_files(change, texts, hunks)), tuple(aside.values()), tuple(notes[:5]))


def refuse_early(policy: Policy, untracked: Sequence[str], settings: Settings) -> None:
    """Raise the `Refusal` that `select` would, before the time is spent to store many new files."""
    rules = _Exclusions(untracked, policy, settings)
    count = total = 0
    for path in untracked:
        file = on_disk(policy.base.git.directory, path)
        if holds_credentials(path) or rules.by_choice(path) or rules.by_name(path) or file.is_symlink():
            continue
        with suppress(OSError):
            if not rules.by_content(path, None, data := file.read_bytes()):
                _refuse_past_limits(count := count + 1, total := total + len(data), settings)


def _require_known_paths(change: Change, patterns: Sequence[str]) -> None:
    """Refuse a `paths` glob that matches no file.

    A mistyped glob would exclude every file, and so pass any gate.
    """
    for pattern in (pattern for pattern in patterns if not pattern.startswith("!")):
        changed = [side.path for entry in change.entries for side in entry.sides]
        known = (*changed, *(each.file for each in change.left_out), *change.head.entries)
        if not change.excerpts and not any(map(globs([pattern]).match_file, known)):
            raise UsageError(f"no file matches {pattern}", remedy="give `paths` globs as in .gitignore")


def _left_out(coverage: Coverage, rules: _Exclusions) -> Coverage:
    path, reason = coverage.file, coverage.reason or ""
    if chosen := rules.by_choice(path):
        return Coverage(path, "excluded", chosen)
    is_gap = reason.startswith((ENCRYPTED, "binary")) and _is_code(path)
    return replace(coverage, status="unreviewed") if is_gap else coverage


def _is_code(path: str) -> bool:
    return bool(language_of(path) or _OTHER_CODE.search(path))


def _unread(change: Change, rules: _Exclusions) -> Iterator[Coverage]:
    for entry in change.entries:
        names, modes = [side.path for side in entry.sides], {side.mode for side in entry.sides}
        sides = ((entry.old, change.base), (entry.new, change.head))
        if reason := rules.by_choice(*names):
            yield Coverage(entry.path, "excluded", reason)
        elif any(side and holds_credentials(side.path) and side.path not in tree for side, tree in sides):
            yield Coverage(entry.path, "excluded", CREDENTIAL_FILE)
        elif modes.isdisjoint(REGULAR_MODES):
            yield Coverage(entry.path, "excluded", "submodule" if "160000" in modes else "symbolic link")
        elif kind := rules.by_name(*names):
            yield Coverage(entry.path, "excluded", kind)


def _as_regular(entry: Entry) -> Entry:
    """The entry, with a side that is a link or a submodule taken as absent.

    A file that replaces a link or a submodule is all new, and one that gives way to either is deleted.
    """
    old, new = (side if side and side.mode in REGULAR_MODES else None for side in (entry.old, entry.new))
    return Entry(entry.path, old, new)


def contents(change: Change, entries: Sequence[Entry]) -> Iterator[tuple[Entry, Contents | Coverage]]:
    """Both sides of each entry, read in batches so that large binary files are never all in memory."""
    sizes = change.git.sizes([side.oid for entry in entries for side in entry.sides])
    batches: list[list[Entry]] = [[]]
    load = 0
    for entry in entries:
        if not all(side.oid in sizes for side in entry.sides):
            yield entry, Coverage(entry.path, "unreviewed", "its content is missing from this clone")
        elif (size := max(sizes[side.oid] for side in entry.sides)) > MAX_FILE_BYTES:
            start = change.git.start_of(entry.sides[-1].oid)
            yield (
                entry,
                _binary(entry.path, start)
                if is_binary(start)
                else Coverage(entry.path, "unreviewed", TOO_LARGE),
            )
        else:
            if (load := load + size) > _BYTES_IN_MEMORY or len(batches[-1]) == _FILES_IN_MEMORY:
                batches.append([])
                load = size
            batches[-1].append(entry)
    for batch in batches:
        blobs = change.git.blobs([side.oid for entry in batch for side in entry.sides])
        for entry in batch:
            old, new = (blobs[side.oid] if side else b"" for side in (entry.old, entry.new))
            yield entry, (old, new)


def _by_content(entry: Entry, old: bytes, new: bytes, rules: _Exclusions) -> Coverage | None:
    if entry.new:
        return rules.by_content(entry.path, old if entry.old else None, new)
    verdict = rules.by_content(entry.path, old, old)
    return verdict and replace(verdict, status="excluded")


def _binary(path: str, data: bytes) -> Coverage:
    """The coverage of a binary file.

    Code or text that cannot be read is a gap in the review, as a picture is not.
    """
    if _UNMARKED_UTF_16.fullmatch(data[:SAMPLE_BYTES]):
        return Coverage(path, "unreviewed", "UTF-16 text with no byte order mark")
    if _is_code(path):
        return Coverage(path, "unreviewed", "source code that is binary")
    return Coverage(path, "excluded", "binary")


def _files(
    change: Change, texts: Mapping[Entry, Contents], hunks: Mapping[Entry, Iterable[Hunk]]
) -> Iterator[FileChange]:
    replaced = {each.path for each in change.entries if each.new and each.new.mode not in REGULAR_MODES}
    for entry, (old, new) in texts.items():
        before = change.base.lines_from(entry.old.path, old) if entry.old else ()
        after = change.head.lines_from(entry.path, new, like=before) if entry.new else ()
        remarks = ["a link or a submodule takes its place"] if entry.path in replaced else []
        if entry.old and entry.new:
            remarks += _remarks(entry.old, old, entry.new, new)
        if is_notebook(entry.path):
            remarks.append("a notebook, shown as its cells without their outputs")
        yield FileChange(entry, before, after, cut(hunks[entry], before, after), tuple(remarks))


def _remarks(before: Blob, old: bytes, after: Blob, new: bytes) -> Iterator[str]:
    if before.mode != after.mode:
        yield "now executable" if after.mode == "100755" else "no longer executable"
    if encoding_of(before.path, old) != (encoding := encoding_of(after.path, new)):
        yield f"now saved as {encoding}"
    if (
        old
        and new
        and (b"\r\n" in as_utf8(before.path, old)) != (crlf := b"\r\n" in as_utf8(after.path, new))
    ):
        yield "lines now end in CRLF" if crlf else "lines now end in LF"


def _refuse_past_limits(files: int, size: int, settings: Settings) -> None:
    _refuse_past(files, settings.max_files, "files", "max_files")
    _refuse_past(size, MAX_TEXT_BYTES, "bytes of text")


def _refuse_past(amount: int, limit: int, what: str, setting: str | None = None) -> None:
    if amount > limit:
        remedy = f"{_SPLIT}; the host's `{setting}` sets this limit" if setting else _SPLIT
        raise Refusal(f"the change is too large: more than {limit:,} {what} after exclusions", remedy=remedy)
