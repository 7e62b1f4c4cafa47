"""What trusted people have said on a pull request, so that a review does not repeat it."""

from collections.abc import Callable, Iterator
from itertools import islice

from breakswhen.findings import squeeze
from breakswhen.forges.values import Account, Comment
from breakswhen.phrases import shorten
from breakswhen.pull_requests.discussion import Discussion
from breakswhen.pull_requests.prose import prose

_COMMENTS_READ = 100
_MOST_PEOPLE = 3
"""Each costs a request."""
_MOST_REMARKS = 20
_MOST_CHARACTERS = 500


def of_trusted_people(
    discussion: Discussion, handle: str, is_trusted: Callable[[Account], bool]
) -> tuple[str, ...]:
    """The newest comments of trusted people, in their own words, less commands and findings' threads."""
    said = sorted(_candidates(discussion, handle), key=lambda pair: pair[0].created_at, reverse=True)
    people = list(dict.fromkeys(comment.author for comment, _ in said))[:_MOST_PEOPLE]
    trusted = set(filter(is_trusted, people))
    remarks = (
        f"{comment.author.login}{place}: {shorten(words, _MOST_CHARACTERS)}"
        for comment, place in said
        if comment.author in trusted and (words := squeeze(prose(comment.body[:10_000])))
    )
    return tuple(islice(remarks, _MOST_REMARKS))[::-1]


def _candidates(discussion: Discussion, handle: str) -> Iterator[tuple[Comment, str]]:
    threads = (each for each in discussion.threads if each.comments and not each.resolved)
    placed = [(comment, "") for comment in islice(discussion.comments(), _COMMENTS_READ)] + [
        (comment, f", on {thread.path}")
        for thread in threads
        if not _is_tagged(thread.comments[0])
        for comment in thread.comments
    ]
    for comment, place in placed:
        is_own_words = not comment.by_email and comment.editor in (None, comment.author)
        is_command = f"@{handle.lower()}" in comment.body.lower()
        if is_own_words and not (comment.author.is_bot or is_command or _is_tagged(comment)):
            yield comment, place


def _is_tagged(comment: Comment) -> bool:
    return comment.body.startswith("<!-- breakswhen")
