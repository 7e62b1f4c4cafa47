"""The report for programs. Within one `format`, fields are added and never changed."""

import json
from dataclasses import asdict

from breakswhen.findings import Finding, Mute, Review
from breakswhen.report import wording

FORMAT = 1
_INTERNAL = ("causes", "neighbours", "fingerprint", "is_repeated")


def render(review: Review) -> str:
    """The review as JSON.

    ASCII only, so that no character in it can act on a terminal or depend on a code page.
    """
    report = {
        "format": FORMAT,
        "status": review.status,
        "reasons": review.reasons,
        "target": review.target,
        "summary": review.summary,
        "risk": review.risk,
        "effort": review.effort,
        "walkthrough": dict(review.walkthrough),
        "safe_to_merge": review.safe_to_merge,
        "gate": {"fail_on": review.gate, "tripped": review.tripped},
        "counts": review.counts,
        "findings": [_finding(finding, review) for finding in review.findings],
        "hidden": [
            _finding(each.finding, review) | {"reason": each.reason, "dismissal": _dismissal(each.mute)}
            for each in review.hidden
        ],
        "closed": [
            _finding(each.finding, review) | {"silenced": each.silenced, "how": each.how}
            for each in review.closed
        ],
        "coverage": [asdict(entry) for entry in review.coverage],
        "scans": [asdict(scan) for scan in review.scans],
        "looks": [asdict(look) for look in review.looks],
        "notes": review.notes,
        "models": review.models,
        "usage": asdict(review.usage),
        "calls": [asdict(call) for call in review.calls],
    }
    return json.dumps(report, indent=2)


def _dismissal(mute: Mute | None) -> dict[str, object] | None:
    return {"by": mute.by, "by_agent": mute.by_agent, "at": mute.at, "reason": mute.reason} if mute else None


def _finding(finding: Finding, review: Review) -> dict[str, object]:
    return {
        "number": finding.number,
        **{name: value for name, value in asdict(finding).items() if name not in _INTERNAL},
        "agreement": wording.agreement(finding, review.models),
    }
