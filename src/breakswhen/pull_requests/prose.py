"""What the writer of some Markdown says in their own voice."""

import re
from collections import Counter
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

_QUOTING_TAG = re.compile(r"<(/?)(blockquote|code|pre|kbd|samp|tt|q)(?=[\s>])")
_REFERENCE = str.maketrans("@#/", "   ")


def prose(markdown: str) -> str:
    """The text outside quotes, code blocks and HTML comments. Inline code stays, but refers to nothing."""
    said: list[str] = []
    # Counted apart, or a closing tag in quoted text would end the quotation.
    depth, open_tags = 0, Counter[str]()
    for token in _flat_tokens(markdown.removeprefix("\ufeff")):
        if token.type.startswith("blockquote"):
            depth += token.nesting
        elif depth:
            continue
        elif token.type.startswith("html"):
            for closing, name in _QUOTING_TAG.findall(token.content.lower()):
                open_tags[name] = max(0, open_tags[name] + (-1 if closing else 1))
        elif not open_tags.total():
            said.append(_words(token))
    return "".join(said).strip()


def _flat_tokens(markdown: str) -> Iterator[Token]:
    for block in MarkdownIt().parse(markdown):
        yield from block.children or ()
        yield block


def _words(token: Token) -> str:
    match token.type:
        case "text":
            return token.content
        case "code_inline":
            return f"`{token.content.translate(_REFERENCE)}`"
        case "link_open":
            return f"{token.attrs['href']} ".replace("@", "%40")
        case "softbreak" | "hardbreak" | "inline":
            return "\n"
    return ""
