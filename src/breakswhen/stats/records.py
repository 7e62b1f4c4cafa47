"""What is kept about findings and spending, for a clone or a pull request. It holds no code and no prose."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from breakswhen.findings import Review

Fate = Literal["open", "fixed", "dismissed", "silenced", "gone"]
"""Only a pull request records the last two. `gone` left the change without being called fixed."""


class FindingRecord(NamedTuple):
    """A finding that a user was shown, and what became of it."""

    id: str
    day: str
    """When it was first shown, as YYYY-MM-DD."""
    severity: str
    category: str
    confidence: float
    fate: Fate = "open"


class Spending(NamedTuple):
    """What model calls cost on a day. The cost is None if their price is unknown."""

    day: str
    cost_usd: float | None


@dataclass(frozen=True)
class Activity:
    """The input of the statistics. Each record counts as one finding."""

    findings: tuple[FindingRecord, ...] = ()
    spending: tuple[Spending, ...] = ()
    notes: tuple[str, ...] = ()
    """What the figures leave out, such as records that could not be read."""
    by_host: Mapping[str, Sequence[FindingRecord]] = field(default_factory=dict)
    """The same findings, where they can come from several forges."""


def after_review(records: Iterable[FindingRecord], review: Review, day: str) -> tuple[FindingRecord, ...]:
    """`records` with the findings that `review` shows, and the fates that it tells of."""
    fixed = {each.finding.id for each in review.closed if not each.silenced}
    dismissed = {each.finding.id for each in review.hidden if each.mute}
    known = {each.id: each for each in with_fate(with_fate(records, fixed, "fixed"), dismissed, "dismissed")}
    for each in review.findings:
        new = FindingRecord(each.id, day, each.severity.value, each.category, each.confidence)
        known[each.id] = known.get(each.id, new)._replace(fate="open")
    return tuple(known.values())


def with_departures(records: Sequence[FindingRecord], review: Review) -> tuple[FindingRecord, ...]:
    """`records` with the open findings that `review` no longer has marked as silenced or gone."""
    present = {each.id for each in review.history.findings}
    left = {each.id for each in records if each.fate == "open"} - present
    # A review that did not finish may only have missed them.
    gone = with_fate(records, () if review.status in ("partial", "failed") else left, "gone")
    return with_fate(gone, left & {each.finding.id for each in review.closed}, "silenced")


def with_fate(
    records: Iterable[FindingRecord], ids: Collection[str], fate: Fate
) -> tuple[FindingRecord, ...]:
    return tuple(each._replace(fate=fate) if each.id in ids else each for each in records)
