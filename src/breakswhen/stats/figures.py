"""The figures of `breakswhen stats`, computed from plain records."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

from breakswhen.findings import Severity
from breakswhen.stats.records import Activity, FindingRecord, Spending

_CONFIDENCE_FLOORS = (0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_FEWEST_DISMISSED = 10
_DISMISSALS_PER_FIX = 4
"""A floor is suggested only if it hides this many dismissed findings for each fixed one."""


@dataclass(frozen=True)
class Counts:
    """What became of some findings."""

    fixed: int
    dismissed: int
    open: int
    gone: int = 0
    """Those that left a pull request without being called fixed."""

    @classmethod
    def of(cls, records: Iterable[FindingRecord]) -> "Counts":
        fates = Counter([each.fate for each in records])
        return cls(fates["fixed"], fates["dismissed"], fates["open"] + fates["silenced"], fates["gone"])

    @property
    def raised(self) -> int:
        return self.fixed + self.dismissed + self.open + self.gone

    @property
    def acted_on(self) -> float | None:
        """The share that led to a fix."""
        return self.fixed / self.raised if self.raised else None


@dataclass(frozen=True)
class SuggestedFloor:
    """A setting, and the findings on record that it would have hidden."""

    setting: str
    value: float | str
    hides: Counts


@dataclass(frozen=True)
class Statistics:
    """All the figures of `stats`. A cost is that of the calls whose price is known, or None if none is."""

    scope: str
    total: Counts
    cost_usd: float | None
    by: Mapping[str, Mapping[str, Counts]]
    """By week, severity, category and confidence, and the daemon's by host. A week goes by its Monday."""
    weekly_cost: Mapping[str, float | None]
    floors: tuple[SuggestedFloor, ...]
    notes: tuple[str, ...]

    @property
    def cost_per_fix(self) -> float | None:
        return self.cost_usd / self.total.fixed if self.cost_usd is not None and self.total.fixed else None


def statistics(activity: Activity, scope: str, since: date | None = None) -> Statistics:
    first = since.isoformat() if since else ""
    records = [each for each in activity.findings if each.day >= first]
    spending = [each for each in activity.spending if each.day >= first]
    monday = cache(_monday)
    spent: dict[str, list[Spending]] = defaultdict(list)
    for each in spending:
        spent[monday(each.day)].append(each)
    raised = _grouped(records, lambda each: monday(each.day))
    weeks = {week: raised.get(week, Counts(0, 0, 0)) for week in sorted({*raised, *spent})}
    severities = _grouped(records, lambda each: each.severity)
    categories = _grouped(records, lambda each: each.category)
    by = {
        "week": weeks,
        "severity": {level.value: severities[level] for level in Severity if level in severities},
        "category": dict(sorted(categories.items(), key=lambda item: -item[1].raised)),
        "confidence": dict(reversed(_grouped(records, _confidence_band).items())),
    }
    for host, found in sorted(activity.by_host.items()):
        by.setdefault("host", {})[host] = Counts.of(each for each in found if each.day >= first)
    is_partial = any(each.cost_usd is None for each in spending)
    notes = (*activity.notes, *(["the cost leaves out calls whose price is unknown"] if is_partial else []))
    weekly_cost = {week: _cost(spent[week]) for week in weeks}
    return Statistics(
        scope, Counts.of(records), _cost(spending), by, weekly_cost, tuple(_floors(records)), notes
    )


def _grouped(records: Iterable[FindingRecord], key: Callable[[FindingRecord], str]) -> dict[str, Counts]:
    groups: dict[str, list[FindingRecord]] = defaultdict(list)
    for each in records:
        groups[key(each)].append(each)
    return {name: Counts.of(groups[name]) for name in sorted(groups)}


def _monday(day: str) -> str:
    when = date.fromisoformat(day)
    return (when - timedelta(days=when.weekday())).isoformat()


def _confidence_band(record: FindingRecord) -> str:
    tenth = min(int(record.confidence * 10), 9)
    return f"{tenth / 10:.1f}-{(tenth + 1) / 10:.1f}"


def _cost(spending: Sequence[Spending]) -> float | None:
    known = [each.cost_usd for each in spending if each.cost_usd is not None]
    return round(sum(known, 0.0), 6) if known or not spending else None


def _floors(records: Sequence[FindingRecord]) -> Iterator[SuggestedFloor]:
    by_confidence = [
        SuggestedFloor("min_confidence", floor, hidden)
        for floor in _CONFIDENCE_FLOORS
        if (hidden := _worth_hiding([each for each in records if each.confidence < floor], records))
    ]
    if by_confidence:
        yield max(by_confidence, key=lambda each: _gain(each.hides))
    if nits := _worth_hiding([each for each in records if each.severity == Severity.NIT], records):
        yield SuggestedFloor("min_severity", Severity.IMPORTANT.value, nits)


def _worth_hiding(hidden: Sequence[FindingRecord], records: Sequence[FindingRecord]) -> Counts | None:
    """The counts of `hidden`, if people mostly dismissed those and mostly did not dismiss the others."""
    counts = Counts.of(hidden)
    if counts.dismissed < _FEWEST_DISMISSED or _gain(counts) < 0:
        return None
    loses_a_blocker = any(each.fate == "fixed" and each.severity == Severity.BLOCKING for each in hidden)
    others_are_better = _gain(Counts.of(records)) < _gain(counts)
    return counts if others_are_better and not loses_a_blocker else None


def _gain(hidden: Counts) -> int:
    return hidden.dismissed - _DISMISSALS_PER_FIX * hidden.fixed
