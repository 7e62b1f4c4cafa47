"""A patch as people have it: saved by an editor, copied from a terminal, or made by another tool."""

import codecs
import re
from itertools import pairwise

from breakswhen.change.exclusions import holds_credentials
from breakswhen.change.git import decode_path
from breakswhen.errors import UsageError

_COLOR = re.compile(rb"\x1b\[[\d;]*m")
_CRLF_HEADER = re.compile(rb"^(?:diff --git|\+\+\+) .*\r$", re.MULTILINE)
_GIT_HEADER = re.compile(rb"^diff --git ", re.MULTILINE)
_PLAIN_HEADER = re.compile(rb"^--- .*\n\+\+\+ ", re.MULTILINE)
_SOURCE = re.compile(rb'^(?:copy from|rename from|rename old) "?(.*?)"?$', re.MULTILINE)
_COMBINED = re.compile(rb"^diff --(?:cc|combined) (.*)", re.MULTILINE)
_ONLY_NAMED = re.compile(rb"^Only in .*: (.*)", re.MULTILINE)


def as_git_wrote_it(patch: bytes) -> bytes:
    """Undo what editors and terminals do to a patch. A CR that only content lines have is theirs."""
    if patch.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        patch = patch.decode("utf-16", errors="replace").encode()
    patch = patch.removeprefix(codecs.BOM_UTF8)
    if patch.startswith(b"\x1b["):
        patch = _COLOR.sub(b"", patch)
    if _CRLF_HEADER.search(patch):
        patch = patch.replace(b"\r\n", b"\n")
    return patch if patch.endswith(b"\n") else patch + b"\n"


def require_reviewable(patch: bytes) -> None:
    """Refuse what `git apply` would pass over in silence, or would fetch from a credential file."""
    if found := _COMBINED.search(patch):
        problem = f"the patch has a merge's combined diff of {decode_path(found[1])}"
        raise UsageError(problem, remedy="compare with one parent, as `git diff HEAD` does")
    if not _GIT_HEADER.search(patch) and (found := _ONLY_NAMED.search(patch)):
        problem = f"the patch names {decode_path(found[1])} and does not show it"
        raise UsageError(problem, remedy="make it with `diff -ruN`")
    for source in filter(holds_credentials, map(decode_path, _SOURCE.findall(patch))):
        problem = f"the patch copies or renames the credential file {source}"
        raise UsageError(problem, remedy="leave that file out of it")


def strip_options(patch: bytes) -> tuple[str, ...]:
    """A file that is named alike on both sides has no prefix to strip. Otherwise git's own guess is right."""
    alike = rb"^diff --git (.+) \1$" if _GIT_HEADER.search(patch) else rb"^--- ([^/\s]+/).*\n\+\+\+ \1"
    return ("-p0",) if re.search(alike, patch, re.MULTILINE) else ()


def sections(patch: bytes) -> list[bytes]:
    """The header and the hunks of each file."""
    header = _GIT_HEADER if _GIT_HEADER.search(patch) else _PLAIN_HEADER
    starts = [match.start() for match in header.finditer(patch)]
    return [patch[start:end] for start, end in pairwise([*starts, len(patch)])]
