"""Defects that need no model: added secrets, conflict markers and new syntax errors. Each must be certain."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from breakswhen.change import Change, FileChange
from breakswhen.change.content import unmasked_lines
from breakswhen.evidence.languages import is_component
from breakswhen.evidence.syntax import breaks_syntax, syntax_errors
from breakswhen.findings import Finding
from breakswhen.review.checks.exact import MOST_IN_A_FILE, at_line, exact_finding
from breakswhen.review.checks.leaks import leaks
from breakswhen.review.scope import Scope
from breakswhen.settings import Settings

_OPENS_A_CONFLICT = re.compile(r"<{7} (?!SEARCH|ORIGINAL)")  # Those two are how coding agents write edits.
_SHOWS_CONFLICTS = re.compile(r"(?i)(?:fixtures?|test-?data|snapshots?)_*/|(?:test|doc|spec).*conflict")


def basic_findings(change: Change, scope: Scope, settings: Settings) -> tuple[Finding, ...]:
    found = list(leaks(change, scope, settings))
    for file in scope.files:
        found += _conflicts(file) or (() if change.excerpts else _syntax(change, file))
    return tuple(found)


def _conflicts(file: FileChange) -> list[Finding]:
    """Findings for the merge conflicts that a file was left with.

    Markers in a file that parses are within a string, as in the tests of a merge tool.
    """
    starts = list(islice(_conflict_starts(file), MOST_IN_A_FILE)) if "=======" in file.new else []
    if not starts or _SHOWS_CONFLICTS.search(file.path):
        return []
    if not is_component(file.path) and syntax_errors(file.path, file.new) == []:
        return []
    claim, breaks = "A merge conflict is left unresolved", "the file is read: it holds both sides and markers"
    return [
        at_line(file, n, exact_finding(file.path, "logic", "conflict-marker", claim, breaks)) for n in starts
    ]


def _conflict_starts(file: FileChange) -> Iterator[int]:
    added = {number for hunk in file.hunks for number in hunk.new}
    is_markdown = file.path.lower().endswith((".md", ".mdx", ".markdown"))
    opened, is_divided, in_example = None, False, False
    for number, line in enumerate(file.new, 1):
        if is_markdown and not opened and line.startswith(("```", "~~~")):
            in_example = not in_example
        elif line.startswith("<") and number in added and not in_example and _OPENS_A_CONFLICT.match(line):
            opened, is_divided = number, False
        elif opened and line == "=======":
            is_divided = True
        elif opened and is_divided and line.startswith(">>>>>>> "):
            yield opened
            opened = None


def _syntax(change: Change, file: FileChange) -> Iterator[Finding]:
    if not breaks_syntax(file):
        return
    # A mask can itself break the syntax, as in place of a number.
    data = change.head.raw([file.path]).get(file.path, b"")
    if line := breaks_syntax(replace(file, new=unmasked_lines(file.path, data))):
        claim, breaks = "The file does not parse", "it is compiled or loaded"
        yield at_line(file, line, exact_finding(file.path, "logic", "syntax-error", claim, breaks))
