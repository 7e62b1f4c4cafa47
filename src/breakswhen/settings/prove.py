"""Settings for how `--prove` runs a breaking input."""

from breakswhen.settings.section import Section


class Proofs(Section):
    """Host-only."""
