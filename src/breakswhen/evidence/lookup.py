"""What a model may ask about a tree. Only masked text is searched, so no answer tells of a secret."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import re2

from breakswhen.change import Tree
from breakswhen.change.content import is_binary, masked_lines
from breakswhen.change.exclusions import globs, kind_by_name
from breakswhen.evidence.languages import is_supporting, language_for
from breakswhen.evidence.listing import Excerpt, render
from breakswhen.evidence.offline import blobs_at_hand
from breakswhen.evidence.source import Source

_MOST_MATCHES = 60
_MOST_DEFINITIONS = 5
_LONGEST_DEFINITION = 80
_FILES_IN_MEMORY = 200

_Match = tuple[Source, int]


def search(tree: Tree, pattern: str, glob: str | None = None) -> str:
    """The lines that match an RE2 pattern, in the files that match `glob`."""
    options = re2.Options()
    options.log_errors = False
    try:
        regex = re2.compile(f"(?m){pattern}".encode(errors="replace"), options)
    except re2.error as error:
        return f"That is not an RE2 pattern: {error.args[0].decode(errors='replace')}"
    paths = _readable(tree)
    matches = _matches(tree, filter(globs([glob]).match_file, paths) if glob else paths, regex)
    return _answer(((source, range(line, line + 1)) for source, line in matches), _MOST_MATCHES)


def find_references(tree: Tree, name: str) -> str:
    """The lines that hold `name` as a whole word."""
    return search(tree, _whole_word(name))


def find_definition(tree: Tree, name: str) -> str:
    """The definitions of `name`. Of a qualified name, only the last part counts."""
    word = name.replace("::", ".").replace("#", ".").removesuffix("()").rpartition(".")[2]
    regex = re2.compile(f"(?m){_whole_word(word)}".encode(errors="replace"))
    definitions = (
        (source, source.definition(line, _LONGEST_DEFINITION))
        for source, line in _matches(tree, filter(language_for, _readable(tree)), regex)
        if source.declared(source[line]) == word
    )
    return _answer(definitions, _MOST_DEFINITIONS)


def _whole_word(name: str) -> str:
    return rf"(?:^|\W){re2.escape(name)}(?:\W|$)"


def _readable(tree: Tree) -> list[str]:
    """Shipped code comes first, because an answer may be cut."""
    return sorted((path for path in blobs_at_hand(tree) if not kind_by_name(path)), key=is_supporting)


def _matches(tree: Tree, paths: Iterable[str], regex: Any) -> Iterator[_Match]:
    """`Tree.read` would keep every file of the repository in memory."""
    unread = iter(paths)
    while batch := list(islice(unread, _FILES_IN_MEMORY)):
        for path, data in tree.raw(batch).items():
            lines = () if is_binary(data) else masked_lines(path, data, tree.masker)
            if regex.search("\n".join(lines).encode()):
                source = Source(path, lines)
                yield from ((source, n) for n, line in enumerate(lines, 1) if regex.search(line.encode()))


def _answer(found: Iterable[tuple[Source, range]], most: int) -> str:
    spans = list(islice(found, most + 1))
    lines: dict[Source, set[int]] = {}
    for source, span in spans[:most]:
        lines.setdefault(source, set()).update(span)
    text = render({}, [Excerpt(source, its, ("excerpt",)) for source, its in lines.items()], {}).text
    return f"{text}\nOnly the first {most} matches are shown." if len(spans) > most else text or "No match."
