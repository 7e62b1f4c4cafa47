"""A candidate for the listing, and what each kind is worth."""

from dataclasses import dataclass

from breakswhen.evidence.source import Source

LONGEST_PASSAGE = 16

Reaches = tuple[tuple[int, float], ...]
"""Distances from a hunk, each with the worth of a line within it. A line within several has the sum."""


class Worth:
    """Relative values, rounded from how often real fixes landed in each kind of snippet.

    Definitions rank higher than that alone would put them: few need mending, but they explain the rest.
    """

    LINE_IN_FUNCTION = ((7, 0.01), (14, 0.01), (24, 0.08), (44, 0.025), (80, 0.035))
    LINE_NEARBY = ((7, 0.02), (14, 0.05), (24, 0.015), (44, 0.025))
    FUNCTION = 2.5
    FILE = 2.5
    ECHO = 2.2
    ECHO_IN_FUNCTION = 6.0
    SHARED_STATE = 3.3
    CALLEE = 3.0
    NEARBY_CALLEE = 1.2
    CALLER = 7.0
    STRANDED_CALLER = 30.0
    SIBLING = 4.0
    SUPERTYPE = 2.0
    USE = 2.0
    COMPANION = 3.0
    TYPE_FACTOR = 0.4
    """Two pieces of code that name one type have less in common than two that share a value."""


@dataclass(frozen=True)
class Snippet:
    """Lines that are shown together or not at all."""

    source: Source
    lines: range
    worth: float
    """Of each line. A line that several snippets hold is worth their sum."""
    reason: str = ""
    """Why a file outside the diff is shown, in a few words."""
