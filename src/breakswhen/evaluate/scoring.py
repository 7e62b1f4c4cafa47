"""Results summed up: precision and recall at each floor, for each slice of the cases."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import get_args

from breakswhen.budget import Usage
from breakswhen.evaluate.intervals import Estimate, f1, mean, rate, share
from breakswhen.evaluate.results import CaseResult, Catch, Truth
from breakswhen.findings import Finding, Outcome

FLOORS = tuple(tenths / 10 for tenths in range(10))
_BASES = {"message": "named by a fix", "blame": "by git blame (weaker)"}
_DISPROVED = ("not reproduced", "already there")


@dataclass(frozen=True)
class AuditFigures:
    """What the auditor made of the findings outside the key, in the cases that it audited."""

    real: int
    moot: int
    false: int
    mended: int
    """Those that the project went on to mend, whatever the verdict."""
    real_share: Estimate | None
    precision: Estimate | None
    """The share of all findings that hit a known bug or are real."""


@dataclass(frozen=True)
class Point:
    """The figures of the findings at or above one floor."""

    floor: float
    findings: int
    hits: int
    caught: int
    findings_on_clean_changes: int
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None
    findings_per_clean_change: Estimate | None
    audit: AuditFigures | None


@dataclass(frozen=True)
class Curve:
    """The figures of one slice of the results, at each floor."""

    name: str
    bugs: int
    clean_changes: int
    points: tuple[Point, ...]

    def at(self, floor: float) -> Point:
        return next(point for point in self.points if point.floor == floor)


@dataclass(frozen=True)
class Cost:
    """The means for one review, and the sum."""

    calls: Estimate | None
    look_rounds: Estimate | None
    input_tokens: Estimate | None
    fresh_input_tokens: Estimate | None
    """Those that the provider's cache did not serve."""
    output_tokens: Estimate | None
    cost_usd: Estimate | None
    total: Usage


@dataclass(frozen=True)
class ProofFigures:
    """What came of running the findings, at any confidence."""

    findings: int
    could_run: int
    reproduced: int
    reproduced_hits: Estimate | None
    """The share of the reproduced findings that hit a known bug."""


@dataclass(frozen=True)
class Score:
    """How one model did with one brief. Failed reviews are in `results`, and in no figure."""

    name: str
    prompts: str
    """A hash of the prompts."""
    curves: tuple[Curve, ...]
    """The first is that of all the cases, with no regard to proofs."""
    spend: Cost
    proofs: ProofFigures | None
    results: tuple[CaseResult, ...]

    @property
    def unfinished(self) -> list[CaseResult]:
        return [result for result in self.results if result.status in ("failed", "partial")]


@dataclass(frozen=True)
class Evaluation:
    """A whole run."""

    judge: str | None
    """The model that matched findings to bugs. None when they were matched by location."""
    auditor: str | None
    floor: float
    """The `min_confidence` of the settings, at which the headline figures are taken."""
    scores: tuple[Score, ...]
    paid: Usage
    """What this run paid for, the judge and the auditor included and stored replies not."""


def score(name: str, prompts: str, results: Sequence[CaseResult], floor: float, split: date | None) -> Score:
    scored = [result for result in results if result.status != "failed"]
    floors = sorted({*FLOORS, floor})
    curves = tuple(_curve(label, part, floors) for label, part in _slices(scored, split))
    return Score(name, prompts, curves, _spend(scored), _proofs(scored), tuple(results))


def _slices(results: list[CaseResult], split: date | None) -> Iterator[tuple[str, list[CaseResult]]]:
    yield "all", results
    recent = [result for result in results if split and result.day and result.day >= split]
    if split:
        yield f"since {split}", recent
    catches = [catch for result in results for catch in result.catches]
    if any(catch.holds is not None for catch in catches):
        yield "label holds", _with_bugs(results, _holds)
        if split:
            yield f"label holds, since {split}", _with_bugs(recent, _holds)
    if any(catch.bug.basis == "blame" for catch in catches):
        for basis, label in _BASES.items():
            yield label, _with_bugs(results, partial(_has_basis, basis))
    if _proofs(results):
        proved = [replace(result, findings=tuple(map(_as_proved, result.findings))) for result in results]
        yield "with proofs", proved
        yield (
            "with proofs, less the disproved",
            _with_findings(proved, lambda f: _outcome(f) not in _DISPROVED),
        )
        yield "reproduced only", _with_findings(proved, lambda f: _outcome(f) == "reproduced")


def _as_proved(finding: Finding) -> Finding:
    """The finding at the confidence that decides whether it is shown.

    A review shows a reproduced finding whatever its confidence.
    """
    return replace(finding, confidence=1) if _outcome(finding) == "reproduced" else finding


def _has_basis(basis: str, catch: Catch) -> bool:
    return catch.bug.basis == basis


def _holds(catch: Catch) -> bool:
    return bool(catch.holds)


def _with_bugs(results: list[CaseResult], keep: Callable[[Catch], bool]) -> list[CaseResult]:
    """The results, narrowed to some of their bugs.

    A case that loses all its bugs is dropped, since that does not make it clean.
    """
    return [
        replace(result, catches=kept)
        for result in results
        if (kept := tuple(filter(keep, result.catches))) or not result.catches
    ]


def _with_findings(results: list[CaseResult], keep: Callable[[Finding], bool]) -> list[CaseResult]:
    return [replace(result, findings=tuple(filter(keep, result.findings))) for result in results]


def _curve(name: str, results: list[CaseResult], floors: Sequence[float]) -> Curve:
    bugs, clean = sum(len(r.catches) for r in results), sum(not r.catches for r in results)

    def point(floor: float) -> Point:
        shown = _with_findings(results, lambda finding: finding.confidence >= floor)
        findings = sum(len(r.findings) for r in shown)
        hits = sum(r.is_hit(finding) for r in shown for finding in r.findings)
        caught = sum(len(r.caught(floor)) for r in results)
        on_clean = sum(len(r.findings) for r in shown if not r.catches)
        precision, recall = share(hits, findings), share(caught, bugs)
        figures = (precision, recall, f1(precision, recall), rate(on_clean, clean), _audit(shown))
        return Point(floor, findings, hits, caught, on_clean, *figures)

    return Curve(name, bugs, clean, tuple(map(point, floors)))


def _audit(results: list[CaseResult]) -> AuditFigures | None:
    if not (audited := [result for result in results if result.audits is not None]):
        return None
    audits = [audit for r in audited for finding in r.findings if (audit := r.audit_of(finding))]
    hits = sum(r.is_hit(finding) for r in audited for finding in r.findings)
    real, moot, false = (sum(audit.verdict == truth for audit in audits) for truth in get_args(Truth))
    mended = sum(audit.later == "mended" for audit in audits)
    precision = share(hits + real, hits + len(audits))
    return AuditFigures(real, moot, false, mended, share(real, len(audits)), precision)


def _spend(results: list[CaseResult]) -> Cost:
    usages = [result.usage for result in results]
    total = sum(usages, Usage())
    return Cost(
        mean([usage.calls for usage in usages]),
        mean([len(result.looks) for result in results]),
        mean([usage.input_tokens for usage in usages]),
        mean([usage.input_tokens - usage.cache_read_tokens for usage in usages]),
        mean([usage.output_tokens for usage in usages]),
        None if total.cost_usd is None else mean([usage.cost_usd or 0 for usage in usages]),
        total,
    )


def _proofs(results: list[CaseResult]) -> ProofFigures | None:
    outcomes = Counter(_outcome(finding) for result in results for finding in result.findings)
    if outcomes.total() == outcomes[None]:
        return None
    hits = sum(r.is_hit(f) for r in results for f in r.findings if _outcome(f) == "reproduced")
    could_run = outcomes.total() - outcomes[None] - outcomes["could not run"]
    return ProofFigures(
        outcomes.total(), could_run, outcomes["reproduced"], share(hits, outcomes["reproduced"])
    )


def _outcome(finding: Finding) -> Outcome | None:
    return finding.proof.outcome if finding.proof else None
