"""GitHub and GitHub Enterprise Server."""

from breakswhen.forges import mirrors

__all__ = ["mirrors"]
