"""Defects that need no model: added secrets, conflict markers and new syntax errors."""

import re
from collections.abc import Iterator
from dataclasses import replace

from breakswhen.change import Change, FileChange
from breakswhen.change.diff import Blob
from breakswhen.change.exclusions import globs, holds_credentials
from breakswhen.change.tree import REGULAR_MODES
from breakswhen.evidence.syntax import breaks_syntax
from breakswhen.findings import Category, Finding, Severity
from breakswhen.review.places import MAX_QUOTE
from breakswhen.review.scope import Scope
from breakswhen.secrets import MASK, find_secrets
from breakswhen.settings import Settings

SOURCE = "breakswhen"

_HARD_CODED_CREDENTIALS = 798
_LEAK = "anyone who can read the repository or its history uses it; remove it and rotate it"
_MOST_IN_A_FILE = 20
_OFTEN_HARMLESS = re.compile(r"\.(?:npmrc|envrc|pem|tfvars(?:\.json)?|(?:aws|azure)/(?!credentials).*)\Z")
_SETS_A_SECRET = re.compile(rb"""(?i)(?:password|secret|token|_auth|key)["']? ?[:=] ?["']?[\w/+-]{6}""")


def basic_findings(change: Change, scope: Scope, settings: Settings) -> tuple[Finding, ...]:
    found = list(_credential_files(change, settings))
    with_masks = [file for file in scope.files if any(MASK in line for line in file.new)]
    blobs = change.git.blobs([side.oid for file in with_masks for side in file.entry.sides])
    for file in with_masks:
        found += list(_secrets(file, blobs))[:_MOST_IN_A_FILE]
    for file in scope.files:
        conflicts = list(_conflicts(file))[:_MOST_IN_A_FILE]
        found += conflicts or (() if change.excerpts else _syntax(file))
    return tuple(found)


def _finding(path: str, category: Category, rule: str, claim: str, breaks_when: str) -> Finding:
    cwe = _HARD_CODED_CREDENTIALS if category == "secret" else None
    return Finding(path, Severity.BLOCKING, category, 0.95, claim, breaks_when, (SOURCE,), rule=rule, cwe=cwe)


def _at(file: FileChange, line: int, finding: Finding) -> Finding:
    return replace(finding, line=line, end_line=line, quote=file.new[line - 1][:MAX_QUOTE], in_diff=True)


def _credential_files(change: Change, settings: Settings) -> Iterator[Finding]:
    ignored = globs(settings.ignore)
    for entry in change.entries:
        new = None if entry.old or ignored.match_file(entry.path) else entry.new
        if (
            new
            and new.mode in REGULAR_MODES
            and holds_credentials(new.path)
            and not _is_harmless(new, change)
        ):
            yield _finding(new.path, "secret", "credential-file", "A file of credentials is added", _LEAK)


def _is_harmless(file: Blob, change: Change) -> bool:
    """No model sees these, but projects commit them so often that only their content can accuse them."""
    if not _OFTEN_HARMLESS.search(file.path):
        return False
    data = change.git.blobs([file.oid])[file.oid]
    return not (_SETS_A_SECRET.search(data) or any(find_secrets(data)))


def _secrets(file: FileChange, blobs: dict[str, bytes]) -> Iterator[Finding]:
    old, new = (blobs[side.oid] if side else b"" for side in (file.entry.old, file.entry.new))
    known = {secret.digest for secret in find_secrets(old)}
    for secret in find_secrets(new):
        if secret.digest not in known:
            claim = f"The change adds {secret.kind}"
            yield _at(file, secret.line, _finding(file.path, "secret", "added-secret", claim, _LEAK))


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
            yield _at(file, opened, _finding(file.path, "logic", "conflict-marker", claim, breaks))
            opened = None


def _syntax(file: FileChange) -> Iterator[Finding]:
    if line := breaks_syntax(file):
        finding = _finding(
            file.path, "logic", "syntax-error", "The file does not parse", "it is compiled or loaded"
        )
        yield _at(file, line, finding)
