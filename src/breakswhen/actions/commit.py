"""Committing exactly the tree that was reviewed, as the user's own `git commit` would."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from breakswhen.change import Change, Git
from breakswhen.change.git import GitError, decode_path, records
from breakswhen.change.snapshot import with_private_index, write_index
from breakswhen.errors import Error, Refusal, UsageError
from breakswhen.processes import scratch_folder

_HAS_HOOK_RUN = (2, 36)


@dataclass(frozen=True)
class Staged:
    """What a commit would hold, fixed at one moment."""

    tree: str
    parent: str | None
    untracked: tuple[str, ...]
    """The files and folders that `tree` leaves out."""
    index: str
    """The tree of the user's index at that moment."""
    branch: str
    """The ref that HEAD named, or nothing if it was detached."""
    untracked_files: tuple[str, ...]
    """As `untracked`, with each folder's files in place of the folder."""


def tree_to_commit(git: Git, *, only_staged: bool = False) -> Staged:
    """What is staged and, as in `git commit --all`, the changes to tracked files. The index is untouched."""
    if not git.has_work_tree:
        raise UsageError("there is no work tree here, so there is nothing to commit")
    git.require(_HAS_HOOK_RUN, purpose="--commit")
    parent, branch = git.commit("HEAD"), _branch(git)
    with scratch_folder() as scratch:
        private = with_private_index(git, scratch / "index")
        index = write_index(private)
        if not only_staged:
            private.run("add", "--update")
        tree = write_index(private)
    return Staged(
        tree, parent, _untracked(git, "--directory", "--no-empty-directory"), index, branch, _untracked(git)
    )


def _untracked(git: Git, *flags: str) -> tuple[str, ...]:
    return tuple(
        map(decode_path, records(git.run("ls-files", "-z", "--others", "--exclude-standard", *flags)))
    )


def require_nothing_left_out(change: Change, staged: Staged) -> None:
    """Refuse a change that names an untracked file, as an import does."""
    from breakswhen.actions.left_out import mentions

    if staged.untracked_files and (mention := next(mentions(change, staged.untracked_files), None)):
        raise Refusal(
            f"nothing was committed: {mention.file}:{mention.line} names the untracked {mention.target}",
            remedy="`git add` that file, or list it in .gitignore if it is meant to stay out",
        )


def commit(git: Git, staged: Staged, message: str, environ: Mapping[str, str]) -> str:
    """Commit `staged` under the user's hooks, identity and signing key, and tell what was done."""
    with scratch_folder() as scratch:
        user = with_private_index(as_user(git, environ), scratch / "index")
        user.run("read-tree", "--reset", "-i", staged.tree)
        message_file = scratch / "COMMIT_EDITMSG"
        message_file.write_bytes(os.fsencode(f"{message.strip()}\n"))
        # `git commit` would run these hooks itself, but would then commit whatever they staged.
        _run_hook(user, "pre-commit")
        _run_hook(user, "prepare-commit-msg", message_file, "message")
        _run_hook(user, "commit-msg", message_file)
        _require_unchanged(user, staged)
        without_hooks = user.with_config({"core.hooksPath": os.devnull})
        without_hooks.run("commit", "--quiet", "--allow-empty", f"--file={message_file}")
    done = f"Committed {git.text('log', '-1', '--format=%h %s')}"
    try:
        _catch_up_index(git, staged)
    except GitError as error:
        raise Error(f"{done}, but the index was not updated: {error}", remedy="run `git reset`") from error
    as_user(git, environ).attempt("hook", "run", "--ignore-missing", "post-commit")
    return done


def as_user(git: Git, environ: Mapping[str, str]) -> Git:
    """`git` with the user's own settings and variables, which hooks and signing programs rely on."""
    location = {name: value for name, value in git.env.items() if name.startswith("GIT_")}
    return replace(git, env={**environ, **location}, config={})


def _run_hook(user: Git, name: str, *arguments: str | Path) -> None:
    done = user.with_env(GIT_EDITOR=":").attempt(
        "hook", "run", "--ignore-missing", name, "--", *map(str, arguments)
    )
    if done.returncode:
        said = (done.stdout + done.stderr).decode(errors="replace").strip()
        raise Error(f"nothing was committed: your {name} hook failed\n{said}".strip())


def _require_unchanged(user: Git, staged: Staged) -> None:
    if write_index(user) != staged.tree:
        raise Error(
            "nothing was committed: a hook staged changes that were not reviewed", remedy="run it again"
        )
    if (user.commit("HEAD"), _branch(user)) != (staged.parent, staged.branch):
        raise Error("nothing was committed: HEAD moved during the review", remedy="run it again")


def _branch(git: Git) -> str:
    return git.attempt("symbolic-ref", "--quiet", "HEAD").stdout.decode(errors="replace").strip()


def _catch_up_index(git: Git, staged: Staged) -> None:
    """Give the index what was committed, but for the files that the user has staged since."""

    def changed(tree: str) -> set[bytes]:
        return set(records(git.run("diff-tree", "-r", "-z", "--name-only", staged.index, tree)))

    if behind := changed(staged.tree) - changed(write_index(git)):
        reset = ("reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", staged.tree)
        git.with_env(GIT_LITERAL_PATHSPECS="1").run(*reset, stdin=b"\0".join(behind))
