"""GitLab runs a line such as `/merge` in a note or a description, with the rights of whoever posts it."""

from markdown_it import MarkdownIt


def disarm(markdown: str) -> str:
    """The same document, in which no line starts with a slash.

    Older versions can mistake where a code block ends, so those are not exempt. A block whose fence is
    indented as much as its lines keeps its content, which a suggestion must.
    """
    text = markdown.replace("\r", "")  # GitLab drops these before it looks.
    lines = text.split("\n")
    indented = {number for number, line in enumerate(lines) if line.startswith("/")}
    for token in MarkdownIt().parse(text) if indented else ():
        if token.type == "fence" and token.map and not indented.isdisjoint(block := range(*token.map)):
            indented.update(block)
    return "\n".join(f" {line}" if number in indented else line for number, line in enumerate(lines))
