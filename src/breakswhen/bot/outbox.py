"""The one way out to the forge."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from breakswhen.bot.values import Post
from breakswhen.errors import Refusal
from breakswhen.forges.errors import Forbidden, NotFound, Rejected
from breakswhen.secrets import Masker

T = TypeVar("T")

MAX_BODY = 64_000
"""GitHub takes 65,536 characters. The rest is room for masks, which can be longer than what they hide."""


class Outbox:
    """Masks what goes out and keeps a list of it. In a dry run, that is all."""

    def __init__(self, masker: Masker, *, dry_run: bool) -> None:
        self._masker, self._dry_run = masker, dry_run
        self.posts: list[Post] = []
        self.problems: list[str] = []

    def safe(self, text: str) -> str:
        """`text`, masked once more. One of our own keys in it means that something else has gone wrong."""
        if self._masker.holds_own_key(text) or self._masker.holds_own_key(text.replace("\\", "")):
            raise Refusal(
                "refusing to post text that holds one of our own credentials",
                remedy="find out how it got there, and replace the credential",
            )
        return self._masker.mask(text)

    def send(self, what: str, write: Callable[[str], T], text: str = "", *, tag: str = "") -> T | None:
        """Call `write` with the body to post. The tag is not masked, since base64 can look like a key."""
        body = tag + self.safe(text)
        return self.do(lambda: write(body), Post(what, body))

    def do(self, write: Callable[[], T], *posts: Post) -> T | None:
        """A write whose text has been through `safe`, or that has none."""
        result = None if self._dry_run else write()
        self.posts += posts
        return result

    @contextmanager
    def optional(self, what: str) -> Iterator[None]:
        """For a step that the job can do without, when the forge refuses it for good."""
        try:
            yield
        except (Forbidden, NotFound, Rejected) as error:
            self.problems.append(f"could not {what}: {error}")
