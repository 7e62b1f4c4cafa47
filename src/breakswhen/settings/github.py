"""Settings for pull requests."""

from breakswhen.settings.section import Section


class GitHub(Section):
    """Host-only: where we connect, whom we trust, and what we may do there."""


class PullRequests(Section):
    """What a repository may choose about its own pull requests."""
