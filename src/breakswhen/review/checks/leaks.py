"""Secrets that a change adds."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from breakswhen.change import Change, Entry
from breakswhen.change.exclusions import globs, holds_credentials
from breakswhen.change.tree import REGULAR_MODES
from breakswhen.findings import Coverage, Finding
from breakswhen.review.checks.exact import MOST_IN_A_FILE, at_line, exact_finding
from breakswhen.review.scope import CREDENTIAL_FILE, Scope, contents
from breakswhen.secrets import MASK, find_secrets
from breakswhen.settings import Settings

_LEAK = "anyone who can read the repository or its history uses it; remove it and rotate it"
_SEARCHED_THOUGH_EXCLUDED = (CREDENTIAL_FILE, "lockfile", "generated", "minified", "snapshot")
_OFTEN_HARMLESS = re.compile(r"\.(?:npmrc|envrc|pem|tfvars(?:\.json)?|(?:aws|azure)/(?!credentials).*)\Z")
_SETS_A_SECRET = re.compile(rb"""(?i)(?:password|secret|token|_auth|key)["']? ?[:=] ?["']?[\w/+-]{6}""")


def leaks(change: Change, scope: Scope, settings: Settings) -> Iterator[Finding]:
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
            yield exact_finding(
                entry.path, "secret", "credential-file", "A file of credentials is added", _LEAK
            )
        else:
            yield from islice(_secrets(entry.path, old, new, scope), MOST_IN_A_FILE)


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
            finding = exact_finding(path, "secret", "added-secret", f"The change adds {secret.kind}", _LEAK)
            if file := scope.by_path.get(path):
                yield at_line(file, secret.line, finding)
            else:
                yield replace(finding, line=secret.line, end_line=secret.line)
