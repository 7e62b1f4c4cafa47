"""Untrusted text, made unable to do anything but be read.

Markdown is parsed and written anew, so what a forge receives is only syntax that we chose.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from markdown_it.token import Token
    from markdown_it.tree import SyntaxTreeNode

_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff"
    "\U000e0000-\U000e007f]"
)
# Forges look for these after they have undone every escape, so only a code span stops them.
_ACTIVE = re.compile(
    r"@|[#!]\d|[~%]\w|://|www(?:\.|$)|gh-\d|/(?:issues|pull|discussions)/\d|mailto:|xmpp:", re.IGNORECASE
)
_WORD = re.compile(r"""([^\s()"',;]*[^\s()"',;.:!?])""")
_SYNTAX = re.compile(r"[\\`*\[\]>|~$#&^]|%(?=\")|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[-+=:/]))")
_MARKER = re.compile(r"<!(?=--\W{0,20}breakswhen)", re.IGNORECASE)
_LANGUAGE = re.compile(r"[\w+#.-]{1,30}", re.ASCII)
_DRAWN_OR_APPLIED = re.compile(r"suggestion|mermaid|math|geojson|topojson|stl|plantuml|glql", re.IGNORECASE)

_Piece = tuple[Literal["text", "code", "markup"], str]


def terminal(text: str) -> str:
    """`text` with control, invisible and direction-changing characters spelled out. Tabs and lines stay."""
    return _UNSEEN.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def line(text: str) -> str:
    """As `terminal`, for a name or a phrase that must stay on its line."""
    return terminal(text).replace("\n", r"\n").replace("\t", r"\t")


def code(text: str) -> str:
    """A Markdown code span, for a file name or any other literal."""
    content = _literal(line(text)).strip() or " "
    ticks = _fence(content, shortest=1)
    return f"{ticks} {content} {ticks}" if "`" in content else f"{ticks}{content}{ticks}"


def code_block(text: str, info: str = "") -> str:
    """A fenced block that `text` cannot end, and that no forge draws or applies."""
    content = _literal(terminal(text))
    fence = _fence(content, shortest=3)
    is_plain = _LANGUAGE.fullmatch(info) and not _DRAWN_OR_APPLIED.match(info)
    return f"{fence}{info if is_plain else ''}\n{content}\n{fence}"


def suggestion(text: str, info: str) -> str:
    """A block that a forge applies in one click. `info` is trusted, and `text` must be verbatim."""
    fence = _fence(text, shortest=3)
    # A block with one blank line would put a blank line in place of the deleted ones.
    return "\n".join(filter(None, (fence + info, text, fence)))


def is_verbatim(text: str) -> bool:
    """Whether `code_block` holds `text` unchanged, as a fix that is applied from it needs."""
    return _literal(terminal(text)) == text


def inline(text: str) -> str:
    """A phrase as one line of Markdown. Its code spans are kept, and all else is literal, `*args` too."""
    from markdown_it import MarkdownIt

    (phrase,) = MarkdownIt("zero").enable("backticks").parseInline(" ".join(terminal(text).split()))
    tokens = phrase.children or ()
    return _write(("code" if token.type == "code_inline" else "text", token.content) for token in tokens)


def row(cells: Iterable[str]) -> str:
    """A table row, from cells that are already sanitized."""
    # A bare pipe ends a cell even inside a code span. Outside one it has been escaped before.
    spans = re.compile(r"\\.|(`+).*?(?<!`)\1(?!`)")
    safe = (spans.sub(lambda m: m[0].replace("|", r"\|") if m[1] else m[0], cell) for cell in cells)
    return f"| {' | '.join(safe)} |"


def markdown(text: str) -> str:
    """A document with its lists, tables and code, but no mention, reference, link, image, HTML or marker."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").parse(terminal(text))
    for token in tokens:
        # Phrases stay flat: emphasis can nest without bound, and the tree is built by recursion.
        token.meta["tokens"], token.children = token.children, None
    return _blocks(SyntaxTreeNode(tokens))


def _literal(content: str) -> str:
    """Code as a fenced block can safely hold it.

    Markers are looked for in a comment's source, code included. GitHub miscounts very long fences.
    """
    return re.sub(r"(`{40})(?=`)", r"\1 ", _MARKER.sub("<! ", content))


def _fence(content: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", content))])


def _blocks(parent: "SyntaxTreeNode") -> str:
    return "\n\n".join(filter(None, map(_block, parent.children)))


def _block(node: "SyntaxTreeNode") -> str:
    match node.type:
        case "fence" | "code_block":
            info = (node.info.split() or [""])[0]
            return code_block(node.content.removesuffix("\n"), info)
        case "heading":
            return f"{'#' * int(node.tag[1])} {_phrase(node, ' ')}"
        case "blockquote":
            return _prefixed(_blocks(node), "> ", "> ")
        case "bullet_list" | "ordered_list":
            items = ((f"{item.info}. " if item.info else "- ", _blocks(item)) for item in node.children)
            return "\n".join(_prefixed(body, mark, " " * len(mark)) for mark, body in items if body)
        case "table":
            rows = (tr.children for part in node.children for tr in part.children)
            head, *body = ([_phrase(cell, " ") for cell in cells] for cells in rows)
            return "\n".join(map(row, [head, ["---"] * len(head), *body]))
        case "hr":
            return "___"
        case _:
            return _phrase(node, "\n")


def _prefixed(text: str, first: str, others: str) -> str:
    return first + text.replace("\n", f"\n{others}") if text else ""


def _phrase(node: "SyntaxTreeNode", line_break: str) -> str:
    pieces = (piece for child in node.children for piece in _pieces(child.meta["tokens"]))
    lines = groupby(pieces, key=lambda piece: piece == ("markup", "\n"))
    return line_break.join(filter(None, (_write(line) for is_break, line in lines if not is_break)))


def _pieces(tokens: Iterable["Token"]) -> Iterator[_Piece]:
    target = ""
    for token in tokens:
        match token.type:
            case "code_inline":
                yield "code", token.content
            case "softbreak" | "hardbreak":
                yield "markup", "\n"
            case "em_open" | "em_close" | "strong_open" | "strong_close":
                # In talk about code, `__init__` is a name far more often than it is emphasis.
                yield "text" if "_" in token.markup else "markup", token.markup
            case "link_open":
                target = str(token.attrs["href"])
            case "link_close" if token.markup != "autolink":
                yield from (("text", " ("), ("code", target), ("text", ")"))
            case _:
                yield "text", re.sub(r"\s+", " ", terminal(token.content))
                if token.type == "image":
                    yield from (("text", " ("), ("code", str(token.attrs["src"])), ("text", ")"))


def _write(pieces: Iterable[_Piece]) -> str:
    defused = (part for piece in _joined(pieces) for part in _defuse(piece))
    writers: dict[str, Callable[[str], str]] = {"code": code, "text": _escape, "markup": str}
    written = "".join(writers[kind](text) for kind, text in _joined(defused))
    return _BLOCK_START.sub(r"\1\\", written.strip())


def _joined(pieces: Iterable[_Piece]) -> Iterator[_Piece]:
    """Merge neighbouring tokens of the same kind.

    Two texts side by side can spell a mention, and two code spans would misread each other's ticks.
    """
    for kind, run in groupby((piece for piece in pieces if piece[1]), key=lambda piece: piece[0]):
        yield kind, "".join(text for _, text in run)


def _defuse(piece: _Piece) -> list[_Piece]:
    kind, text = piece
    if kind != "text":
        return [piece]
    return [("code" if _ACTIVE.search(word) else "text", word) for word in _WORD.split(text)]


def _escape(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", text).replace("<", "&lt;")
