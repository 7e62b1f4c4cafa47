"""Source code that tells when it runs, which shows that a script reached the scratch copy of a statement."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from ast_grep_py import SgNode, SgRoot

from breakswhen.review.prove.sandbox import TRIPWIRE


@dataclass(frozen=True)
class _Language:
    grammar: str
    blocks: tuple[str, ...]
    tripwire: str


_PYTHON = _Language("python", ("module", "block"), f'__import__("os").truncate("{TRIPWIRE}", 1)')
_NODE_BLOCKS = ("program", "statement_block", "switch_case", "switch_default")
_NODE_TRIPWIRE = f';globalThis.process.getBuiltinModule("fs").truncateSync("{TRIPWIRE}", 1)'
_LANGUAGES = {
    ".py": _PYTHON,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), _Language("javascript", _NODE_BLOCKS, _NODE_TRIPWIRE)),
    **dict.fromkeys((".ts", ".mts", ".cts"), _Language("typescript", _NODE_BLOCKS, _NODE_TRIPWIRE)),
    ".tsx": _Language("tsx", _NODE_BLOCKS, _NODE_TRIPWIRE),
}


def with_tripwire(path: str, data: bytes, line: int | None) -> bytes | None:
    """The file with a tripwire before the statement on `line`, or before its first for None.

    None for a file in another language, or with no statement.
    """
    if not (language := _LANGUAGES.get(PurePosixPath(path).suffix)):
        return None
    text = data.decode("utf-8-sig", errors="replace")
    if not (statements := _statements(SgRoot(text, language.grammar).root(), language)):
        return None
    spans = [statement.range() for statement in statements]
    around = [span.start for span in spans if line and span.start.line < line <= span.end.line + 1]
    start = max(around, key=lambda start: (start.line, -start.column), default=spans[0].start)
    before = text[: start.index].rpartition("\n")[2]
    separator = "; " if before.strip() else f"\n{before}"
    return (text[: start.index] + language.tripwire + separator + text[start.index :]).encode()


def _statements(root: SgNode, language: _Language) -> list[SgNode]:
    """In order, and only those that another statement may come before."""
    blocks = root.find_all(any=[{"kind": kind} for kind in language.blocks])
    nodes = sorted(
        (node for block in blocks for node in block.children()), key=lambda n: n.range().start.index
    )
    found = [node for node in nodes if node.kind().endswith(("_statement", "_declaration", "_definition"))]
    futures = [count for count, node in enumerate(found, 1) if node.kind() == "future_import_statement"]
    return found[max(futures, default=0) :]
