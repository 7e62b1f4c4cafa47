"""Each way to name a change, opened as a `Change`. None of them writes to the repository."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from breakswhen.change.change import Change
from breakswhen.change.git import Git
from breakswhen.change.policy import Policy
from breakswhen.change.snapshot import with_private_index, write_index, write_work_tree
from breakswhen.change.tree import Tree
from breakswhen.errors import UsageError
from breakswhen.processes import scratch_folder
from breakswhen.secrets import Masker

_MOST_MESSAGES = 20


@dataclass(frozen=True)
class Workspace:
    """A repository with a private index and a private place for new objects."""

    git: Git
    masker: Masker

    def tree(self, revision: str | None) -> Tree:
        """The tree of a commit or of a tree's id, and the empty tree for None."""
        oid = self.git.text("rev-parse", f"{revision}^{{tree}}") if revision else self.git.text("mktree")
        return Tree(self.git, oid, self.masker)

    def policy(self, base: Tree, foreign: frozenset[str] = frozenset()) -> Policy:
        if not self.git.has_work_tree:
            return Policy(base)
        checkout = self.tree(self.git.commit("HEAD"))
        return Policy(base, base if checkout.oid == base.oid else checkout, foreign)


@contextmanager
def workspace(git: Git, masker: Masker) -> Iterator[Workspace]:
    git.require()
    with scratch_folder() as scratch:
        (scratch / "objects").mkdir()
        yield Workspace(with_private_index(git, scratch / "index").writing_to(scratch / "objects"), masker)


@contextmanager
def open_commits(git: Git, masker: Masker, base: str, head: str) -> Iterator[Change]:
    """Exactly the commits that `head` has gained since it left `base`."""
    head_commit = resolve(git, head)
    start = merge_base(git, base, head)
    with workspace(git, masker) as space:
        old = space.tree(start)
        yield Change(
            label=f"{_short(base)}...{_short(head)}",
            base=old,
            head=space.tree(head_commit),
            policy=space.policy(old),
            base_commit=start,
            head_commit=head_commit,
            description=_messages(git, start, head_commit),
        )


@contextmanager
def open_uncommitted(
    git: Git, masker: Masker, base: str | None = None, *, staged: bool = False, tree: str | None = None
) -> Iterator[Change]:
    """The work tree, the index or a given `tree`, against HEAD or against where HEAD left `base`."""
    if not git.has_work_tree:
        raise UsageError("there is no work tree here", remedy="name commits with --base REF --head REF")
    checked_out = git.commit("HEAD")
    start = merge_base(git, base, "HEAD") if base else checked_out
    with workspace(git, masker) as space:
        oid, left_out = (tree or write_index(space.git), ()) if staged or tree else write_work_tree(space.git)
        old, new = space.tree(start), Tree(space.git, oid, masker)
        policy = space.policy(old)
        work = "staged changes" if staged else "uncommitted changes"
        yield Change(
            label=f"{'staged ' if staged else ''}changes since {_short(base)}" if base else work,
            base=old,
            head=new,
            policy=policy,
            base_commit=start,
            head_commit=checked_out if policy.checkout and policy.checkout.oid == oid else None,
            description=_messages(git, start, "HEAD") if base and start else "",
            left_out=left_out,
        )


def resolve(git: Git, revision: str) -> str:
    if commit := git.commit(revision):
        return commit
    if _is_shallow(git):
        raise _shallow(f"no commit is called {revision}")
    raise UsageError(f"no commit is called {revision}", remedy="`git branch --all` lists the branches")


def merge_base(git: Git, base: str, head: str) -> str:
    if found := git.attempt("merge-base", resolve(git, base), resolve(git, head)).stdout:
        return found.decode().strip()
    if _is_shallow(git):
        raise _shallow(f"no merge base between {base} and {head}")
    raise UsageError(f"no merge base between {base} and {head}: they share no history")


def _is_shallow(git: Git) -> bool:
    return git.text("rev-parse", "--is-shallow-repository") == "true"


def _shallow(problem: str) -> UsageError:
    remedy = "run `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout"
    return UsageError(f"{problem}: this clone is shallow", remedy=remedy)


def _messages(git: Git, start: str, end: str) -> str:
    options = ("--no-merges", "--reverse", f"--max-count={_MOST_MESSAGES}", "--encoding=UTF-8", "--format=%B")
    return git.text("log", *options, f"{start}..{end}", "--").strip()


def _short(revision: str) -> str:
    return revision[:10] if len(revision) in (40, 64) and revision.isalnum() else revision
