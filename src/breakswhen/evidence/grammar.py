"""Finding syntax nodes with ast-grep.

It runs as a program because that wheel fits every Python, where the binding's comes months after a new one.
A parser's crash on hostile code then also stays out of our process.
"""

import json
import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import files
from typing import NamedTuple
from urllib.parse import unquote

from breakswhen.errors import Error
from breakswhen.processes import scratch_folder

NodeRule = Mapping[str, object]
"""In ast-grep's terms. It may capture a node as `$TEXT`."""

LARGEST_PARSED = 1_000_000

_SECONDS = 120
_OPENING = {
    "START": {"substring": {"source": "$TEXT", "endChar": 200}},
    "OPENING": {"replace": {"source": "$START", "replace": r"(?s)[\r\n].*", "by": ""}},
}
# The JSON format repeats each node's text and lines, which is quadratic for nested or minified code.
_ROW = re.compile(r"::notice file=(\d+)\.[^,]+,line=(\d+),endLine=(\d+),title=[^:]+/(\w+)::(.*)")


class Text(NamedTuple):
    """Code to parse, with ast-grep's name for its language."""

    language: str
    code: str


class Node(NamedTuple):
    """A match of the rule called `label`, with the start of the first line of what that captured."""

    label: str
    lines: range
    text: str


def any_kind(kinds: str) -> NodeRule:
    return {"any": [{"kind": kind} for kind in kinds.split()]}


def find_nodes(texts: Sequence[Text], rules_for: Callable[[str], Mapping[str, NodeRule]]) -> list[list[Node]]:
    """The matches in each text, each before those inside it, by one run for all."""
    found: list[list[Node]] = [[] for _ in texts]
    for number, first, last, label, text in _ROW.findall(_scan(texts, rules_for) if texts else ""):
        found[int(number)].append(Node(label, range(int(first), int(last) + 1), unquote(text)))
    return [
        sorted(nodes, key=lambda node: (node.lines.start, -node.lines.stop, node.text)) for nodes in found
    ]


def _scan(texts: Sequence[Text], rules_for: Callable[[str], Mapping[str, NodeRule]]) -> str:
    languages = sorted({text.language for text in texts})
    rules = [_document(each, label, rule) for each in languages for label, rule in rules_for(each).items()]
    with scratch_folder() as folder:
        for number, (language, code) in enumerate(texts):
            # This comment would hide the node below it.
            (folder / f"{number}.as-{language}").write_bytes(code.replace("ast-grep-", "ast-grep_").encode())
        # With no settings of our own, it would look for some in the folders above.
        settings = {"ruleDirs": [], "languageGlobs": {each: [f"*.as-{each}"] for each in languages}}
        (folder / "settings").write_text(json.dumps(settings), encoding="utf-8")
        options = ["--config=settings", "--no-ignore=parent", "--no-ignore=vcs", "--format=github"]
        command = [_program(), "scan", *options, "--inline-rules", "\n---\n".join(rules)]
        with suppress(subprocess.TimeoutExpired):
            done = subprocess.run(
                command, cwd=folder, env={}, input=b"", capture_output=True, timeout=_SECONDS
            )
            if done.returncode > 0:
                raise Error(f"ast-grep failed: {done.stderr.decode(errors='replace').strip()}")
            return done.stdout.decode(errors="replace")
    return ""  # As after a crash, the code is still reviewed, without its syntax.


def _document(language: str, label: str, rule: NodeRule) -> str:
    quoting = {"transform": _OPENING, "message": "$OPENING"} if "$TEXT" in json.dumps(rule) else {}
    return json.dumps(
        {"id": f"{language}/{label}", "language": language, "severity": "info", "rule": rule, **quoting}
    )


def _program() -> str:
    """The one that was installed with us, whose folder need not be on the path."""
    return str(next(file for file in files("ast-grep-cli") or () if file.name == "ast-grep").locate())
