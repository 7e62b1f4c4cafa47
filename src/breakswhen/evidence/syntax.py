"""Where a file fails to parse."""

import ast
import json
import re
import tomllib
import warnings
from collections.abc import Iterable
from itertools import chain

from breakswhen.change import FileChange
from breakswhen.change.content import Lines
from breakswhen.evidence.grammar import LARGEST_PARSED, NodeRule, Text, any_kind, find_nodes
from breakswhen.evidence.languages import (
    BY_NAME,
    is_component,
    is_supporting,
    language_for,
    script_of,
    suffix_of,
)

_DATA_FORMATS = {"json": "json", "toml": "toml", "yaml": "yaml", "yml": "yaml"}
_STRICT_JSON = re.compile(r"(?:^|/)(?:package|composer)\.json\Z")
_JSON5 = re.compile(r"(?:^|/)[^/]*(?:renovate|babel)[^/]*\Z")
_JSON_STRING = r'("(?:[^"\\\n]++|\\.)*+"?+)'
_JSON_COMMENT = re.compile(rf"{_JSON_STRING}|//.*|^[ \t]*+#.*|/\*(?s:.*?)(?:\*/|\Z)", re.MULTILINE)
_TRAILING_COMMA = re.compile(rf"{_JSON_STRING}|,(?=\s*+[\]}}])")
_EXACTLY_PARSED = ("python", "json", "toml")
_FIXTURE = re.compile(r"(?i)fixture|sample|template|data/|cases/|invalid|broken|bad|error|fail")
_STRING_OR_COMMENT = re.compile(
    r"""(["'`])(?:\\.|(?!\1)[^\\\n]){0,400}\1|//.*|^\s*(?:# |/?\*).*""", re.MULTILINE
)
_TEMPLATE = re.compile(r"(?<!\$)\{\{|\{%|<%")
_FILLED_IN_LATER = re.compile(r"\{\{|\{%|<%|\$[{(A-Z]|%\(|[@%]\w+[@%]|__[A-Z_]+__|^\s*[%!][a-z%]")
"""A placeholder for a build step, or a line for IPython."""
_NEWER_TOML = re.compile(r"\{[^{}]*$|,\s*\}|\\[ex]|\d\d:\d\d")
_NEWER_PYTHON = re.compile(
    r"""^\s*(?:type \w|(?:async def|def|class) \w+\[|except\b.*,|lazy )|\b[rR]?[fFtT][rR]?["']"""
)


def language_of(path: str) -> str | None:
    """The name of the programming language that a file's name implies."""
    language = language_for(path)
    return language.name if language else None


def syntax_errors(path: str, lines: Lines) -> list[int] | None:
    """The lines at which a file fails to parse, or None if there is no parser for it.

    A parser may not know a dialect, a macro or a newer version of its language, so errors mean most in
    comparison with those of an earlier version of the file.
    """
    language, text = _language(path), "\n".join([*script_of(path, lines), ""])
    is_dialect = (language == "json" and _JSON5.search(path)) or (
        language == "yaml" and _TEMPLATE.search(text)
    )
    if not language or is_dialect or len(text) > LARGEST_PARSED:
        return None
    if language == "json" and not _STRICT_JSON.search(path):
        text = _as_plain_json(text)
    try:
        errors = _errors(language, text) if text.strip() else []
    except (RecursionError, MemoryError, ValueError):  # Too deeply nested, or a number too long, to tell.
        return None
    return sorted({max(1, min(line, len(lines))) for line in errors})


def breaks_syntax(file: FileChange) -> int | None:
    """The line at which a change surely stops a file from parsing."""
    language = _language(file.path)
    if not language or _is_fixture(file.path) or any("\ufffd" in line for line in file.new):
        return None
    is_exact = language in _EXACTLY_PARSED
    # A grammar is only an imitation of the compiler, so its word needs a second witness.
    if not is_exact and not _unbalances(file):
        return None
    errors = syntax_errors(file.path, file.new)
    if not errors or syntax_errors(file.entry.sides[0].path, file.old) != []:
        return None
    if _may_be_a_dialect(file, language, errors[0]):
        return None
    edits = (line for hunk in file.hunks for line in hunk.new if line >= errors[0])
    return errors[0] if is_exact else next(edits, errors[0])


def _is_fixture(path: str) -> bool:
    """Whether a file may be broken on purpose, as a test's input or a template."""
    is_trial = is_supporting(path) or re.search(r"(?:^|/)(?:playground|e2e|demos?|samples?|fuzz)/", path)
    return bool((is_trial and _FIXTURE.search(path)) or re.search(r"\{\{|(?:^|/)templates?/", path))


def _may_be_a_dialect(file: FileChange, language: str, number: int) -> bool:
    line = file.new[number - 1]
    if _FILLED_IN_LATER.search(_STRING_OR_COMMENT.sub("", line)):
        return True
    if language == "toml":
        return bool(_NEWER_TOML.search(line))
    # Programs keep all sorts under this name: a value to a line, JSON5, or no JSON at all.
    return (
        language == "json"
        and not file.old
        and not _STRICT_JSON.search(file.path)
        and not _opens_as_json(file.new)
    )


def _opens_as_json(lines: Lines) -> bool:
    return bool(re.match(r'[\s\[]*+\{\s*+"', _as_plain_json("\n".join(lines))))


def _as_plain_json(text: str) -> str:
    """JSON without its comments and trailing commas.

    Many programs allow comments and trailing commas, and no file's name tells which.
    """
    for pattern in (_JSON_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    return text


def _language(path: str) -> str | None:
    return language_of(path) or _DATA_FORMATS.get(suffix_of(path))


def _unbalances(file: FileChange) -> bool:
    """Whether its brackets paired up before the change, and no longer do."""
    edits = (chain.from_iterable(map(side, file.hunks)) for side in (file.removed, file.added))
    if not is_component(file.path) and len(set(map(_unpaired, edits))) == 1:
        return False  # Most edits leave as many open as they found, which is quick to tell.
    old, new = (script_of(file.path, lines) for lines in (file.old, file.new))
    return bool(old) and any(_unpaired(new)) and not any(_unpaired(old))


def _unpaired(lines: Iterable[str]) -> tuple[int, ...]:
    code = _STRING_OR_COMMENT.sub("", "\n".join(lines))
    return tuple(code.count(left) - code.count(right) for left, right in ("()", "[]", "{}"))


def _errors(language: str, text: str) -> list[int]:
    try:
        if language == "python":
            with warnings.catch_warnings(action="ignore"):
                ast.parse(text)
        elif language == "json":
            json.loads(text)
        elif language == "toml":
            tomllib.loads(text)
        else:
            return _grammar_errors(language, text)
    except SyntaxError as error:
        # The reviewed code may be written for a newer Python than the one that runs us.
        return (
            _grammar_errors(language, text) if _NEWER_PYTHON.search(error.text or "") else [error.lineno or 1]
        )
    except json.JSONDecodeError as error:
        is_next_document = error.msg == "Extra data" and error.colno == 1 and text[error.pos] in "{["
        return [] if is_next_document else [error.lineno]
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        return [int(place[1]) if place else text.count("\n")]
    return []


def _grammar_errors(language: str, text: str) -> list[int]:
    return [node.lines.start for node in find_nodes([Text(language, text)], _error_rules)[0]]


def _error_rules(name: str) -> dict[str, NodeRule]:
    rules: dict[str, NodeRule] = {"error": {"kind": "ERROR"}}
    if language := BY_NAME.get(name):
        # A token that the parser had to assume, such as a missing brace, is a node without text. So is the
        # content of an empty string, but that has a name, and `nthChild` matches only those that do.
        assumed = [{"regex": r"\A\z"}, {"not": {"nthChild": "n"}}]
        definition = any_kind(f"{language.functions} {language.types}")
        rules["missing"] = {**definition, "has": {"all": assumed, "stopBy": definition}}
    return rules
