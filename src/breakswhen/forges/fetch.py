"""A pull request as a `Change`: fetched as objects, diffed locally and never checked out."""

import base64
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from breakswhen.change import Change, Git
from breakswhen.change.git import GitError
from breakswhen.change.policy import Policy
from breakswhen.change.targets import workspace
from breakswhen.errors import UsageError
from breakswhen.forges import mirrors
from breakswhen.forges.errors import HeadMoved, Unavailable
from breakswhen.forges.http import persist
from breakswhen.forges.values import PullRequest
from breakswhen.processes import scratch_folder
from breakswhen.secrets import Masker

HISTORY_DEPTH = 500
"""A little more than the evidence reads."""
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--stdin")
_NO_BLOBS = "--filter=blob:none"


@dataclass(frozen=True)
class Commits:
    """The commits that a review of a pull request reads."""

    head: str
    merge_base: str
    target: str
    """The target branch's tip, or its ref. An author can pick an old merge base, so policy is read here."""
    merge_base_may_lag: bool = False
    """Whether the forge updates it in the background, so that git's own answer is better."""


@dataclass(frozen=True)
class Remote:
    """How git reaches one pull request."""

    url: str
    user: str
    """The name that goes with the token in basic authentication."""
    token: Callable[[], str] = field(repr=False)
    head_ref: str
    """Where the target repository keeps the head, a fork's too, such as `refs/pull/7/head`."""
    current_head: Callable[[], str]
    """Asks the forge again, which tells a new push from a ref that lags."""
    patience: float


@dataclass(frozen=True)
class Fetcher:
    """Opens pull requests, borrowing objects from `clone` if that is a full clone, or else in a mirror."""

    environ: Mapping[str, str] = field(repr=False)
    mirrors: Path
    masker: Masker
    clone: Git | None = None

    @contextmanager
    def open(self, pull: PullRequest, commits: Commits, remote: Remote) -> Iterator[Change]:
        """Fetch exactly `commits.head`, or raise `HeadMoved`."""
        with (
            self._objects(pull, commits, remote) as (git, fetched),
            workspace(git, self.masker.knowing(remote.token())) as space,
        ):
            yield Change(
                label=pull.name,
                base=space.tree(fetched.merge_base),
                head=space.tree(commits.head),
                policy=Policy(space.tree(fetched.target)),
                base_commit=fetched.merge_base,
                head_commit=commits.head,
                description=f"{pull.title}\n\n{pull.body}".strip(),
                fork=pull.fork,
            )

    @contextmanager
    def _objects(self, pull: PullRequest, commits: Commits, remote: Remote) -> Iterator[tuple[Git, Commits]]:
        with scratch_folder() as scratch:
            if self.clone:
                # The user's clone gains no ref, no object and, above all, no shallow boundary.
                git = Git.create(scratch, self.environ, like=commits.head)
                (scratch / "objects/info/alternates").write_bytes(os.fsencode(self.clone.path("objects")))
                yield git, _fetch_commits(git, remote, pull, commits)
                return
            with mirrors.using(self.mirrors, urlsplit(remote.url).netloc, pull.repository) as folder:
                with mirrors.writing(folder):
                    git = self._mirror(folder, commits.head)
                    commits = _fetch_commits(
                        git, remote, pull, commits, f"--depth={HISTORY_DEPTH}", _NO_BLOBS
                    )
                    _fetch_files(git, remote, pull, commits)
                    # The next fetch moves the boundary of history, and this run may still be reading.
                    with suppress(FileNotFoundError):
                        shutil.copy(folder / "shallow", scratch)
                yield git.with_env(GIT_SHALLOW_FILE=str(scratch / "shallow")), commits

    def _mirror(self, folder: Path, like: str) -> Git:
        try:
            return Git.create(folder, self.environ, like=like)
        except GitError:  # It is in the other object format, so it holds nothing of use.
            for name in ("objects", "refs"):
                shutil.rmtree(folder / name, ignore_errors=True)
            for name in ("HEAD", "config", "packed-refs", "shallow"):
                (folder / name).unlink(missing_ok=True)
            return Git.create(folder, self.environ, like=like)


def full_clone(directory: Path, repository: str, environ: Mapping[str, str]) -> Git | None:
    """The clone of `repository` at `directory`, unless it is shallow or partial, and so lacks objects."""
    try:
        git = Git.discover(directory, environ)
    except UsageError:
        return None
    config = git.attempt("config", "--get-regexp", r"^remote\..*\.(url|promisor)$")
    remotes = config.stdout.decode(errors="replace")
    is_clone = re.search(rf"[:/]{re.escape(repository)}(\.git)?/?$", remotes, re.IGNORECASE | re.MULTILINE)
    is_full = ".promisor " not in remotes and not git.path("shallow").exists()
    return git if is_clone and is_full else None


def _fetch_commits(git: Git, remote: Remote, pull: PullRequest, commits: Commits, *options: str) -> Commits:
    head = remote.head_ref
    wanted = [f"+{head}:{head}", f"+{commits.target}:refs/target", f"+{commits.merge_base}:refs/merge-base"]

    def attempt() -> None:
        _fetch(git, remote, pull, wanted, *options)
        if git.commit(head) == commits.head:
            return
        if remote.current_head() != commits.head:
            raise HeadMoved(f"{pull.name} has been pushed to since it was read", remedy="review it again")
        raise Unavailable(f"{head} does not yet point to {commits.head}")

    persist(attempt, remote.patience)
    commits = replace(commits, target=git.commit("refs/target") or commits.target)
    found = (
        commits.merge_base_may_lag and git.attempt("merge-base", commits.head, commits.target).stdout.strip()
    )
    return replace(commits, merge_base=found.decode()) if found else commits


def _fetch_files(git: Git, remote: Remote, pull: PullRequest, commits: Commits) -> None:
    """Fetch, in one go, the content of the files of three commits and of the target branch."""
    # Of the rest of history, only names are read.
    trees = [f"{commit}^{{tree}}" for commit in (commits.head, commits.merge_base, commits.target)]
    lacking = partial(git.text, "rev-list", "--objects", "--quiet", "--missing=print")
    objects = {*lacking(*trees).split(), *lacking(commits.head, f"^{commits.merge_base}").split()}
    if missing := [oid.removeprefix("?") for oid in objects]:
        # To say that we have a commit would tell the server that we have its files.
        forgetful = git.with_config({"fetch.negotiationAlgorithm": "noop"})
        persist(lambda: _fetch(forgetful, remote, pull, missing, _NO_BLOBS), remote.patience)


def _fetch(git: Git, remote: Remote, pull: PullRequest, wanted: list[str], *options: str) -> None:
    url = remote.url
    secret = base64.b64encode(f"{remote.user}:{remote.token()}".encode()).decode()
    config = {
        "remote.origin.url": url,
        f"http.{url}.extraHeader": f"Authorization: Basic {secret}",
        f"http.{url}.followRedirects": "false",  # git would send that header on to the new host.
        "http.lowSpeedLimit": "1",
        "http.lowSpeedTime": "300",
        "credential.helper": "",
        "protocol.version": "2",
        "gc.autoDetach": "false",
    }
    done = git.with_config(config).attempt(
        *_FETCH, *options, "origin", stdin="\n".join([*wanted, ""]).encode()
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("fatal: ")
        raise Unavailable(f"cannot fetch {pull.name}: {cause}", remedy="the token needs to read contents")
