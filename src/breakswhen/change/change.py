"""The thing under review, whichever front door it came through."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from breakswhen.change.diff import Entry, changed_entries
from breakswhen.change.git import Git
from breakswhen.change.policy import Policy
from breakswhen.change.tree import Tree
from breakswhen.findings import Coverage


@dataclass(frozen=True)
class Change:
    """Two git trees and what is known about them. It lasts as long as the `with` block that opened it."""

    label: str
    """The target in a few words, for reports."""
    base: Tree
    head: Tree
    policy: Policy
    base_commit: str | None = None
    """The merge base. History that informs a review starts here and goes back."""
    head_commit: str | None = None
    """Set when `head` is exactly a commit's tree, and None for uncommitted work."""
    description: str = ""
    """The author's own words, such as commit messages or a pull request's title and body. Untrusted."""
    left_out: tuple[Coverage, ...] = ()
    """Changed files that are not in `head` as they are on disk, and why."""
    fork: bool = False
    """Whether it comes from someone whose code must never run."""
    excerpts: Mapping[str, frozenset[int]] = field(default_factory=dict)
    """For a patch that fits no checkout, the lines that it shows of each new file. The rest are blank."""
    default_branch: str | None = None
    """Set when there was no uncommitted work, so that the commits ahead of this branch were taken instead."""

    @property
    def git(self) -> Git:
        return self.head.git

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        return changed_entries(self.git, self.base.oid, self.head.oid)

    def repository_settings(self) -> bytes | None:
        """The settings file that counts for this change."""
        return self.policy.settings_file()
