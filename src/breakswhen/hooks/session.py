"""What the hooks remember of one agent's session in one work tree, and what the agent has done since."""

import json
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from breakswhen.change import Git
from breakswhen.change.policy import Policy
from breakswhen.change.targets import default_base, open_uncommitted
from breakswhen.errors import Refusal
from breakswhen.secrets import Masker
from breakswhen.store.cache import digest, write_atomically
from breakswhen.store.clone import FOLDER

FORMAT = 1
_KEPT_SECONDS = 30 * 24 * 3_600
_NOT_MADE_HERE = re.compile(
    r"(?:checkout|reset|clone):|(?:pull|merge|rebase)\b.*(?:: Fast-forward|\((?:start|finish|abort)\):)"
)
"""Reflog entries that only move HEAD to a commit which already exists."""


@dataclass(frozen=True)
class Baseline:
    """A moment after which new commits are the agent's."""

    commit: str | None
    time: int

    @classmethod
    def now(cls, git: Git) -> "Baseline":
        return cls(git.commit("HEAD"), int(time.time()))

    def base(self, git: Git) -> str | None:
        """The commit before the agent's first, if it made any. Those that it pulled are not its own."""
        log = git.attempt("log", "--walk-reflogs", f"--since=@{self.time}", "--format=%H %gs", "HEAD", "--")
        entries = [row.partition(" ") for row in log.stdout.decode(errors="replace").split("\n") if row]
        own = {commit for commit, _, action in entries if not _NOT_MADE_HERE.match(action)}
        since = ["--ignore-missing", "HEAD", *([f"^{self.commit}"] if self.commit else []), "--"]
        listing = git.attempt("rev-list", "--first-parent", "--parents", *since).stdout.decode()
        # With the reflog switched off, every new commit may be the agent's.
        made = [row for row in map(str.split, listing.splitlines()) if row[0] in own or not entries]
        if not made:
            return None
        # From before a merge of the default branch, all of that branch's news would count as the agent's.
        has_merged = any(len(row) > 2 for row in made)
        first, *parents = made[-1]
        return (has_merged and default_base(git)) or (parents[0] if parents else first)


@dataclass(frozen=True)
class AgentSession:
    """The state that the last hook of a session left."""

    baseline: Baseline | None = None
    """Moves on only when all the work since it has passed. None until then, if no hook saw the start."""
    tree: str | None = None
    """The work tree's content."""
    outcome: Literal["done", "sent back", "retry"] = "done"
    """`retry` if no review could run and nothing was paid for trying."""
    returns: int = 0
    """How often the agent was sent back in this turn."""
    dismissals: Sequence[str] = ()
    """The ids of the agents' dismissals that the user knows of."""

    @classmethod
    def load(cls, git: Git, name: str) -> "AgentSession | None":
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
            fields = json.loads(_file(git, name).read_bytes())
            if fields.pop("format") == FORMAT:
                return cls(**fields | {"baseline": fields["baseline"] and Baseline(**fields["baseline"])})
        return None

    def save(self, git: Git, name: str) -> None:
        file = _file(git, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, json.dumps({"format": FORMAT, **asdict(self)}).encode())
        for other in file.parent.iterdir():
            with suppress(FileNotFoundError):  # Another session may be at the same task.
                if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    other.unlink()

    def base(self, git: Git) -> str | None:
        """What to review the work tree against, if not HEAD."""
        return self.baseline.base(git) if self.baseline else default_base(git)


def work_tree_id(git: Git) -> str | None:
    """An id for the content of the work tree.

    A commit leaves it as it is. None if there are too many untracked files to hash them quickly.
    """

    def give_up(policy: Policy, untracked: Sequence[str]) -> None:
        raise Refusal("too many untracked files")

    with suppress(Refusal), open_uncommitted(git, Masker(), precheck=give_up) as change:
        return change.head.oid
    return None


def _file(git: Git, name: str) -> Path:
    return git.path(FOLDER) / "sessions" / f"{digest(name)[:32]}.json"
