"""Which changed files are reviewed, and the rule that sets each of the others aside."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from breakswhen.change import Change, Entry, FileChange
from breakswhen.change.diff import hunks_of
from breakswhen.change.exclusions import (
    globs,
    holds_credentials,
    is_binary,
    is_lfs_pointer,
    kind_by_content,
    kind_by_name,
)
from breakswhen.change.snapshot import MAX_FILE_BYTES, TOO_LARGE
from breakswhen.change.tree import REGULAR_MODES, masked_lines
from breakswhen.errors import Refusal
from breakswhen.evidence.syntax import language_of
from breakswhen.findings import Coverage
from breakswhen.review.pieces import cut
from breakswhen.settings import Settings

CREDENTIAL_FILE = "credential file"
MAX_TEXT_BYTES = 200_000_000
_SPLIT = "split it into smaller changes, or add globs to `ignore`"


@dataclass(frozen=True)
class Scope:
    """Every changed file is in `files` or in `coverage`."""

    files: tuple[FileChange, ...]
    coverage: tuple[Coverage, ...]
    notes: tuple[str, ...] = ()

    @cached_property
    def by_path(self) -> Mapping[str, FileChange]:
        return {file.path: file for file in self.files}


def select(change: Change, settings: Settings) -> Scope:
    """Read the files that are worth reviewing. Raises `Refusal` for a change past the limits."""
    marked = change.policy.marked_kinds(entry.path for entry in change.entries)
    aside = {each.file: each for each in (*_by_name(change, settings, marked), *change.left_out)}
    candidates = [_as_regular(entry) for entry in change.entries if entry.path not in aside]

    texts: dict[Entry, tuple[bytes, bytes]] = {}
    total = 0
    for entry, content in contents(change, candidates):
        by_default = settings.ignore_defaults and entry.path not in marked
        if isinstance(content, Coverage):
            aside[entry.path] = content
        elif verdict := _by_content(entry, *content, by_default=by_default):
            aside[entry.path] = verdict
        else:
            texts[entry] = content
            total += sum(map(len, content))
            _refuse_past(len(texts), settings.max_files, "files", "max_files")
            _refuse_past(total, MAX_TEXT_BYTES, "bytes of text")

    hunks = hunks_of(change.git, list(texts)) if texts else []
    _refuse_past(sum(hunk.size for each in hunks for hunk in each), settings.max_lines, "lines", "max_lines")
    files = []
    replaced = {each.path for each in change.entries if each.new and each.new.mode not in REGULAR_MODES}
    for (entry, (old, new)), whole in zip(texts.items(), hunks, strict=True):
        before, after = (masked_lines(data, change.head.masker) for data in (old, new))
        remarks = (
            ("a link or a submodule takes its place",)
            if entry.path in replaced
            else _remarks(entry, old, new)
        )
        files.append(FileChange(entry, before, after, cut(whole, before, after), remarks))
    notes = tuple(
        f"{entry.path} was reviewed: a header that the change itself adds cannot mark it as generated."
        for entry, (_, new) in texts.items()
        if settings.ignore_defaults and kind_by_content(entry.path, new) == "generated"
    )
    return Scope(tuple(files), tuple(aside.values()), notes[:5])


def _by_name(change: Change, settings: Settings, marked: Mapping[str, str | None]) -> Iterator[Coverage]:
    ignored = globs(settings.ignore)
    for entry in change.entries:
        path, modes = entry.path, {side.mode for side in entry.sides}
        if any(holds_credentials(side.path) for side in entry.sides):
            yield Coverage(path, "excluded", CREDENTIAL_FILE)
        elif modes.isdisjoint(REGULAR_MODES):
            yield Coverage(path, "excluded", "submodule" if "160000" in modes else "symbolic link")
        elif ignored.match_file(path):
            yield Coverage(path, "excluded", "ignored by the settings")
        elif settings.ignore_defaults and (kind := marked.get(path, kind_by_name(path))):
            yield Coverage(path, "excluded", kind)


def _as_regular(entry: Entry) -> Entry:
    """A file that replaces a link or a submodule is all new, and one that gives way to either is deleted."""
    old, new = (side if side and side.mode in REGULAR_MODES else None for side in (entry.old, entry.new))
    return Entry(entry.path, old, new)


def contents(
    change: Change, entries: Sequence[Entry]
) -> Iterator[tuple[Entry, tuple[bytes, bytes] | Coverage]]:
    """Both sides of each entry, read in batches so that large binary files are never all in memory."""
    sizes = change.git.sizes([side.oid for entry in entries for side in entry.sides])
    batches: list[list[Entry]] = [[]]
    load = 0
    for entry in entries:
        if not all(side.oid in sizes for side in entry.sides):
            yield entry, Coverage(entry.path, "unreviewed", "its content is missing from this clone")
        elif (size := max(sizes[side.oid] for side in entry.sides)) > MAX_FILE_BYTES:
            binary = is_binary(change.git.start_of(entry.sides[-1].oid))
            yield entry, _binary(entry) if binary else Coverage(entry.path, "unreviewed", TOO_LARGE)
        else:
            if (load := load + size) > MAX_FILE_BYTES:
                batches.append([])
                load = size
            batches[-1].append(entry)
    for batch in batches:
        blobs = change.git.blobs([side.oid for entry in batch for side in entry.sides])
        for entry in batch:
            yield (
                entry,
                (blobs[entry.old.oid] if entry.old else b"", blobs[entry.new.oid] if entry.new else b""),
            )


def _by_content(entry: Entry, old: bytes, new: bytes, *, by_default: bool) -> Coverage | None:
    current = new if entry.new else old
    if is_binary(current):
        return _binary(entry)
    if is_lfs_pointer(current):
        return Coverage(entry.path, "excluded", "Git LFS pointer")
    # The old side must agree, or a change could excuse itself from review.
    kind = kind_by_content(entry.path, old) if by_default else None
    return (
        Coverage(entry.path, "excluded", kind)
        if kind and kind == kind_by_content(entry.path, current)
        else None
    )


def _binary(entry: Entry) -> Coverage:
    if entry.new and language_of(entry.path):
        return Coverage(entry.path, "unreviewed", "source code that is binary, or UTF-16")
    return Coverage(entry.path, "excluded", "binary")


def _remarks(entry: Entry, old: bytes, new: bytes) -> tuple[str, ...]:
    if not entry.old or not entry.new:
        return ()
    remarks = []
    if entry.old.mode != entry.new.mode:
        remarks.append("now executable" if entry.new.mode == "100755" else "no longer executable")
    if old and new and (b"\r\n" in old) != (b"\r\n" in new):
        remarks.append("lines now end in CRLF" if b"\r\n" in new else "lines now end in LF")
    return tuple(remarks)


def _refuse_past(amount: int, limit: int, what: str, setting: str | None = None) -> None:
    if amount > limit:
        remedy = f"{_SPLIT}; the host's `{setting}` sets this limit" if setting else _SPLIT
        raise Refusal(f"the change is too large: more than {limit:,} {what} after exclusions", remedy=remedy)
