"""Settings for the daemon."""

from breakswhen.settings.section import Section


class Daemon(Section):
    """Host-only."""
