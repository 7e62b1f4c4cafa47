"""Applying all the minor fixes of a review at once, as edits or as a commit."""

from collections.abc import Mapping
from dataclasses import dataclass

from breakswhen.actions.commit import as_user
from breakswhen.actions.fixes import apply_fixes
from breakswhen.actions.splices import by_file, fixed_file
from breakswhen.change import Change, Git
from breakswhen.change.git import GitError
from breakswhen.errors import Refusal, UsageError
from breakswhen.findings import Finding, Review
from breakswhen.processes import scratch_folder
from breakswhen.settings import Settings

MAX_LINES = 100
MESSAGE = "fixup: address review nits"


@dataclass(frozen=True)
class Fixups:
    """The findings whose fixes were applied, and a sentence that says where."""

    findings: tuple[Finding, ...]
    message: str


def apply_fixups(
    review: Review,
    change: Change,
    settings: Settings,
    git: Git,
    environ: Mapping[str, str],
    *,
    branch: str | None = None,
) -> Fixups:
    """Commit the fixes of committed work, or edit the files of uncommitted work.

    `git` is the repository itself, which `change.git` never writes to. With `branch`, or for a commit that is
    not checked out, the commit goes on a new branch and no work tree is touched.
    """
    chosen = tuple(
        each
        for each in sorted(review.findings, key=lambda each: each.number)
        if each.fix is not None and settings.fixup_severity.reaches(each.severity)
        if each.file in change.head and each.fix_for == change.head.entries[each.file][1]
    )
    if not chosen:
        return Fixups((), f"No fixups: no finding up to severity {settings.fixup_severity} has a checked fix")
    try:
        fixed = _fixed_contents(chosen, change)
        if change.head_commit:
            where = _commit_fixes(fixed, change, change.head_commit, git, environ, branch)
        else:
            where = ", ".join(apply_fixes(chosen, git).files)
    except (Refusal, UsageError) as error:
        raise Refusal(f"no fixups: {error}", remedy=error.remedy) from error
    return Fixups(chosen, f"Fixed {', '.join(f'#{each.number}' for each in chosen)} in {where}")


def _fixed_contents(findings: tuple[Finding, ...], change: Change) -> dict[str, bytes]:
    groups = by_file(findings)
    files = {path: fixed_file(path, data, groups[path]) for path, data in change.head.raw(groups).items()}
    if (size := sum(splice.size for file in files.values() for splice in file.splices)) > MAX_LINES:
        raise Refusal(
            f"they would change {size} lines, and the limit is {MAX_LINES}",
            remedy="apply the ones that you want with `breakswhen fix N`",
        )
    return {path: file.data for path, file in files.items()}


def _commit_fixes(
    contents: Mapping[str, bytes],
    change: Change,
    parent: str,
    git: Git,
    environ: Mapping[str, str],
    branch: str | None,
) -> str:
    """Commit the fixes, on the checked-out branch or else on a new one, and say where in words."""
    if not git.commit(parent):
        _copy_history(change, parent, git)
    commit = _commit(as_user(git, environ), change, parent, contents)
    if not branch and git.has_work_tree and git.commit("HEAD") == parent:
        _advance(git, commit)
        return f"commit {commit[:10]}"
    branch = branch or f"breakswhen/fixups-{parent[:10]}"
    _start_branch(git, branch, commit)
    return f"commit {commit[:10]}, on the new branch {branch}"


def _copy_history(change: Change, commit: str, git: Git) -> None:
    """Fetch a pull request's commits into the user's clone, for the fixups to build on.

    A pull request is fetched into a repository of ours, so that the user's clone gains nothing unasked.
    """
    quietly = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
    try:
        git.run("fetch", *quietly, str(change.git.directory), commit)
    except GitError as error:
        raise Refusal(str(error), remedy="run it in a full clone of the repository") from error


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
    """Move the checked-out branch to `commit`.

    A fast-forward keeps the user's other edits, and refuses to overwrite any.
    """
    try:
        git.run(
            "merge", "--ff-only", "--quiet", "--no-autostash", "--no-verify-signatures", "--no-squash", commit
        )
    except GitError as error:
        raise Refusal(str(error), remedy="commit your edits, then review again") from error


def _start_branch(git: Git, branch: str, commit: str) -> None:
    if git.commit(f"refs/heads/{branch}"):
        remedy = f"use it, or delete it with `git branch -D {branch}`"
        raise Refusal(f"the branch {branch} already exists", remedy=remedy)
    git.run("branch", "--no-track", "--", branch, commit)
