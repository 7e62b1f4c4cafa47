"""Defects that need no model: added secrets, conflict markers and new syntax errors."""

from collections.abc import Iterator

from breakswhen.change import Change, FileChange
from breakswhen.evidence.syntax import breaks_syntax
from breakswhen.findings import Finding
from breakswhen.review.checks.exact import MOST_IN_A_FILE, at_line, exact_finding
from breakswhen.review.checks.leaks import leaks
from breakswhen.review.scope import Scope
from breakswhen.settings import Settings


def basic_findings(change: Change, scope: Scope, settings: Settings) -> tuple[Finding, ...]:
    found = list(leaks(change, scope, settings))
    for file in scope.files:
        conflicts = list(_conflicts(file))[:MOST_IN_A_FILE]
        found += conflicts or (() if change.excerpts else _syntax(file))
    return tuple(found)


def _conflicts(file: FileChange) -> Iterator[Finding]:
    opened = None
    for number in (number for hunk in file.hunks for number in hunk.new):
        if file.new[number - 1].startswith("<<<<<<< "):
            opened = number
        elif opened and file.new[number - 1].startswith(">>>>>>> "):
            claim, breaks = (
                "A merge conflict is left unresolved",
                "the file is read: it holds both sides and markers",
            )
            yield at_line(file, opened, exact_finding(file.path, "logic", "conflict-marker", claim, breaks))
            opened = None


def _syntax(file: FileChange) -> Iterator[Finding]:
    if line := breaks_syntax(file):
        finding = exact_finding(
            file.path, "logic", "syntax-error", "The file does not parse", "it is compiled or loaded"
        )
        yield at_line(file, line, finding)
