"""Whether a file parses."""

import ast

from breakswhen.change.tree import Lines


def language_of(path: str) -> str | None:
    return "python" if path.endswith(".py") else None


def syntax_errors(path: str, lines: Lines) -> list[int] | None:
    if not language_of(path):
        return None
    try:
        ast.parse("\n".join(lines))
    except SyntaxError as error:
        return [error.lineno or 1]
    return []
