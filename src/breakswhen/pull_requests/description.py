"""Our block in a pull request's description. Every other word there is a person's."""

import re
from dataclasses import replace

from breakswhen.findings import Review, squeeze
from breakswhen.forges.values import PullRequest
from breakswhen.pull_requests.tags import Tags
from breakswhen.report import markdown
from breakswhen.store.cache import digest

_END = "<!-- breakswhen end -->"
_BY_AI = "<sub>Written by AI (breakswhen).</sub>"


def text_of(review: Review) -> str:
    """What the block says, or nothing if the review has no overview."""
    summary = markdown.summary(review)
    return summary and markdown.join(summary, markdown.walkthrough(review), _BY_AI)


def refreshed(body: str, text: str, tags: Tags) -> str | None:
    """The description with `text` in our block, or None if it is to be left alone."""
    block = f"{tags.write('description', _seal(text))}{text}\n{_END}"
    if old := _untouched_block(body, tags):
        new = body[: old.start()] + block + body[old.end() :]
    else:
        new = body if body.strip() else block
    return new if squeeze(new) != squeeze(body) else None


def as_written(pull: PullRequest, tags: Tags) -> PullRequest:
    """`pull` without our own block in its description."""
    old = _untouched_block(pull.body, tags)
    return replace(pull, body=pull.body[: old.start()] + pull.body[old.end() :]) if old else pull


def _untouched_block(body: str, tags: Tags) -> re.Match[str] | None:
    """Our block in the description, unless someone has edited it."""
    # A block that someone has written in is theirs from then on.
    start = re.search(tags.pattern("description"), body)
    block = start and re.compile(f"{start.re.pattern}(.*?){_END}", re.DOTALL).match(body, start.start())
    return block if block and block[1] == _seal(block[2]) else None


def _seal(text: str) -> str:
    """A digest of the block's text, by which an edit is noticed."""
    # Blind to white space, since a forge's editor may turn every line ending into CRLF.
    return digest(squeeze(text))[:12]
