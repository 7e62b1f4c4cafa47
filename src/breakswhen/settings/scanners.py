"""Settings for which scanners run, and how."""

from breakswhen.settings.section import Section


class Scanners(Section):
    """Host-only."""
