"""Secrets that a change adds, in its files or in any of its commits."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from breakswhen.change import Change, Entry
from breakswhen.change.content import as_utf8, is_binary
from breakswhen.change.diff import Blob
from breakswhen.change.exclusions import globs, holds_credentials, kind_by_name
from breakswhen.change.git import decode_path
from breakswhen.change.tree import REGULAR_MODES
from breakswhen.findings import Coverage, Finding
from breakswhen.review.checks.exact import MOST_IN_A_FILE, at_line, exact_finding
from breakswhen.review.scope import NOT_SEARCHED, Scope, contents
from breakswhen.secrets import Secret, assigned_secrets, find_secrets
from breakswhen.settings import Settings
from breakswhen.store.cache import digest

IN_HISTORY = "secret-in-history"

_LEAK = "anyone who can read the repository or its history uses it; remove it and rotate it"
_LEAK_IN_HISTORY = "anyone who can read that commit uses it; rotate it, and rewrite the branch without it"
_COMMIT_OR_FILE = re.compile(rb"commit (\w+)\0|:\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0")
_NAMELESS_CREDENTIAL = re.compile(
    r"(?m)\A[0-9a-f]{32,}\s*\Z"  # A bare key, as Rails keeps.
    r"|^[\w.*/-]+:[\d*]+:[^:\s]+:[^:\s]+:[^\s$<{]+\s*$"  # .pgpass
    r"|^[\w.@-]+:\{SHA\}|^Private-Lines: \d"  # .htpasswd and PuTTY
)
_ENCRYPTED = re.compile(r"ENC[\[(]|EJ\[|\bencrypted:|\{cipher\}|PUBLIC_KEY")
_KEY_STORE_MARKS = tuple(
    map(bytes.fromhex, ("2a864886f70d010c0a0102", "2b060104012a021101", "03d9a29a67fb4bb5"))
)
"""The mark of a private key in PKCS #12 and in a Java key store, and that of a KeePass database."""


def leaks(change: Change, scope: Scope, settings: Settings) -> Iterator[Finding]:
    """A finding for each secret that the change adds.

    A secret is as public in a file that no model reads. Only vendored code has too many harmless ones.
    """
    ignored, reasons = globs(settings.ignore), {each.file: each.reason for each in scope.coverage}

    def is_searched(path: str) -> bool:
        if path in reasons or path in scope.by_path:
            return not ignored.match_file(path) and reasons.get(path) not in NOT_SEARCHED
        return not ignored.match_file(path) and kind_by_name(path) != "vendored"

    entries = [each for each in change.entries if each.new and each.new.mode in REGULAR_MODES]
    for entry, old, new in _read(change, [each for each in entries if is_searched(each.path)]):
        found = list(islice(_added(entry.path, old, new), MOST_IN_A_FILE))
        yield from (_in_file(entry.path, secret, scope) for secret in found)
        if not found and entry.path not in change.head and (gained := _gained_credentials(entry, old, new)):
            yield _leak(entry.path, "credential-file", "The change adds {}", gained, _LEAK)
    yield from islice(_in_history(change, is_searched), MOST_IN_A_FILE)


def _read(change: Change, entries: Sequence[Entry]) -> Iterator[tuple[Entry, bytes, bytes]]:
    regular = [
        each if each.old and each.old.mode in REGULAR_MODES else replace(each, old=None) for each in entries
    ]
    return ((entry, *sides) for entry, sides in contents(change, regular) if not isinstance(sides, Coverage))


def _text(path: str, data: bytes) -> str:
    return "" if is_binary(data) else as_utf8(path, data).decode(errors="replace")


def _added(path: str, old: bytes, new: bytes) -> list[Secret]:
    found = list(find_secrets(_text(path, new)))
    known = {secret.fingerprint for secret in find_secrets(_text(path, old))} if found else ()
    return [secret for secret in found if secret.fingerprint not in known]


def _in_file(path: str, secret: Secret, scope: Scope) -> Finding:
    finding = _leak(path, "added-secret", "The change adds {}", secret, _LEAK)
    if file := scope.by_path.get(path):
        return at_line(file, secret.line, finding)
    return replace(finding, line=secret.line, end_line=secret.line)


def _leak(path: str, rule: str, claim: str, secret: Secret, breaks_when: str) -> Finding:
    claim = claim.format(f"{secret.kind} (fingerprint {secret.fingerprint})")
    return replace(exact_finding(path, "secret", rule, claim, breaks_when), fingerprint=secret.fingerprint)


def _gained_credentials(entry: Entry, old: bytes, new: bytes) -> Secret | None:
    """The secret values that a credential file gains.

    No model reads a file that is named for credentials, so here a value needs no provider's shape.
    """
    if entry.old and not holds_credentials(entry.old.path):
        old = b""
    return _as_one(_credentials(entry.path, new) - _credentials(entry.path, old))


def _as_one(values: set[object]) -> Secret | None:
    # So short that it cannot confirm a guess at a weak password.
    return Secret("credentials", 1, digest(sorted(map(str, values)))[:4]) if values else None


def _credentials(path: str, data: bytes) -> set[object]:
    if any(mark in data for mark in _KEY_STORE_MARKS):
        return {data}
    text = "\n".join(line for line in _text(path, data).split("\n") if not _ENCRYPTED.search(line))
    # A word with a capital may be a label, and a blocking finding needs certainty.
    values = (value for value in assigned_secrets(text) if not (value.isalpha() and value.istitle()))
    return {*values, *_NAMELESS_CREDENTIAL.findall(text), *(each.fingerprint for each in find_secrets(text))}


def _in_history(change: Change, is_searched: Callable[[str], bool]) -> Iterator[Finding]:
    """Secrets that a commit holds, and that neither end of the change does. They are pushed all the same."""
    versions = {
        entry: commit for entry, commit in _passing_versions(change).items() if is_searched(entry.path)
    }
    found = {
        entry: values for entry, _, data in _read(change, list(versions)) if (values := _held(entry, data))
    }
    if not found:
        return
    paths = {entry.path for entry in (*versions, *change.entries)}
    paths |= {entry.old.path for entry in change.entries if entry.old}
    ends = [
        Entry(path, None, Blob(path, *tree.entries[path]))
        for tree in (change.base, change.head)
        for path in paths & tree.entries.keys()
    ]
    known = {value for entry, _, data in _read(change, ends) for value in _held(entry, data)}
    for entry, values in found.items():
        new = {value: token for value, token in values.items() if value not in known}
        known |= new.keys()
        claim = f"Commit {versions[entry][:10]} adds {{}}, which stays in the history"
        for secret in list(filter(None, new.values())) or filter(None, [_as_one(set(new))]):
            yield _leak(entry.path, IN_HISTORY, claim, secret, _LEAK_IN_HISTORY)


def _held(entry: Entry, data: bytes) -> dict[object, Secret | None]:
    """A file's tokens by their fingerprints and, if it is named for credentials, its other secret values."""
    values = _credentials(entry.path, data) if holds_credentials(entry.path) else ()
    return {**dict.fromkeys(values), **{each.fingerprint: each for each in _added(entry.path, b"", data)}}


def _passing_versions(change: Change) -> dict[Entry, str]:
    """Each version of a file that the commits hold and the head does not, with its first commit."""
    tip = change.head_commit or (change.git.commit("HEAD") if change.git.has_work_tree else None)
    if not tip or not change.base_commit or tip == change.base_commit:
        return {}
    options = (
        "--raw",
        "-z",
        "--no-abbrev",
        "--no-renames",
        "--no-relative",
        "--root",
        "--reverse",
        "--topo-order",
    )
    log = change.git.run("log", *options, "--format=commit %H", f"{change.base_commit}..{tip}", "--")
    versions: dict[Entry, str] = {}
    commit = ""
    for row in _COMMIT_OR_FILE.findall(log):
        started, mode, oid, path = map(decode_path, row)
        commit = started or commit
        if mode in REGULAR_MODES and change.head.entries.get(path) != (mode, oid):
            versions.setdefault(Entry(path, None, Blob(path, mode, oid)), commit)
    return versions
