"""Whether a proposed fix is safe to apply in one step."""

import re
from dataclasses import replace

from breakswhen.evidence.syntax import syntax_errors
from breakswhen.findings import Finding
from breakswhen.review.checks.places import Code, Place
from breakswhen.secrets import MASK

_PLACEHOLDER = re.compile(
    r"^\W*(?:\.\.\.|…)\W*$|(?:#|//|/\*|--)\s*(?:\.\.\.|…|TODO|FIXME|(?:rest|remainder) of|existing code)"
    r"|<(?:your|insert)[ _-]|\bYOUR_[A-Z]|^\s*```",
    re.MULTILINE | re.IGNORECASE,
)
_NO_FIX = re.compile(r"(?:null|none|n/?a|no fix|-+)\.?", re.IGNORECASE)
_NEEDLESS = re.compile(
    r"\b(?:unused|unreachable|unnecessary|needless|redundant|duplicated?|leftover|stray|debug)", re.IGNORECASE
)


def with_checked_fix(finding: Finding, fix: str | None, place: Place, code: Code) -> Finding:
    if fix is None or _NO_FIX.fullmatch(fix.strip()):
        return finding
    fix = fix.replace("\r\n", "\n").strip("\n")
    if not fix.strip():
        # Weak models write "" for null, and applying that would delete the faulty code.
        if not _NEEDLESS.search(finding.claim):
            return finding
        fix = ""
    fault = _fault(fix, finding.file, place, code)
    return replace(finding, fix_withheld=fault) if fault else replace(finding, fix=fix)


def withhold_if_doubtful(finding: Finding, floor: float) -> Finding:
    if finding.fix is None or finding.confidence >= floor:
        return finding
    return replace(finding, fix=None, fix_withheld=f"the finding's confidence is below {floor:g}")


def _fault(fix: str, path: str, place: Place, code: Code) -> str | None:
    if place.old_line or not place.line or not place.end_line:
        return "the quoted lines are no longer in the file"
    lines = code.lines(path)
    replaced = "\n".join(lines[place.line - 1 : place.end_line])
    if not place.whole_lines:
        return "it is for only a part of a line"
    if MASK in fix or MASK in replaced:
        return "it touches a masked secret"
    if "\ufffd" in fix + replaced:
        return "the line is not valid UTF-8"
    if fix.rstrip() == replaced.rstrip():
        return "it changes nothing"
    if len(_PLACEHOLDER.findall(fix)) > len(_PLACEHOLDER.findall(replaced)):
        return "it holds a placeholder"
    if fix and _indentation(fix) != _indentation(replaced):
        return "it does not keep the indentation"
    fixed = [*lines[: place.line - 1], *fix.split("\n"), *lines[place.end_line :]]
    if len(syntax_errors(path, fixed) or ()) > len(syntax_errors(path, lines) or ()):
        return "the file would no longer parse"
    return None


def _indentation(text: str) -> str:
    return text.removesuffix(text.lstrip(" \t"))
