"""Applying the checked fixes of a review: all of them, or none."""

import codecs
import difflib
import itertools
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from breakswhen.actions.commit import as_user
from breakswhen.change import Change, Git
from breakswhen.change.git import GitError, on_disk
from breakswhen.change.tree import masked_lines
from breakswhen.errors import Error, Refusal
from breakswhen.evidence.syntax import syntax_errors
from breakswhen.findings import Review
from breakswhen.processes import scratch_folder
from breakswhen.settings import Settings

MAX_LINES = 100
MESSAGE = "fixup: address review nits"
_BY_HAND = "apply the fixes that you want by hand"


@dataclass(frozen=True, order=True)
class _Fix:
    path: str
    start: int
    """The index of the first line that it replaces."""
    old: list[str]
    new: list[str]
    number: int

    @property
    def stop(self) -> int:
        return self.start + len(self.old)

    @property
    def size(self) -> int:
        blocks = difflib.SequenceMatcher(None, self.old, self.new).get_matching_blocks()
        return len(self.old) + len(self.new) - 2 * sum(block.size for block in blocks)


def apply_fixups(
    review: Review,
    change: Change,
    settings: Settings,
    git: Git,
    environ: Mapping[str, str],
    *,
    branch: str | None = None,
) -> str:
    """Commit the fixes of committed work, or edit the files of uncommitted work, and tell what was done.

    `git` is the repository itself, which `change.git` never writes to. With `branch`, or for a commit that is
    not checked out, the commit goes on a new branch and no work tree is touched.
    """
    if not (fixes := _chosen(review, settings)):
        return f"No fixups: no finding up to severity {settings.fixup_severity} has a checked fix"
    by_path = {path: list(group) for path, group in itertools.groupby(fixes, lambda fix: fix.path)}
    reviewed = change.head.raw(by_path)
    fixed = {path: _patched(reviewed[path], by_path[path]) for path in by_path}
    _require_no_new_syntax_errors(reviewed, fixed, change)
    numbers = ", ".join(f"#{number}" for number in sorted(fix.number for fix in fixes))
    if not change.head_commit:
        _write_all(
            {on_disk(git.directory, p): _patched(_unedited(git, p, reviewed[p]), by_path[p]) for p in by_path}
        )
        return f"Fixed {numbers} in {', '.join(by_path)}"
    if not git.commit(change.head_commit):
        _copy_history(change, change.head_commit, git)
    commit = _commit(as_user(git, environ), change, change.head_commit, fixed)
    if not branch and git.has_work_tree and git.commit("HEAD") == change.head_commit:
        _advance(git, commit)
        return f"Fixed {numbers} in commit {commit[:10]}"
    branch = branch or f"breakswhen/fixups-{change.head_commit[:10]}"
    _start_branch(git, branch, commit)
    return f"Fixed {numbers} in commit {commit[:10]}, on the new branch {branch}"


def _chosen(review: Review, settings: Settings) -> list[_Fix]:
    fixes = sorted(
        _Fix(
            each.file,
            each.line - 1,
            each.quote.split("\n"),
            each.fix.split("\n") if each.fix else [],
            each.number,
        )
        for each in review.findings
        if each.fix is not None and each.line and settings.fixup_severity.reaches(each.severity)
    )
    for first, second in itertools.pairwise(fixes):
        if first.path == second.path and second.start < first.stop:
            raise Refusal(
                f"no fixups: the fixes of #{first.number} and #{second.number} overlap", remedy=_BY_HAND
            )
    if (size := sum(fix.size for fix in fixes)) > MAX_LINES:
        raise Refusal(
            f"no fixups: they would change {size} lines, and the limit is {MAX_LINES}", remedy=_BY_HAND
        )
    return fixes


def _patched(data: bytes, fixes: Sequence[_Fix]) -> bytes:
    """`data` with its byte order mark, its line endings and all other bytes as they were."""
    bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    lines = data.removeprefix(bom).split(b"\n")
    for fix in reversed(fixes):
        old = lines[fix.start : fix.stop]
        if [line.removesuffix(b"\r") for line in old] != [line.encode() for line in fix.old]:
            raise Refusal(f"no fixups: {fix.path} does not hold what #{fix.number} quotes", remedy=_BY_HAND)
        # A last line that has no ending cannot tell which kind the file uses.
        ending = b"\r" if lines[min(fix.start, len(lines) - 2)].endswith(b"\r") else b""
        new = [line.encode() + ending for line in fix.new]
        if new and fix.stop == len(lines):
            new[-1] = new[-1].removesuffix(b"\r")
        lines[fix.start : fix.stop] = new
    return bom + b"\n".join(lines)


def _require_no_new_syntax_errors(
    before: Mapping[str, bytes], after: Mapping[str, bytes], change: Change
) -> None:
    """Each fix was checked alone, but two that delete lines can leave a block empty."""
    for path in after:
        old, new = (
            syntax_errors(path, masked_lines(side[path], change.head.masker)) for side in (before, after)
        )
        if len(new or ()) > len(old or ()):
            raise Refusal(f"no fixups: together they would break the syntax of {path}", remedy=_BY_HAND)


def _unedited(git: Git, path: str, reviewed: bytes) -> bytes:
    file = on_disk(git.directory, path)
    if file.is_file() and file.resolve() == file:
        data = file.read_bytes()
        # git may store a file with other line endings than it has here.
        if data.replace(b"\r\n", b"\n") == reviewed.replace(b"\r\n", b"\n"):
            return data
    raise Refusal(f"no fixups: {path} on disk is not what was reviewed", remedy="review it again")


def _write_all(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced until all the new ones are written."""
    try:
        with ExitStack() as stack:
            drafts = {}
            for file, data in contents.items():
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix=".", dir=file.parent))
                drafts[file] = draft = Path(folder, file.name)
                draft.write_bytes(data)
                shutil.copymode(file, draft)
            for file, draft in drafts.items():
                draft.replace(file)
    except OSError as error:
        raise Error(f"cannot write the fixups: {error}") from error


def _copy_history(change: Change, commit: str, git: Git) -> None:
    """A pull request is fetched into a repository of ours, so that the user's clone gains nothing unasked."""
    quietly = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
    try:
        git.run("fetch", *quietly, str(change.git.directory), commit)
    except GitError as error:
        raise Error(f"no fixups: {error}", remedy="run it in a full clone of the repository") from error


def _commit(user: Git, change: Change, parent: str, contents: Mapping[str, bytes]) -> str:
    with scratch_folder() as scratch:
        private = user.with_env(GIT_INDEX_FILE=str(scratch / "index"))
        private.run("read-tree", parent)
        for path, data in contents.items():
            blob = private.text("hash-object", "-w", "--stdin", stdin=data)
            entry = f"{change.head.entries[path][0]} {blob}\t{path}\0"
            private.run("update-index", "-z", "--index-info", stdin=entry.encode())
        tree = private.text("write-tree")
    signs = user.text("config", "--type=bool", "--default=false", "commit.gpgSign") == "true"
    return user.text(
        "commit-tree", "--gpg-sign" if signs else "--no-gpg-sign", "-p", parent, "-m", MESSAGE, tree
    )


def _advance(git: Git, commit: str) -> None:
    """A fast-forward keeps the user's other edits, and refuses to overwrite any."""
    try:
        git.run(
            "merge", "--ff-only", "--quiet", "--no-autostash", "--no-verify-signatures", "--no-squash", commit
        )
    except GitError as error:
        raise Refusal(f"no fixups: {error}", remedy="commit your edits, then review again") from error


def _start_branch(git: Git, branch: str, commit: str) -> None:
    if git.commit(f"refs/heads/{branch}"):
        remedy = f"use it, or delete it with `git branch -D {branch}`"
        raise Refusal(f"no fixups: the branch {branch} already exists", remedy=remedy)
    git.run("branch", "--no-track", "--", branch, commit)
