"""A patch as a change: applied to the checkout where it fits, and otherwise read from its own hunks."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from unidiff.constants import LINE_TYPE_NO_NEWLINE
from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchSet

from breakswhen.change import patch_text
from breakswhen.change.change import Change
from breakswhen.change.diff import changed_entries, write_blobs
from breakswhen.change.git import Git, decode_path, records
from breakswhen.change.snapshot import list_work, write_index, write_work_tree
from breakswhen.change.targets import Workspace, workspace
from breakswhen.change.tree import Tree
from breakswhen.errors import Refusal, UsageError
from breakswhen.findings import Coverage
from breakswhen.processes import scratch_folder, trusted_path
from breakswhen.secrets import Masker

MAX_PATCH_BYTES = 100_000_000
_MOST_LINES = 10_000_000
"""In all files together, the blank ones before and between the hunks included."""
_MAKE_ONE = "make one with `git diff` or `diff -u`"
_APPLY = ("apply", "--whitespace=nowarn")


@dataclass(frozen=True)
class _Trees:
    base: str
    head: str
    excerpts: Mapping[str, frozenset[int]] | None = None
    left_out: tuple[Coverage, ...] = ()


_Excerpt = tuple[bytes, Mapping[int, str]]
"""A file's name, and the lines that a patch shows of one side of it, by number."""


@contextmanager
def open_patch(patch: bytes, directory: Path, environ: Mapping[str, str], masker: Masker) -> Iterator[Change]:
    if len(patch) > MAX_PATCH_BYTES:
        raise Refusal(f"the patch is larger than {MAX_PATCH_BYTES // 1_000_000} MB", remedy="split it")
    patch = patch_text.as_git_wrote_it(patch)
    patch_text.require_reviewable(patch)
    with _repository(directory, environ) as git, workspace(git, masker) as space:
        commit = git.commit("HEAD")
        checkout = space.tree(commit)
        trees = _trees(space, patch, checkout.oid) if patch.strip() else _Trees(checkout.oid, checkout.oid)
        base, head = Tree(space.git, trees.base, masker), Tree(space.git, trees.head, masker)
        touched = frozenset(
            side.path for entry in changed_entries(space.git, base.oid, head.oid) for side in entry.sides
        )
        # Trees made of excerpts have no settings files, so the checkout's count.
        policy = space.policy(base if trees.excerpts is None else checkout, checkout, touched)
        yield Change(
            "patch", base, head, policy, commit, left_out=trees.left_out, excerpts=trees.excerpts or {}
        )


@contextmanager
def _repository(directory: Path, environ: Mapping[str, str]) -> Iterator[Git]:
    with scratch_folder() as scratch:
        try:
            git = Git.discover(directory, environ)
        except UsageError:
            git = Git.create(scratch, {**environ, "PATH": trusted_path(environ, distrusting=directory)})
        yield git


def _trees(space: Workspace, patch: bytes, checkout: str) -> _Trees:
    git, strip = space.git, patch_text.strip_options(patch)
    listing = git.attempt(*_APPLY, *strip, "--numstat", "-z", stdin=patch)
    if listing.returncode:
        cause = listing.stderr.decode(errors="replace").strip().removeprefix("error: ")
        raise UsageError(f"cannot read the patch: {cause}", remedy=_MAKE_ONE)
    current = write_work_tree(git, list_work(git)) if git.has_work_tree else checkout
    for tree in dict.fromkeys((checkout, current)):
        if after := _applied(git, tree, patch, *strip):
            return _Trees(tree, after)
        if before := _applied(git, tree, patch, *strip, "--reverse"):
            return _Trees(before, tree)
    return _from_hunks(git, patch, [row.split(b"\t", 2) for row in records(listing.stdout)])


def _applied(git: Git, tree: str, patch: bytes, *options: str) -> str | None:
    git.run("read-tree", tree)
    code = git.attempt(*_APPLY, "--cached", *options, stdin=patch).returncode
    if code < 0:
        raise UsageError("cannot read the patch: it crashes `git apply`", remedy=_MAKE_ONE)
    return None if code else write_index(git)


def _from_hunks(git: Git, patch: bytes, numstat: list[list[bytes]]) -> _Trees:
    """Trees whose files hold the lines that the patch shows, and blank lines between. Names come from git."""
    sections = patch_text.sections(patch)
    if len(sections) != len(numstat) or len({row[2] for row in numstat}) != len(numstat):
        raise _not_one_diff()
    sides: tuple[list[_Excerpt], list[_Excerpt]] = ([], [])
    shown, left_out = {}, []
    for section, (added, removed, name) in zip(sections, numstat, strict=True):
        header, at, body = section.partition(b"\n@@ -")
        hunks = _parsed(name, at + body) if at else []
        counts = (sum(hunk.added for hunk in hunks), sum(hunk.removed for hunk in hunks))
        if added != b"-" and counts != (int(added), int(removed)):
            raise _not_one_diff()
        if not hunks:
            reason = "binary" if added == b"-" else "no lines change"
            left_out.append(Coverage(decode_path(name), "excluded", reason))
            continue
        old, new = _numbered(hunks)
        shown[decode_path(name)] = frozenset(new)
        names = header.split(b"\n")[-2:]
        for side, lines, marker in zip(sides, (old, new), (b"--- /dev/null", b"+++ /dev/null"), strict=True):
            if not any(line.startswith(marker) for line in names):
                side.append((name, lines))
    if sum(max(lines, default=0) for side in sides for _, lines in side) > _MOST_LINES:
        raise Refusal(f"the patch describes files of more than {_MOST_LINES:,} lines", remedy="split it")
    base, head = (_tree_of(git, side) for side in sides)
    return _Trees(base, head, shown, tuple(left_out))


def _not_one_diff() -> UsageError:
    return UsageError("the patch does not apply here, and is not one diff", remedy="check out its base")


def _parsed(name: bytes, hunks: bytes) -> list[Hunk]:
    try:
        # unidiff stumbles over some names, and needs none: it gets the hunks under a plain header.
        return list(PatchSet(io.StringIO("--- a\n+++ b" + hunks.decode("latin-1"), newline="\n"))[0])
    except UnidiffParseError as error:
        raise UsageError(f"cannot read the patch of {decode_path(name)}: {error}") from error


def _numbered(hunks: Sequence[Hunk]) -> tuple[dict[int, str], dict[int, str]]:
    old, new = {}, {}
    lines = [line for hunk in hunks for line in hunk]
    for line, following in zip_longest(lines, lines[1:]):
        is_unended = following and following.line_type == LINE_TYPE_NO_NEWLINE
        text = line.value.removesuffix("\n") if is_unended else line.value
        if line.source_line_no:
            old[line.source_line_no] = text
        if line.target_line_no:
            new[line.target_line_no] = text
    return old, new


def _with_blank_lines(lines: Mapping[int, str]) -> bytes:
    last = max(lines, default=0)
    before = (lines.get(number, "").removesuffix("\n") for number in range(1, last))
    return "\n".join([*before, lines.get(last, "")]).encode("latin-1")


def _tree_of(git: Git, files: Sequence[_Excerpt]) -> str:
    blobs = write_blobs(git, (_with_blank_lines(lines) for _, lines in files))
    entries = (
        b"100644 %s\t%s\0" % (blob.encode(), name) for blob, (name, _) in zip(blobs, files, strict=True)
    )
    git.run("read-tree", "--empty")
    git.attempt("update-index", "-z", "--index-info", stdin=b"".join(entries))
    tree = write_index(git)
    # git drops a path such as ../x, and a file whose name another has as a folder.
    kept = records(git.run("ls-tree", "-r", "-z", "--full-tree", "--name-only", tree))
    if dropped := {name for name, _ in files}.difference(kept):
        raise UsageError(f"the patch names a bad path: {decode_path(min(dropped))}")
    return tree
