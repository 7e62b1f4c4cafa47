"""Source code that tells when it runs, which shows that a script reached the scratch copy of a statement."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from breakswhen.evidence.grammar import NodeRule, Text, any_kind, find_nodes
from breakswhen.evidence.languages import is_component, language_for
from breakswhen.review.prove.sandbox import TRIPWIRE


@dataclass(frozen=True)
class _Syntax:
    root: str
    blocks: str
    statements: str
    function: NodeRule
    tripwire: str
    own_line: bool
    """Whether a statement that starts a line may have to do so."""


class _Place(NamedTuple):
    row: int
    column: int
    last_row: int

    def spans(self, row: int) -> bool:
        return self.row <= row <= self.last_row


_Places = Mapping[str, list[_Place]]


def _statements(names: str) -> str:
    return " ".join(f"{name}_statement" for name in names.split())


_COMMON = "import expression if for while try with return break continue"
_PYTHON = _Syntax(
    "module",
    "block",
    _statements(f"{_COMMON} import_from match assert delete raise pass type_alias")
    + " function_definition class_definition decorated_definition",
    {"kind": "function_definition"},
    f'__import__("os").truncate("{TRIPWIRE}", 1)',
    own_line=True,
)
_NODE = _Syntax(
    "program",
    "statement_block switch_case switch_default",
    _statements(f"{_COMMON} export for_in do switch throw labeled")
    + " function_declaration generator_function_declaration class_declaration"
    + " lexical_declaration variable_declaration",
    {
        "any": [
            any_kind("function_declaration generator_function_declaration method_definition"),
            {**any_kind("arrow_function function_expression"), "inside": {"kind": "variable_declarator"}},
        ]
    },
    f';globalThis.process.getBuiltinModule("fs").truncateSync("{TRIPWIRE}", 1)',
    own_line=False,
)
_SYNTAX = {"python": _PYTHON, "javascript": _NODE, "typescript": _NODE, "tsx": _NODE}
# A docstring and "use strict" count only where they come first.
_LONE_STRING = {"kind": "expression_statement", "has": any_kind("string")}
# The parser gives no columns. A statement follows one of these, and a mention in a comment seldom does.
_BEFORE_A_STATEMENT = r"(?:^|[:;{}]|\*/)\s*"


def with_tripwire(path: str, data: bytes, line: int | None, *, exact: bool = True) -> bytes | None:
    """The file with a tripwire before the statement on `line`, or where loading it starts for None.

    Unless `exact`, it stands at the start of the outermost function whose body holds that line.
    None for a file in another language, or with no such statement.
    """
    language = language_for(path)
    if not language or is_component(path) or not (syntax := _SYNTAX.get(language.name)):
        return None
    text = data.decode("utf-8-sig", errors="replace")
    places = _places(Text(language.name, text), syntax)
    chosen = (_statement if exact else _function_entry)(line - 1, places) if line else None
    if not (place := chosen or min(places["top"], default=None)):
        return None
    rows = text.split("\n")
    before, after = rows[place.row][: place.column], rows[place.row][place.column :]
    joint = f"\n{before}" if syntax.own_line and not before.strip() else "; "
    rows[place.row] = before + syntax.tripwire + joint + after
    return "\n".join(rows).encode()


def _statement(row: int, places: _Places) -> _Place | None:
    """The innermost statement. For a function's heading it is the body's first, since loading is no call."""
    around = sorted(each for each in places["top"] + places["nested"] if each.spans(row))
    leftmost = [each for each in around if each.row == around[-1].row][:1]
    return max([*leftmost, *_entries(row, places)], default=None)


def _function_entry(row: int, places: _Places) -> _Place | None:
    """The first statement of the function whose body holds `row`.

    None for a heading, since a new signature breaks a call before the body starts.
    """
    if any(function.row == row for function in places["function"]):
        return None
    return min((each for each in _entries(row, places) if each.row <= row), default=None)


def _entries(row: int, places: _Places) -> Iterator[_Place]:
    """The first statement of each function around `row`."""
    for function in (each for each in places["function"] if each.spans(row)):
        if body := [each for each in places["nested"] if each > function and function.spans(each.row)]:
            yield min(body)


def _places(text: Text, syntax: _Syntax) -> _Places:
    """Where the functions start, and the statements that another may come before."""
    statement = {**any_kind(syntax.statements), "not": _LONE_STRING, "pattern": "$TEXT"}
    rules = {
        "top": {**statement, "inside": any_kind(syntax.root)},
        "nested": {**statement, "inside": any_kind(syntax.blocks)},
        "function": {**syntax.function, "pattern": "$TEXT"},
    }
    rows, places = text.code.split("\n"), defaultdict(list)
    for node in find_nodes([text], lambda _: rules)[0]:
        row = node.lines.start - 1
        lead = re.compile("" if node.label == "function" else _BEFORE_A_STATEMENT)
        starts = (match.end() for match in lead.finditer(rows[row]))
        if (column := next((at for at in starts if rows[row].startswith(node.text, at)), None)) is not None:
            places[node.label].append(_Place(row, column, node.lines[-1] - 1))
    return places
