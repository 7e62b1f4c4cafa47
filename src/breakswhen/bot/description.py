"""Our block in a pull request's description. Every other word there is a person's."""

import re

from breakswhen.bot.tags import Tags
from breakswhen.cache import digest
from breakswhen.findings import Review, squeeze
from breakswhen.report import markdown

_END = "<!-- breakswhen end -->"


def refreshed(body: str, review: Review, tags: Tags, limit: int) -> str | None:
    """The description with the overview of `review`, or None if it is to be left alone."""
    if not (summary := markdown.summary(review)):
        return None
    text = markdown.join(summary, markdown.walkthrough(review), "<sub>Written by AI (breakswhen).</sub>")
    block = f"{tags.write('description', _seal(text))}{text}\n{_END}"
    if old := _untouched_block(body, tags):
        new = body[: old.start()] + block + body[old.end() :]
    else:
        new = body if body.strip() else block
    return new if squeeze(new) != squeeze(body) and len(new) <= limit else None


def without_block(body: str, tags: Tags) -> str:
    old = _untouched_block(body, tags)
    return body[: old.start()] + body[old.end() :] if old else body


def _untouched_block(body: str, tags: Tags) -> re.Match[str] | None:
    """A block that someone has written in is theirs from then on."""
    start = re.search(tags.pattern("description"), body)
    block = start and re.compile(f"{start.re.pattern}(.*?){_END}", re.DOTALL).match(body, start.start())
    return block if block and block[1] == _seal(block[2]) else None


def _seal(text: str) -> str:
    """Blind to white space, since GitHub's editor turns every line ending into CRLF."""
    return digest(squeeze(text))[:12]
