"""Moved to `forges`."""

from breakswhen.settings.forges import GitHub, PullRequests

__all__ = ["GitHub", "PullRequests"]
