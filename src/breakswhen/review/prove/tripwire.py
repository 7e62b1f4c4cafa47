"""Source code that tells when it runs, which shows that a script reached the scratch copy of a statement."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from breakswhen.evidence.grammar import Node, Text, any_kind, find_nodes
from breakswhen.review.prove.sandbox import TRIPWIRE


@dataclass(frozen=True)
class _Language:
    grammar: str
    blocks: str
    statements: str
    tripwire: str


def _statements(names: str) -> str:
    return " ".join(f"{name}_statement" for name in names.split())


_COMMON = "import expression if for while try with return break continue"
_PYTHON = _Language(
    "python",
    "module block",
    _statements(f"{_COMMON} import_from future_import match assert delete raise pass")
    + " function_definition class_definition decorated_definition",
    f'__import__("os").truncate("{TRIPWIRE}", 1)',
)
_NODE = (
    "program statement_block switch_case switch_default",
    _statements(f"{_COMMON} export for_in do switch throw labeled")
    + " function_declaration generator_function_declaration class_declaration"
    + " lexical_declaration variable_declaration",
    f';globalThis.process.getBuiltinModule("fs").truncateSync("{TRIPWIRE}", 1)',
)
_LANGUAGES = {
    ".py": _PYTHON,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), _Language("javascript", *_NODE)),
    **dict.fromkeys((".ts", ".mts", ".cts"), _Language("typescript", *_NODE)),
    ".tsx": _Language("tsx", *_NODE),
}


def with_tripwire(path: str, data: bytes, line: int | None) -> bytes | None:
    """The file with a tripwire before the statement on `line`, or before its first for None.

    None for a file in another language, or with no statement.
    """
    if not (language := _LANGUAGES.get(PurePosixPath(path).suffix)):
        return None
    text = data.decode("utf-8-sig", errors="replace")
    if not (statements := _wirable(text, language)):
        return None
    rows = text.split("\n")

    def start(node: Node) -> tuple[int, int]:
        return node.lines.start - 1, max(rows[node.lines.start - 1].rfind(node.text), 0)

    around = [start(node) for node in statements if line in node.lines]
    row, column = max(around, key=lambda place: (place[0], -place[1]), default=min(map(start, statements)))
    before, after = rows[row][:column], rows[row][column:]
    rows[row] = before + language.tripwire + ("; " if before.strip() else f"\n{before}") + after
    return "\n".join(rows).encode()


def _wirable(text: str, language: _Language) -> list[Node]:
    """The statements that another may come before."""
    rule = {**any_kind(language.statements), "pattern": "$TEXT", "inside": any_kind(language.blocks)}
    [found] = find_nodes([Text(language.grammar, text)], lambda _: {"statement": rule})
    futures = [count for count, node in enumerate(found, 1) if node.text.startswith("from __future__ ")]
    return found[max(futures, default=0) :]
