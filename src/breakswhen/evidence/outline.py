"""The functions and types that files define, by their grammar."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from breakswhen.change.content import Lines
from breakswhen.evidence.grammar import LARGEST_PARSED, Node, NodeRule, Text, any_kind, find_nodes
from breakswhen.evidence.languages import BY_NAME, Language, language_for, script_of

_LONGEST_HEADER = 8
_BODY_STARTS = re.compile(r"\{|=>|[ (]do\b|=\s*$")


@dataclass(frozen=True)
class Definition:
    """A function or a type. An anonymous one has an empty name."""

    name: str
    lines: range
    is_type: bool


def outlines(files: Mapping[str, Lines]) -> dict[str, list[Definition]]:
    """The definitions in each file that has a grammar, each before those inside it."""
    texts = {
        path: Text(language.name, code)
        for path, lines in files.items()
        if (language := language_for(path))
        and len(code := "\n".join([*script_of(path, lines), ""])) <= LARGEST_PARSED
    }
    found = zip(texts.items(), find_nodes(list(texts.values()), _rules), strict=True)
    return {
        path: list(_definitions(nodes, files[path], BY_NAME[text.language])) for (path, text), nodes in found
    }


def _rules(name: str) -> dict[str, NodeRule]:
    language = BY_NAME[name]
    named = [{"has": {"field": "name", "pattern": "$TEXT"}}] if language.has_name_field else []
    return {
        label: {"all": [any_kind(kinds), {"any": [*named, any_kind(kinds)]}]}
        for label, kinds in (("function", language.functions), ("type", language.types))
        if kinds
    }


def _definitions(nodes: list[Node], lines: Lines, language: Language) -> Iterator[Definition]:
    for node in nodes:
        words = re.findall(r"\w+", node.text)
        name = words[-1] if words else _declared(lines, node.lines, language)
        # In Elixir a definition is a call like any other.
        if name or language.functions != "call":
            is_macro = language.family == "c" and lines[node.lines.start - 1].lstrip().startswith("#")
            span = node.lines[:-1] if is_macro else node.lines  # A macro's node includes its line break.
            yield Definition(name, span, node.label == "type")


def _declared(lines: Lines, span: range, language: Language) -> str:
    """The name in the header or, for a typedef, after the body."""
    for line in lines[span.start - 1 : span[:_LONGEST_HEADER].stop - 1]:
        if name := language.declared(line):
            return name
        if _BODY_STARTS.search(line):
            break
    is_typedef = lines[span.start - 1].startswith("typedef ")
    return (language.declared(lines[span[-1] - 1]) if is_typedef else None) or ""
