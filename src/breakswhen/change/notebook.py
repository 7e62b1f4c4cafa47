"""The source of a Jupyter notebook's cells, and where in the file each line of it stands."""

import json
import re
from collections.abc import Iterator
from typing import Any

# The closing quote is optional so that an unclosed string is scanned once, not from each quote within it.
_STRING_OR_NEWLINE = re.compile(r'\n|"(?:[^"\\\n]++|\\.)*+"?+(?P<key>(?=\s*+:))?')


def cell_lines(text: str) -> list[tuple[int, str]] | None:
    """Each cell as `# %% [its type]` and its source, by line of the file. None if it is no notebook."""
    try:
        notebook = json.loads(_numbered(text))
        sheets = notebook.get("worksheets", [notebook])  # Format 3 has worksheets.
        lines = [line for sheet in sheets for cell in sheet["cells"] for line in _lines(cell)]
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return None
    return sorted(lines, key=lambda line: line[0])


def _numbered(text: str) -> str:
    """`json` tells no positions, so each string value is given its line number as a first word."""
    line = 1

    def number(match: re.Match[str]) -> str:
        nonlocal line
        line += match[0] == "\n"
        return match[0] if match[0] == "\n" or match["key"] is not None else f'"{line} {match[0][1:]}'

    return _STRING_OR_NEWLINE.sub(number, text)


def _lines(cell: Any) -> Iterator[tuple[int, str]]:
    source = cell.get("source", cell.get("input", []))
    pieces = [_unnumbered(piece) for piece in ([source] if isinstance(source, str) else source)]
    start, kind = _unnumbered(cell["cell_type"])
    if pieces and start > pieces[0][0]:
        start = pieces[0][0] - isinstance(source, list)
    yield max(start, 1), f"# %% [{' '.join(kind.split())}]"
    for number, piece in pieces:
        yield from ((number, line) for line in piece.replace("\r\n", "\n").removesuffix("\n").split("\n"))


def _unnumbered(value: str) -> tuple[int, str]:
    number, _, text = value.partition(" ")
    return int(number), text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair.
