"""The findings of our own exact checks."""

from dataclasses import replace

from breakswhen.change import FileChange
from breakswhen.findings import Category, Finding, Severity
from breakswhen.review.checks.places import MAX_QUOTE

SOURCE = "breakswhen"
MOST_IN_A_FILE = 20

_HARD_CODED_CREDENTIALS = 798


def exact_finding(path: str, category: Category, rule: str, claim: str, breaks_when: str) -> Finding:
    cwe = _HARD_CODED_CREDENTIALS if category == "secret" else None
    return Finding(path, Severity.BLOCKING, category, 0.95, claim, breaks_when, (SOURCE,), rule=rule, cwe=cwe)


def at_line(file: FileChange, line: int, finding: Finding) -> Finding:
    return replace(finding, line=line, end_line=line, quote=file.new[line - 1][:MAX_QUOTE], in_diff=True)
