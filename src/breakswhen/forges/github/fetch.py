"""A pull request as a `Change`: fetched as objects, diffed locally and never checked out."""

import base64
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from breakswhen.change import Change, Git
from breakswhen.change.policy import Policy
from breakswhen.change.targets import workspace
from breakswhen.forges.github import mirrors, payloads
from breakswhen.forges.github.api import Api
from breakswhen.forges.github.forge import HeadMoved
from breakswhen.forges.github.retries import Unavailable, persist
from breakswhen.forges.github.values import PullRequest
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
    """The tip of the target branch. An author can pick an old merge base, so the policy is read here."""


@dataclass(frozen=True)
class Fetcher:
    """Opens pull requests, borrowing objects from `clone` if that is a full clone, or else in a mirror."""

    environ: Mapping[str, str] = field(repr=False)
    mirrors: Path
    masker: Masker
    clone: Git | None = None

    @contextmanager
    def open(self, api: Api, pull: PullRequest) -> Iterator[Change]:
        commits = _commits(api, pull)
        with (
            self._objects(api, pull, commits) as git,
            workspace(git, self.masker.knowing(api.token())) as space,
        ):
            yield Change(
                label=pull.name,
                base=space.tree(commits.merge_base),
                head=space.tree(commits.head),
                policy=Policy(space.tree(commits.target)),
                base_commit=commits.merge_base,
                head_commit=commits.head,
                description=f"{pull.title}\n\n{pull.body}".strip(),
                fork=pull.fork,
            )

    @contextmanager
    def _objects(self, api: Api, pull: PullRequest, commits: Commits) -> Iterator[Git]:
        with scratch_folder() as scratch:
            if self.clone:
                # The user's clone gains no ref, no object and, above all, no shallow boundary.
                git = self._bare(scratch)
                (scratch / "objects/info/alternates").write_bytes(os.fsencode(self.clone.path("objects")))
                _fetch_commits(git, api, pull, commits)
                yield git
                return
            with mirrors.using(self.mirrors, api.endpoints.host, pull.repository) as folder:
                with mirrors.writing(folder):
                    git = self._bare(folder)
                    _fetch_commits(git, api, pull, commits, f"--depth={HISTORY_DEPTH}", _NO_BLOBS)
                    _fetch_files(git, api, pull, commits)
                    # The next fetch moves the boundary of history, and this run may still be reading.
                    with suppress(FileNotFoundError):
                        shutil.copy(folder / "shallow", scratch)
                yield git.with_env(GIT_SHALLOW_FILE=str(scratch / "shallow"))

    def _bare(self, folder: Path) -> Git:
        git = Git.at(folder, self.environ).with_env(GIT_DIR=str(folder.absolute()))
        git.run("init", "--quiet", "--bare", "--template=")
        return git


@payloads.understood()
def _commits(api: Api, pull: PullRequest) -> Commits:
    """The target repository knows the merge base, which a shallow history may hide or mistake."""
    # A merged pull request has become part of its target branch.
    target = f"refs/heads/{quote(pull.base_branch)}" if pull.open else pull.base_commit
    # Only the first page holds the diff, which is slow to make and which we do not need.
    page = 2 if pull.size and pull.size.commits > 1 else 1
    found = api.get(f"/repos/{pull.repository}/compare/{target}...{pull.head_commit}", per_page=1, page=page)
    return Commits(pull.head_commit, found["merge_base_commit"]["sha"], found["base_commit"]["sha"])


def _fetch_commits(git: Git, api: Api, pull: PullRequest, commits: Commits, *options: str) -> None:
    """A fork's branch is not in this repository by its name, but every head is under `refs/pull`."""
    head = f"refs/pull/{pull.number}/head"
    wanted = [f"+{head}:{head}", f"+{commits.target}:refs/target", f"+{commits.merge_base}:refs/merge-base"]

    def attempt() -> None:
        _fetch(git, api, pull, wanted, *options)
        if git.commit(head) == commits.head:
            return
        now = payloads.pull_request(api.get(f"/repos/{pull.repository}/pulls/{pull.number}"))
        if now.head_commit != commits.head:
            raise HeadMoved(f"{pull.name} has been pushed to since it was read", remedy="review it again")
        raise Unavailable(f"{head} does not yet point to {commits.head}")

    persist(attempt, api.patience)


def _fetch_files(git: Git, api: Api, pull: PullRequest, commits: Commits) -> None:
    """Of history, only names are read. Content is fetched for three commits, in one request."""
    trees = [f"{commit}^{{tree}}" for commit in (commits.head, commits.merge_base, commits.target)]
    objects = git.text("rev-list", "--objects", "--quiet", "--missing=print", *trees).split()
    if missing := [oid.removeprefix("?") for oid in objects]:
        # To say that we have a commit would tell the server that we have its files.
        forgetful = git.with_config({"fetch.negotiationAlgorithm": "noop"})
        persist(lambda: _fetch(forgetful, api, pull, missing, _NO_BLOBS), api.patience)


def _fetch(git: Git, api: Api, pull: PullRequest, wanted: list[str], *options: str) -> None:
    url = f"{api.endpoints.server}/{pull.repository}.git"
    secret = base64.b64encode(f"x-access-token:{api.token()}".encode()).decode()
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
