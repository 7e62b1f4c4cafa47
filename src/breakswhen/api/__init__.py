"""The application layer. Every front door, and any Python program, reviews through `Reviewer`."""

from breakswhen.api.job import ReviewJob
from breakswhen.api.reviewer import Reviewer
from breakswhen.api.targets import CommitRange, PullRequestRef, Target, Uncommitted, UnifiedDiff
from breakswhen.errors import Error, UsageError
from breakswhen.findings import Finding, Review

__all__ = [
    "CommitRange",
    "Error",
    "Finding",
    "PullRequestRef",
    "Review",
    "ReviewJob",
    "Reviewer",
    "Target",
    "Uncommitted",
    "UnifiedDiff",
    "UsageError",
]
