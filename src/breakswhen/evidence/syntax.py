"""What a parser knows about a file: its definitions, and where it fails to parse."""

import ast
import json
import re
import tomllib
import warnings
from collections import Counter
from dataclasses import dataclass

from ast_grep_py import SgNode, SgRoot

from breakswhen.change import FileChange
from breakswhen.change.tree import Lines
from breakswhen.evidence.languages import Language, is_supporting, language_for, suffix_of

_LARGEST_PARSED = 1_000_000
_LONGEST_HEADER = 8
_DATA_FORMATS = {"json": "json", "toml": "toml", "yaml": "yaml", "yml": "yaml"}
_JSON_WITH_COMMENTS = re.compile(
    r"(?:^|/)(?:\.(?:vscode|devcontainer)/.*|(?:[jt]sconfig|\.?(?:eslintrc|babelrc|devcontainer))[^/]*)\.json$"
)
_EXACTLY_PARSED = ("python", "json", "toml")
_FIXTURE = re.compile(r"(?i)fixture|sample|template|data/|cases/|invalid|broken|bad|error|fail")
_STRING_OR_COMMENT = re.compile(
    r"""(["'`])(?:\\.|(?!\1)[^\\\n]){0,400}\1|//.*|^\s*(?:# |/?\*).*""", re.MULTILINE
)
_TEMPLATE = re.compile(r"(?<!\$)\{\{|\{%|<%")
_NEWER_PYTHON = re.compile(
    r"""^\s*(?:type \w|(?:async def|def|class) \w+\[|except\b.*,|lazy )|\b[rR]?[fFtT][rR]?["']"""
)


@dataclass(frozen=True)
class Definition:
    """A function or a type. An anonymous one has an empty name."""

    name: str
    lines: range
    is_type: bool


def language_of(path: str) -> str | None:
    """The name of the programming language that a file's name implies."""
    language = language_for(path)
    return language.name if language else None


def outline(path: str, lines: Lines) -> list[Definition]:
    """The definitions in a file, each before those inside it."""
    language, text = language_for(path), "\n".join(lines)
    if not language or len(text) > _LARGEST_PARSED:
        return []
    types = language.types.split()
    kinds = [*language.functions.split(), *types]
    found = []
    for node in SgRoot(text, language.name).root().find_all(any=[{"kind": kind} for kind in kinds]):
        span = _lines_of(node)
        name = _name_of(node, language, lines[span.start - 1 : span.stop - 1][:_LONGEST_HEADER])
        # In Elixir a definition is a call like any other.
        if name or node.kind() != "call":
            found.append(Definition(name, span, node.kind() in types))
    return found


def syntax_errors(path: str, lines: Lines) -> list[int] | None:
    """The lines at which a file fails to parse, or None if there is no parser for it.

    A parser may not know a dialect, a macro or a newer version of its language, so errors mean most in
    comparison with those of an earlier version of the file.
    """
    language, text = _language(path), "\n".join([*lines, ""])
    is_dialect = _JSON_WITH_COMMENTS.search(path) or (language == "yaml" and _TEMPLATE.search(text))
    if not language or is_dialect or len(text) > _LARGEST_PARSED:
        return None
    try:
        errors = _errors(language, text) if text.strip() else []
    except (RecursionError, MemoryError, ValueError):  # Too deeply nested, or a number too long, to tell.
        return None
    return sorted({max(1, min(line, len(lines))) for line in errors})


def breaks_syntax(file: FileChange) -> int | None:
    """The line at which a change surely stops a file from parsing."""
    may_be_meant = is_supporting(file.path) and _FIXTURE.search(file.path)
    if may_be_meant or not (errors := syntax_errors(file.path, file.new)):
        return None
    # A grammar is only an imitation of the compiler, so its word needs a second witness.
    is_sure = _language(file.path) in _EXACTLY_PARSED or (file.old and _unbalances_brackets(file))
    return errors[0] if is_sure and syntax_errors(file.entry.sides[0].path, file.old) == [] else None


def _language(path: str) -> str | None:
    return language_of(path) or _DATA_FORMATS.get(suffix_of(path))


def _unbalances_brackets(file: FileChange) -> bool:
    old, new = (Counter(_STRING_OR_COMMENT.sub("", "\n".join(lines))) for lines in (file.old, file.new))
    balanced = [
        all(count[left] == count[right] for left, right in ("()", "[]", "{}")) for count in (old, new)
    ]
    return balanced == [True, False]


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
        return [error.lineno]
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        return [int(place[1]) if place else text.count("\n")]
    return []


def _grammar_errors(language: str, text: str) -> list[int]:
    # A token that the parser had to assume, such as a missing brace, is a node without text.
    suspects = SgRoot(text, language).root().find_all(any=[{"kind": "ERROR"}, {"regex": r"\A\z"}])
    return [_lines_of(node).start for node in suspects if node.kind() == "ERROR" or not node.is_named()]


def _lines_of(node: SgNode) -> range:
    start, end = node.range().start, node.range().end
    return range(start.line + 1, max(start.line + 1, end.line + bool(end.column)) + 1)


def _name_of(node: SgNode, language: Language, header: Lines) -> str:
    if (name := node.field("name")) and (words := re.findall(r"\w+", name.text())):
        return str(words[-1])
    if body := node.field("body"):
        header = header[: body.range().start.line - node.range().start.line + 1]
    elif node.kind() == "call":
        header = header[:1]
    return next(filter(None, map(language.declared, header)), "")
