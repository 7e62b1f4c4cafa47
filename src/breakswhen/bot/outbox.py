"""The one way out to the forge."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from breakswhen.bot.values import Post
from breakswhen.errors import Refusal
from breakswhen.forges.base import Dialect
from breakswhen.forges.errors import Forbidden, NotFound, Rejected
from breakswhen.secrets import Masker

T = TypeVar("T")


class Outbox:
    """Masks and disarms what goes out, and keeps a list of it. In a dry run, that is all."""

    def __init__(self, masker: Masker, dialect: Dialect, *, dry_run: bool) -> None:
        self._maskers, self._sanitize, self._dry_run = [masker], dialect.sanitize, dry_run
        self.max_body = dialect.max_body
        self.posts: list[Post] = []
        self.problems: list[str] = []

    def also_mask(self, masker: Masker) -> None:
        """Add the masker of a change, which learns that change's secrets."""
        self._maskers.append(masker)

    def refuse_own_keys(self, text: str) -> None:
        """Raise `Refusal` if `text` holds one of our own credentials."""
        # To mask it would hide that something else has gone wrong.
        if any(self._maskers[0].holds_own_key(each) for each in (text, text.replace("\\", ""))):
            raise Refusal(
                "refusing to post text that holds one of our own credentials",
                remedy="find out how it got there, and replace the credential",
            )

    def mask(self, text: str) -> str:
        for masker in self._maskers:
            text = masker.mask(text)
        return text

    def safe(self, text: str) -> str:
        """`text`, masked and sanitized for the forge. It is refused if it holds one of our credentials."""
        self.refuse_own_keys(text)
        return self._sanitize(self.mask(text))

    def send(self, what: str, write: Callable[[str], T], text: str = "", *, tag: str = "") -> T | None:
        """Call `write` with the body to post. The tag is not masked, since base64 can look like a key."""
        body = tag + self.safe(text)
        return self.do(lambda: write(body), Post(what, body))

    def do(self, write: Callable[[], T], *posts: Post) -> T | None:
        """Call `write`, unless this is a dry run, and list `posts`.

        Any text must have been through `safe`.
        """
        result = None if self._dry_run else write()
        self.posts += posts
        return result

    @contextmanager
    def optional(self, what: str) -> Iterator[None]:
        """Wrap a step that the job can do without, so that a lasting refusal becomes one of `problems`."""
        try:
            yield
        except (Forbidden, NotFound, Rejected) as error:
            self.problems.append(f"could not {what}: {error.in_full}")
