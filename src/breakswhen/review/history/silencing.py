"""Telling an edit that hushes a finding from one that mends it."""

import re

from breakswhen.findings import Finding
from breakswhen.review.history.edits import Edits

_SUPPRESSION = re.compile(
    r"\b(?:noqa|nosec|nosemgrep|nolint|NOSONAR|NOLINT|eslint-disable|gitleaks:allow)\b"
    r"|@ts-(?:ignore|expect-error)"
    r"|\b(?:type|pyright|mypy): ?ignore|\b(?:pylint|rubocop): ?disable"
    r"|@Suppress|#\[allow\(|#pragma warning disable"
)
_SKIP = re.compile(
    r"\b(?:mark|pytest|unittest|it|test|describe|t)\.(?:[sS]kip\w*|xfail)\b|\bx(?:it|describe)\("
    r"|@(?:Disabled|Ignore|skip)\b|#\[ignore"
)
_TEST = re.compile(r"\b(?:def|func|fn) [tT]est|\b(?:it|test)\(['\"`]|@Test\b|#\[test\]")


def suppression(finding: Finding, edits: Edits) -> str:
    """The comment that was newly put on or above the finding's lines, in words, if there is one."""
    first, last = (finding.line or 0) - 1, finding.end_line or 0
    lines = edits.get(finding.file, ())
    removed = "\n".join(line.text for line in lines if not line.is_added and line.number <= last + 1)
    added = "\n".join(line.text for line in lines if line.is_added and first <= line.number <= last)
    mark = _SUPPRESSION.search(added)
    return f"a new `{mark[0]}`" if mark and mark[0] not in removed else ""


def lost_test(edits: Edits) -> str:
    """The test that was newly skipped or deleted, in words, if there is one."""
    for path, lines in edits.items():
        added, removed = ("\n".join(e.text for e in lines if e.is_added == side) for side in (True, False))
        if len(_SKIP.findall(added)) > len(_SKIP.findall(removed)):
            return f"a test skipped in {path}"
        if len(_TEST.findall(removed)) > len(_TEST.findall(added)):
            return f"a test deleted from {path}"
    return ""
