"""The report as SARIF 2.1.0, for code scanning services and editors."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict
from urllib.parse import quote

from breakswhen import __version__
from breakswhen.findings import Edit, Finding, Review, Severity
from breakswhen.report import sanitize, wording

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {Severity.BLOCKING: "error", Severity.IMPORTANT: "warning", Severity.NIT: "note"}
_SECURITY = ("security", "secret", "dependency")

_Object = dict[str, object]


def render(review: Review) -> str:
    rules = {_rule_id(finding): _rule(finding) for finding in review.findings}
    run = {
        "tool": {"driver": {"name": "breakswhen", "version": __version__, "rules": list(rules.values())}},
        "invocations": [
            {
                "executionSuccessful": review.status in ("complete", "skipped"),
                "exitCode": review.exit_code,
                "toolExecutionNotifications": list(_notifications(review)),
            }
        ],
        "results": [_result(finding, review) for finding in review.findings],
        "properties": {
            "status": review.status,
            "summary": review.summary,
            "risk": review.risk,
            "effort": review.effort,
            "safeToMerge": review.safe_to_merge,
            "counts": wording.tally(review),
            "coverage": [asdict(entry) for entry in review.coverage],
            "models": review.models,
            "usage": asdict(review.usage),
        },
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule_id(finding: Finding) -> str:
    """The SARIF rule that a finding belongs to.

    Services read a CWE from the rule and not from the result, so each CWE is a rule of its own.
    """
    return f"{finding.category}/cwe-{finding.cwe}" if finding.cwe else finding.category


def _rule(finding: Finding) -> _Object:
    tags: list[str] = [finding.category]
    if finding.category in _SECURITY:
        tags.append("security")
    if finding.cwe:
        tags.append(f"external/cwe/cwe-{finding.cwe:03}")
    title = f"Defect of category {finding.category}" + (f" (CWE-{finding.cwe})" if finding.cwe else "")
    return {
        "id": _rule_id(finding),
        "shortDescription": {"text": title},
        "properties": {"tags": sorted({*tags})},
    }


def _result(finding: Finding, review: Review) -> _Object:
    facts = [
        *wording.details(finding),
        *([("proof", wording.outcome(finding.proof))] if finding.proof else []),
    ]
    result: _Object = {
        "ruleId": _rule_id(finding),
        "level": _LEVELS[finding.severity],
        "message": _message("\n".join([finding.claim, *(f"{label}: {text}" for label, text in facts)])),
        "locations": [_location(finding.file, _region(finding))],
        # GitHub's code scanning tells alerts apart by the second key alone.
        "partialFingerprints": {"breakswhen/v1": finding.id, "primaryLocationLineHash": f"{finding.id}:1"},
        "properties": {
            "number": finding.number,
            "severity": finding.severity,
            "confidence": finding.confidence,
            "sources": finding.sources,
            "agreement": wording.agreement(finding, review.models),
            "proof": finding.proof and asdict(finding.proof),
        },
    }
    if finding.fix is not None and finding.line and not finding.old_line:
        edits = [Edit(finding.line, finding.end_line or finding.line, finding.fix), *finding.more_edits]
        replacements = [
            {
                "deletedRegion": {"startLine": edit.line, "endLine": edit.end_line},
                "insertedContent": {"text": edit.text},
            }
            for edit in sorted(edits, key=lambda edit: edit.line)
        ]
        change = {"artifactLocation": _artifact(finding.file), "replacements": replacements}
        result["fixes"] = [{"artifactChanges": [change]}]
    return result


def _notifications(review: Review) -> Iterator[_Object]:
    level = "note" if review.status == "skipped" else "error"
    if review.status != "complete":
        yield {"level": level, "message": _message("\n".join([wording.verdict(review), *review.reasons]))}
    for files in wording.left_out(review, "unreviewed", str):
        yield {"level": "error", "message": _message(f"not reviewed: {files}")}
    for note in (*wording.scanner_gaps(review), *review.notes):
        yield {"level": "note", "message": _message(note)}


def _message(text: str) -> _Object:
    """A finding's SARIF message, with links escaped.

    In a SARIF message, `[text](target)` is a link even in plain text.
    """
    return {"text": re.sub(r"\](?=\()", "] ", sanitize.terminal(text))}


def _region(finding: Finding) -> _Object:
    """A finding's lines, as a SARIF region.

    GitHub refuses a result with no region, so a finding about a whole file stands on its first line.
    """
    first = finding.line or 1
    return {"startLine": first, "endLine": max(first, finding.end_line or first)}


def _location(file: str, region: _Object) -> _Object:
    return {"physicalLocation": {"artifactLocation": _artifact(file), "region": region}}


def _artifact(file: str) -> _Object:
    return {"uri": quote(file, errors="replace") or ".", "uriBaseId": "%SRCROOT%"}
