"""An AI code reviewer that reports only defects for which it can name the breaking input."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from breakswhen.api import (
        CommitRange,
        Error,
        Finding,
        PullRequestRef,
        Review,
        Reviewer,
        Uncommitted,
        UnifiedDiff,
        UsageError,
    )

__version__ = "0.1.0"
__all__ = [
    "CommitRange",
    "Error",
    "Finding",
    "PullRequestRef",
    "Review",
    "Reviewer",
    "Uncommitted",
    "UnifiedDiff",
    "UsageError",
]


def __getattr__(name: str) -> object:
    """The public names are imported on first use, so that `breakswhen --help` starts at once."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("breakswhen.api"), name)
