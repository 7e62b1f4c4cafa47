"""The report in GitLab's Code Quality format, which a merge request shows beside its pipeline."""

import hashlib
import json

from breakswhen.findings import Finding, Review, Severity
from breakswhen.report import sanitize, wording

_SEVERITIES = {Severity.BLOCKING: "blocker", Severity.IMPORTANT: "major", Severity.NIT: "minor"}


def render(review: Review) -> str:
    """The review in GitLab's Code Quality format.

    The format has no status, and an empty list reads as a pass. So an unfinished review gets an entry.
    """
    entries = [_finding(each) for each in review.findings]
    if review.status in ("partial", "failed"):
        text = "; ".join([wording.verdict(review), *review.reasons])
        entries.append(_entry("incomplete", text, "major", "incomplete", ".", 1))
    return json.dumps(entries, indent=2)


def _finding(finding: Finding) -> dict[str, object]:
    text = " — ".join([finding.claim, *(f"{label}: {text}" for label, text in wording.details(finding))])
    severity = _SEVERITIES[finding.severity]
    return _entry(finding.category, text, severity, finding.id, finding.file, finding.line or 1)


def _entry(check: str, text: str, severity: str, key: str, path: str, line: int) -> dict[str, object]:
    return {
        "check_name": f"breakswhen/{check}",
        "description": sanitize.line(text),
        "severity": severity,
        "fingerprint": hashlib.sha256(f"breakswhen {key}".encode()).hexdigest(),
        "location": {"path": path or ".", "lines": {"begin": line}},
    }
