"""Mutes, floors, order, numbers and the gate."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from breakswhen.findings import Finding, Hidden, Mute, Review
from breakswhen.review.checks.fixes import withhold_if_doubtful
from breakswhen.settings import Settings

_BY_OUTCOME = {"reproduced": -1, "not reproduced": 1}


def rank(review: Review, settings: Settings) -> Review:
    """Sort the open findings of `review.history` into the shown and the hidden, and decide the gate.

    A finding gets its number when it is first shown.
    """
    history, numbers = review.history, count(review.history.last_number + 1)
    shown, hidden, everything = [], [], []
    for finding in sorted(history.findings, key=_order):
        mute = muting(finding, history.mutes)
        if reason := _muted_by(mute) if mute else _reason_to_hide(finding, settings):
            hidden.append(Hidden(withhold_if_doubtful(finding, settings.fix_confidence), reason, mute=mute))
        else:
            finding = replace(finding, number=finding.number or next(numbers))
            shown.append(withhold_if_doubtful(finding, settings.fix_confidence))
        everything.append(finding)
    unmuted = [each.finding for each in hidden if not each.mute]
    return replace(
        review,
        findings=tuple(shown),
        hidden=(*hidden, *review.hidden),
        tripped=any(trips(each, settings) for each in (*shown, *unmuted)),
        hides_important=any(is_serious(each, settings) for each in unmuted),
        history=replace(history, findings=tuple(everything), last_number=next(numbers) - 1),
    )


def apply_mutes(review: Review, mutes: Sequence[Mute], settings: Settings) -> Review:
    """`review`, ranked again under `mutes`. Its `history` must hold its open findings."""
    ranked = {finding.id for finding in review.history.findings}
    set_aside = tuple(each for each in review.hidden if each.finding.id not in ranked)
    return rank(
        replace(review, hidden=set_aside, history=replace(review.history, mutes=tuple(mutes))), settings
    )


def muting(finding: Finding, mutes: Iterable[Mute]) -> Mute | None:
    return next((mute for mute in mutes if mute.covers(finding)), None)


def trips(finding: Finding, settings: Settings) -> bool:
    """Whether an unmuted finding fails the gate. What the report shows has no say in it."""
    return (
        settings.fail_on is not None
        and finding.severity.reaches(settings.fail_on)
        and finding.category not in settings.gate.skip
        and _is_credible(finding, settings)
    )


def has_lost(hidden: Iterable[Hidden], settings: Settings) -> bool:
    """Whether a finding that is serious, or would trip the gate, could not be read or placed."""
    lost = (each.finding for each in hidden if each.lost)
    return any(is_serious(each, settings) or trips(each, settings) for each in lost)


def is_serious(finding: Finding, settings: Settings) -> bool:
    """Whether it is likely enough to be shown, and more than a nit."""
    return finding.severity.is_serious and _is_credible(finding, settings)


def _is_credible(finding: Finding, settings: Settings) -> bool:
    return finding.confidence >= settings.min_confidence or finding.is_reproduced


def _muted_by(mute: Mute) -> str:
    return f"muted by {mute.by}" if mute.by else "muted"


def _reason_to_hide(finding: Finding, settings: Settings) -> str | None:
    if not _is_credible(finding, settings):
        return f"confidence {finding.confidence:g} is below {settings.min_confidence:g}"
    if settings.only_proved and not finding.is_reproduced:
        return "not reproduced (`only_proved`)"
    if not finding.severity.reaches(settings.min_severity) and not trips(finding, settings):
        return f"milder than {settings.min_severity}"
    return None


def _order(finding: Finding) -> tuple[bool, int, int, float, str, int]:
    outcome = _BY_OUTCOME.get(finding.proof.outcome, 0) if finding.proof else 0
    is_nit = not finding.severity.is_serious
    return is_nit, outcome, finding.severity.rank, -finding.confidence, finding.file, finding.line or 0
