"""Mutes, floors, order, numbers and the gate."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from breakswhen.findings import Finding, Hidden, Mute, Severity
from breakswhen.review.checks.fixes import withhold_if_doubtful
from breakswhen.settings import Settings

_BY_OUTCOME = {"reproduced": -1, "not reproduced": 1}


@dataclass(frozen=True)
class Ranked:
    """The findings sorted into those shown and those not."""

    shown: tuple[Finding, ...]
    hidden: tuple[Hidden, ...]
    tripped: bool
    hides_important: bool
    everything: tuple[Finding, ...]
    """Both kinds, with their numbers, for the next round."""
    last_number: int


def rank(findings: Iterable[Finding], settings: Settings, mutes: Sequence[Mute], last_number: int) -> Ranked:
    shown, hidden, everything = [], [], []
    tripped = hides_important = False
    for finding in sorted(findings, key=_order):
        mute = muting(finding, mutes)
        tripped |= not mute and trips(finding, settings)
        if reason := _reason_to_hide(finding, settings, mute):
            hidden.append(Hidden(withhold_if_doubtful(finding, settings.fix_confidence), reason))
            is_important = finding.severity.reaches(Severity.IMPORTANT) and _is_credible(finding, settings)
            hides_important |= is_important and not mute
        else:
            if not finding.number:
                finding = replace(finding, number=(last_number := last_number + 1))
            shown.append(withhold_if_doubtful(finding, settings.fix_confidence))
        everything.append(finding)
    return Ranked(tuple(shown), tuple(hidden), tripped, hides_important, tuple(everything), last_number)


def muting(finding: Finding, mutes: Sequence[Mute]) -> Mute | None:
    return next((mute for mute in mutes if mute.covers(finding)), None)


def trips(finding: Finding, settings: Settings) -> bool:
    """Whether an unmuted finding fails the gate. What the report shows has no say in it."""
    return (
        settings.fail_on is not None
        and finding.severity.reaches(settings.fail_on)
        and finding.category not in settings.gate.skip
        and _is_credible(finding, settings)
    )


def _is_reproduced(finding: Finding) -> bool:
    return finding.proof is not None and finding.proof.outcome == "reproduced"


def _is_credible(finding: Finding, settings: Settings) -> bool:
    return finding.confidence >= settings.min_confidence or _is_reproduced(finding)


def _reason_to_hide(finding: Finding, settings: Settings, mute: Mute | None) -> str | None:
    if mute:
        return f"muted by {mute.by}" if mute.by else "muted"
    if not _is_credible(finding, settings):
        return f"confidence {finding.confidence:g} is below {settings.min_confidence:g}"
    if settings.only_proved and not _is_reproduced(finding):
        return "not reproduced (--only-proved)"
    if not finding.severity.reaches(settings.min_severity) and not trips(finding, settings):
        return f"milder than {settings.min_severity}"
    return None


def _order(finding: Finding) -> tuple[int, int, float, str, int]:
    outcome = _BY_OUTCOME.get(finding.proof.outcome, 0) if finding.proof else 0
    return outcome, finding.severity.rank, -finding.confidence, finding.file, finding.line or 0
