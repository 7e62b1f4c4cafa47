"""Whether a proposed fix is safe to apply in one step."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from breakswhen.change.content import is_notebook
from breakswhen.evidence.syntax import syntax_errors
from breakswhen.findings import Edit, Finding
from breakswhen.review.checks.names import missing_names
from breakswhen.review.checks.places import Code, Place
from breakswhen.secrets import MASK

_MOST_NAMED = 3
_PLACEHOLDER = re.compile(
    r"^\W*(?:\.\.\.|…)\W*$|(?:#|//|/\*|--)\s*(?:\.\.\.|…|TODO|FIXME|(?:rest|remainder) of|existing code)"
    r"|<(?:your|insert)[ _-]|\bYOUR_[A-Z]|^\s*```",
    re.MULTILINE | re.IGNORECASE,
)
_NO_FIX = re.compile(r"(?:null|none|n/?a|no fix|-+)\.?", re.IGNORECASE)
_NEEDLESS = re.compile(
    r"\b(?:unused|unreachable|unnecessary|needless|redundant|duplicated?|leftover|stray|debug)", re.IGNORECASE
)


def with_checked_fix(
    finding: Finding, fix: str | None, more: Sequence[tuple[str, str]], place: Place, code: Code
) -> Finding:
    """`finding` with the fix, or with the reason why that is withheld.

    `fix` replaces the lines at `place`. `more` holds further quotes from the file, with their replacements.
    """
    if fix is None or _NO_FIX.fullmatch(fix.strip()):
        return finding
    # Weak models write "" for null, and applying that would delete the faulty code.
    if not (fix.strip() or more or _NEEDLESS.search(finding.claim)):
        return finding
    path = finding.file
    try:
        edits = [_edit(place, fix), *(_edit(_only_place(path, quote, code), text) for quote, text in more)]
        _check(edits, path, code)
    except _Unsafe as reason:
        return replace(finding, fix_withheld=str(reason))
    blob = code.change.head.entries[path][1]
    return replace(finding, fix=edits[0].text, more_edits=tuple(edits[1:]), fix_for=blob)


def withhold(finding: Finding, reason: str) -> Finding:
    """`finding` without any part of its fix."""
    if finding.fix is None:
        return finding
    return replace(finding, fix=None, more_edits=(), fix_for="", fix_withheld=reason)


def withhold_if_doubtful(finding: Finding, floor: float) -> Finding:
    if finding.confidence >= floor:
        return finding
    return withhold(finding, f"the finding's confidence is below {floor:g}")


class _Unsafe(Exception):
    """Why a fix is withheld."""


def _only_place(path: str, quote: str, code: Code) -> Place:
    places = [place for place in code.present(path, quote) if place.whole_lines]
    if len(places) != 1:
        raise _Unsafe(
            f"one of its edits quotes lines that {'occur twice' if places else 'are not'} in the file"
        )
    return places[0]


def _edit(place: Place, text: str) -> Edit:
    if place.old_line or not place.line or not place.end_line:
        raise _Unsafe("the quoted lines are no longer in the file")
    if not place.whole_lines:
        raise _Unsafe("it is for only a part of a line")
    return Edit(place.line, place.end_line, text.replace("\r\n", "\n").strip("\n") if text.strip() else "")


def _check(edits: Sequence[Edit], path: str, code: Code) -> None:
    if path not in code.change.head:
        raise _Unsafe("the file cannot be edited")
    if is_notebook(path):
        raise _Unsafe("a notebook's cells are not lines of its file")
    in_order = sorted(edits, key=lambda edit: edit.line)
    if any(second.line <= first.end_line for first, second in pairwise(in_order)):
        raise _Unsafe("its edits overlap")
    lines = code.lines(path)
    fixed = list(lines)
    for edit in reversed(in_order):
        _check_text(edit.text, "\n".join(lines[edit.line - 1 : edit.end_line]))
        fixed[edit.line - 1 : edit.end_line] = edit.text.split("\n") if edit.text else []
    if [line.rstrip() for line in fixed] == [line.rstrip() for line in lines]:
        raise _Unsafe("it changes nothing")
    if len(syntax_errors(path, fixed) or ()) > len(syntax_errors(path, lines) or ()):
        raise _Unsafe("the file would no longer parse")
    if missing := missing_names(path, lines, fixed, code.change.head):
        names = ", ".join(f"`{name}`" for name in missing[:_MOST_NAMED])
        raise _Unsafe(f"it needs {names}, which the file does not import or define")


def _check_text(new: str, old: str) -> None:
    if MASK in new or MASK in old:
        raise _Unsafe("it touches a masked secret")
    if "\ufffd" in new + old:
        raise _Unsafe("the line is not valid UTF-8")
    if len(_PLACEHOLDER.findall(new)) > len(_PLACEHOLDER.findall(old)):
        raise _Unsafe("it holds a placeholder")
    if new and _indentation(new) != _indentation(old):
        raise _Unsafe("it does not keep the indentation")


def _indentation(text: str) -> str:
    return text.removesuffix(text.lstrip(" \t"))
