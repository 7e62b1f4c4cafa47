"""Questions that a model may ask about a tree."""

import re2

from breakswhen.change import Tree
from breakswhen.change.exclusions import globs


def search(tree: Tree, pattern: str, glob: str | None = None) -> str:
    paths = globs([glob]).match_files(tree.paths()) if glob else tree.paths()
    found = [
        f"{path}:{number} {line[:200]}"
        for path, lines in tree.read(map(str, paths)).items()
        for number, line in enumerate(lines, 1)
        if re2.search(pattern, line)
    ]
    return "\n".join(found[:50]) or "No match."


def find_references(tree: Tree, name: str) -> str:
    return search(tree, rf"\b{re2.escape(name)}\b")


def find_definition(tree: Tree, name: str) -> str:
    return search(tree, rf"\b(def|class|fn|func|function) {re2.escape(name)}\b")
