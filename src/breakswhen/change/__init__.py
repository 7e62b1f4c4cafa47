"""What is under review: git, trees, diffs and exclusions. Nothing here checks out or follows a link."""

from breakswhen.change.change import Change
from breakswhen.change.diff import Entry, FileChange, Hunk
from breakswhen.change.git import Git
from breakswhen.change.tree import Tree

__all__ = ["Change", "Entry", "FileChange", "Git", "Hunk", "Tree"]
