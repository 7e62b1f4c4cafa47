"""The report for programs. Within one `format`, fields are added and never changed."""

import json
from collections import Counter
from dataclasses import asdict

from breakswhen.findings import Finding, Review, Severity
from breakswhen.report import wording

FORMAT = 1


def render(review: Review) -> str:
    """ASCII only, so that no character in it can act on a terminal or depend on a code page."""
    severities = Counter(finding.severity for finding in review.findings)
    report = {
        "format": FORMAT,
        "status": review.status,
        "reasons": review.reasons,
        "target": review.target,
        "summary": review.overview.summary,
        "risk": review.overview.risk,
        "effort": review.overview.effort,
        "walkthrough": dict(review.overview.walkthrough),
        "safe_to_merge": review.safe_to_merge,
        "gate": {"fail_on": review.gate, "tripped": review.tripped},
        "counts": {severity: severities[severity] for severity in Severity},
        "findings": [_finding(finding, review) for finding in review.findings],
        "hidden": [_finding(each.finding, review) | {"reason": each.reason} for each in review.hidden],
        "closed": [
            _finding(each.finding, review) | {"silenced": each.silenced, "how": each.how}
            for each in review.closed
        ],
        "coverage": [asdict(entry) for entry in review.coverage],
        "scans": [asdict(scan) for scan in review.scans],
        "notes": review.notes,
        "models": review.models,
        "usage": asdict(review.usage),
        "calls": [asdict(call) for call in review.calls],
    }
    return json.dumps(report, indent=2)


def _finding(finding: Finding, review: Review) -> dict[str, object]:
    return {
        "number": finding.number,
        **asdict(finding),
        "agreement": wording.agreement(finding, review.models),
    }
