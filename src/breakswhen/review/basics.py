"""Defects that need no model: added secrets, conflict markers and new syntax errors."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from breakswhen.change import Change, Entry, FileChange
from breakswhen.change.exclusions import globs, holds_credentials
from breakswhen.change.tree import REGULAR_MODES
from breakswhen.evidence.syntax import breaks_syntax
from breakswhen.findings import Category, Coverage, Finding, Severity
from breakswhen.review.places import MAX_QUOTE
from breakswhen.review.scope import CREDENTIAL_FILE, Scope, contents
from breakswhen.secrets import MASK, find_secrets
from breakswhen.settings import Settings

SOURCE = "breakswhen"

_HARD_CODED_CREDENTIALS = 798
_LEAK = "anyone who can read the repository or its history uses it; remove it and rotate it"
_MOST_IN_A_FILE = 20
_SEARCHED_THOUGH_EXCLUDED = (CREDENTIAL_FILE, "lockfile", "generated", "minified", "snapshot")
_OFTEN_HARMLESS = re.compile(r"\.(?:npmrc|envrc|pem|tfvars(?:\.json)?|(?:aws|azure)/(?!credentials).*)\Z")
_SETS_A_SECRET = re.compile(rb"""(?i)(?:password|secret|token|_auth|key)["']? ?[:=] ?["']?[\w/+-]{6}""")


def basic_findings(change: Change, scope: Scope, settings: Settings) -> tuple[Finding, ...]:
    found = list(_leaks(change, scope, settings))
    for file in scope.files:
        conflicts = list(_conflicts(file))[:_MOST_IN_A_FILE]
        found += conflicts or (() if change.excerpts else _syntax(file))
    return tuple(found)


def _finding(path: str, category: Category, rule: str, claim: str, breaks_when: str) -> Finding:
    cwe = _HARD_CODED_CREDENTIALS if category == "secret" else None
    return Finding(path, Severity.BLOCKING, category, 0.95, claim, breaks_when, (SOURCE,), rule=rule, cwe=cwe)


def _at(file: FileChange, line: int, finding: Finding) -> Finding:
    return replace(finding, line=line, end_line=line, quote=file.new[line - 1][:MAX_QUOTE], in_diff=True)


def _leaks(change: Change, scope: Scope, settings: Settings) -> Iterator[Finding]:
    """A secret is as public in a file that no model reads. Only vendored code has too many harmless ones."""
    ignored = globs(settings.ignore)
    unread = {each.file for each in scope.coverage if each.reason in _SEARCHED_THOUGH_EXCLUDED}
    entries = [file.entry for file in scope.files if any(MASK in line for line in file.new)]
    entries += (
        entry
        for entry in change.entries
        if entry.path in unread and not ignored.match_file(entry.path)
        if entry.new and entry.new.mode in REGULAR_MODES
    )
    for entry, content in contents(change, entries):
        old, new = (b"", b"") if isinstance(content, Coverage) else content
        if _adds_credential_file(entry, new):
            yield _finding(entry.path, "secret", "credential-file", "A file of credentials is added", _LEAK)
        else:
            yield from islice(_secrets(entry.path, old, new, scope), _MOST_IN_A_FILE)


def _adds_credential_file(entry: Entry, data: bytes) -> bool:
    if not holds_credentials(entry.path) or (entry.old and holds_credentials(entry.old.path)):
        return False
    # No model sees these, but projects commit them so often that only their content can accuse them.
    if _OFTEN_HARMLESS.search(entry.path):
        return bool(_SETS_A_SECRET.search(data)) or any(find_secrets(data))
    return True


def _secrets(path: str, old: bytes, new: bytes, scope: Scope) -> Iterator[Finding]:
    known = {secret.digest for secret in find_secrets(old)}
    for secret in find_secrets(new):
        if secret.digest not in known:
            finding = _finding(path, "secret", "added-secret", f"The change adds {secret.kind}", _LEAK)
            if file := scope.by_path.get(path):
                yield _at(file, secret.line, finding)
            else:
                yield replace(finding, line=secret.line, end_line=secret.line)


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
