"""Each way to name a change, opened as a `Change`. None of them writes to the repository."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from breakswhen.change.change import Change
from breakswhen.change.git import Git, decode_path, records
from breakswhen.change.policy import Policy
from breakswhen.change.snapshot import list_work, with_private_index, write_index, write_work_tree
from breakswhen.change.tree import Tree
from breakswhen.errors import UsageError
from breakswhen.processes import scratch_folder
from breakswhen.secrets import Masker

_MOST_MESSAGES = 20
_MANY_FILES = 1_000
_MANY_BYTES = 100_000_000
_PLACES = ("remotes/origin", "remotes/upstream", "heads")
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_UNFINISHED = ("MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply")


@dataclass(frozen=True)
class Workspace:
    """A repository with a private index and a private place for new objects."""

    git: Git
    masker: Masker

    def tree(self, revision: str | None) -> Tree:
        """The tree of a commit or of a tree's id, and the empty tree for None."""
        oid = self.git.text("rev-parse", f"{revision}^{{tree}}") if revision else self.git.text("mktree")
        return Tree(self.git, oid, self.masker)

    def checkout(self) -> tuple[str | None, Tree]:
        """The commit that HEAD names, if there is one yet, and its tree."""
        done = self.git.attempt("rev-parse", "HEAD^{commit}", "HEAD^{tree}", "--")
        if done.returncode:
            return None, self.tree(None)
        commit, tree, *_ = done.stdout.decode().split()
        return commit, Tree(self.git, tree, self.masker)

    def policy(self, base: Tree, checkout: Tree, foreign: frozenset[str] = frozenset()) -> Policy:
        """Where this change's settings and guidelines are read from.

        While git brings in other commits, an uncommitted edit need not be the user's, so none counts.
        """
        if not self.git.has_work_tree or _is_combining(self.git):
            return Policy(base)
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
            policy=space.policy(old, space.checkout()[1]),
            base_commit=start,
            head_commit=head_commit,
            description=_messages(git, start, head_commit),
        )


@contextmanager
def open_uncommitted(
    git: Git,
    masker: Masker,
    base: str | None = None,
    *,
    staged: bool = False,
    tree: str | None = None,
    or_branch: bool = False,
    precheck: Callable[[Policy, Sequence[str]], None] | None = None,
) -> Iterator[Change]:
    """The work tree, the index or a given `tree`, against HEAD or against where HEAD left `base`.

    With `or_branch`, a clean work tree stands for the commits that it has ahead of the default branch.
    `precheck` gets the untracked files, if they are many or large, and may refuse them before any is stored.
    """
    if not git.has_work_tree:
        raise UsageError("there is no work tree here", remedy="name commits with `base` and `head`")
    merging = _merging(git)
    with workspace(git, masker) as space:
        commit, checkout = space.checkout()
        start = merge_base(git, base, "HEAD", *merging) if base else commit
        old = checkout if start == commit else space.tree(start)
        work = None if staged or tree else list_work(space.git)
        if work and precheck and _is_slow_to_store(git, work.untracked):
            precheck(space.policy(old, checkout), list(map(decode_path, work.untracked)))
        oid = write_work_tree(space.git, work) if work else tree or write_index(space.git)
        is_clean = bool(commit) and oid == checkout.oid and not merging
        default = default_base(git) if or_branch and is_clean and work and not base else None
        if default:
            old = space.tree(start := merge_base(git, default, "HEAD"))
        yield Change(
            label=f"this branch since {default}" if default else _label(base, staged=staged),
            base=_as_git_merged_it(space, checkout) if merging and not base else old,
            head=checkout if oid == checkout.oid else Tree(space.git, oid, masker),
            policy=space.policy(old, checkout),
            base_commit=start,
            head_commit=commit if is_clean else None,
            description=_messages(git, start, "HEAD") if start and start != commit else "",
            left_out=work.left_out if work else (),
            default_branch=default,
        )


def _is_slow_to_store(git: Git, names: Sequence[bytes]) -> bool:
    sizes = ((git.directory / os.fsdecode(name)).lstat().st_size for name in names)
    with suppress(OSError):  # A file can vanish at any time.
        return len(names) > _MANY_FILES or sum(sizes) > _MANY_BYTES
    return False


def _label(base: str | None, *, staged: bool) -> str:
    if base:
        return f"{'staged ' if staged else ''}changes since {_short(base)}"
    return "staged changes" if staged else "uncommitted changes"


def default_base(git: Git) -> str | None:
    """The default branch, if HEAD has commits that it lacks. Of its local and remote copies, the nearest."""
    patterns = [f"refs/{place}/{name}" for place in _PLACES for name in ("HEAD", *_USUAL_DEFAULTS)]
    listing = git.text("for-each-ref", "--format=%(refname) %(symref)", *patterns).splitlines()
    refs = dict(row.split(" ", 1) for row in listing)
    declared = [target.split("/", 3)[-1] for target in refs.values() if target]
    usual = [name for name in _USUAL_DEFAULTS if any(f"refs/{place}/{name}" in refs for place in _PLACES)]
    if not (names := declared or usual):
        return None
    copies = [f"refs/{place}/{names[0]}" for place in _PLACES]
    others = git.text("for-each-ref", "--format=%(if)%(HEAD)%(then)%(else)%(refname)%(end)", *copies).split()
    ahead = {
        ref: int(git.text("rev-list", "--count", f"{ref}..HEAD", "--")) for ref in copies if ref in others
    }
    nearest = min(ahead, key=ahead.__getitem__, default=None)
    if not nearest or not ahead[nearest] or git.attempt("merge-base", nearest, "HEAD").returncode:
        return None
    return nearest.split("/", 2)[2]


def _merging(git: Git) -> list[str]:
    """The commits that an unfinished merge is bringing in."""
    file = git.path("MERGE_HEAD")
    return file.read_text(encoding="ascii").split() if file.exists() else []


def _is_combining(git: Git) -> bool:
    folder = git.path("MERGE_HEAD").parent
    return any((folder / name).exists() for name in _UNFINISHED)


def _as_git_merged_it(space: Workspace, checkout: Tree) -> Tree:
    """What git made of a merge by itself, but with HEAD's version of each file that had conflicts.

    Only the user's own work differs from that. Where git kept no record, all that the merge brings does.
    """
    git = space.git
    if git.attempt("read-tree", "AUTO_MERGE^{tree}").returncode:
        return checkout
    marked = ("diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-textconv", "-G^<{7,} ")
    fields = records(git.run(*marked, checkout.oid, "AUTO_MERGE", "--"))
    ours = ((header[1:].split(), name) for header, name in zip(fields[::2], fields[1::2], strict=True))
    rows = b"".join(b"%s %s\t%s\0" % (header[0], header[2], name) for header, name in ours)
    git.run("update-index", "-z", "--index-info", stdin=rows)
    return Tree(git, write_index(git), space.masker)


def resolve(git: Git, revision: str) -> str:
    if commit := git.commit(revision):
        return commit
    if _is_shallow(git):
        raise _shallow(f"no commit is called {revision}")
    raise UsageError(f"no commit is called {revision}", remedy="`git branch --all` lists the branches")


def merge_base(git: Git, base: str, head: str, *merging: str) -> str:
    """Where `head`, once merged with the commits `merging`, leaves `base`."""
    if found := git.attempt("merge-base", resolve(git, base), resolve(git, head), *merging).stdout:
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
    """The first messages, so that a branch's description only grows as the branch does."""
    options = ("--no-merges", "--reverse", "--topo-order", "-z", "--encoding=UTF-8", "--format=%B")
    return "\n".join(git.text("log", *options, f"{start}..{end}", "--").split("\0")[:_MOST_MESSAGES]).strip()


def _short(revision: str) -> str:
    return revision[:10] if len(revision) in (40, 64) and revision.isalnum() else revision
