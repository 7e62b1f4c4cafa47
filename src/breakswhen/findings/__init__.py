"""The values that a review produces, and that every report, store and front door shares."""

from breakswhen.findings.finding import (
    Category,
    Edit,
    Finding,
    Opinion,
    Outcome,
    Proof,
    Severity,
    are_alike,
    squeeze,
)
from breakswhen.findings.look import Look, Observation
from breakswhen.findings.mute import Mute
from breakswhen.findings.review import (
    Closed,
    Coverage,
    Hidden,
    History,
    Overview,
    Review,
    Risk,
    Scan,
    Status,
    UnitResult,
)

__all__ = [
    "Category",
    "Closed",
    "Coverage",
    "Edit",
    "Finding",
    "Hidden",
    "History",
    "Look",
    "Mute",
    "Observation",
    "Opinion",
    "Outcome",
    "Overview",
    "Proof",
    "Review",
    "Risk",
    "Scan",
    "Severity",
    "Status",
    "UnitResult",
    "are_alike",
    "squeeze",
]
