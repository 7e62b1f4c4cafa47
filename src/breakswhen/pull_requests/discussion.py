"""The comments and threads of one pull request."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count

from breakswhen.forges.base import Forge
from breakswhen.forges.values import Comment, Thread


class Discussion:
    """The comments and threads of one pull request. Each page is read once, when it is first needed."""

    def __init__(self, forge: Forge, number: int) -> None:
        self._forge, self._number = forge, number
        self._read: list[Comment] = []
        self._unread: Iterator[Comment] | None = None

    def comments(self) -> Iterator[Comment]:
        """The top-level ones, oldest first."""
        for index in count():
            if index == len(self._read) and not self._read_one():
                return
            yield self._read[index]

    @cached_property
    def threads(self) -> Sequence[Thread]:
        return self._forge.line_comments.threads(self._number) if self._forge.line_comments else ()

    def latest_comments(self, known: Comment | None = None) -> Iterator[Comment]:
        """The top-level comments as they are now, or only `known` if that has not changed."""
        body = known and self._forge.reader.body_of(self._number, known)
        if known and body and body.rstrip() == known.body.rstrip():
            return iter([known])
        return self._forge.reader.comments(self._number)

    def _read_one(self) -> bool:
        # A listing that has failed cannot go on, and must not look finished to the next reader.
        unread, self._unread = self._unread or self._rest(), None
        comment = next(unread, None)
        self._unread = unread
        self._read += [comment] if comment else []
        return comment is not None

    def _rest(self) -> Iterator[Comment]:
        known = {each.id for each in self._read}
        return (each for each in self._forge.reader.comments(self._number) if each.id not in known)
