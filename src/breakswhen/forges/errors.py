"""The ways in which a request to a forge can fail."""

from breakswhen.errors import Error


class ForgeError(Error):
    """A request failed, and retries did not help."""


class NotFound(ForgeError):
    """It does not exist, or the token may not see it."""


class Forbidden(ForgeError):
    """The token lacks a permission."""


class Rejected(ForgeError):
    """The content was refused: a bad anchor, an oversized body, a pending review in the way."""


class RateLimited(ForgeError):
    """The forge asks for a longer wait than is worth sitting out."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message, remedy=f"try again in {seconds:.0f} seconds")
        self.seconds = seconds


class Unavailable(ForgeError):
    """The forge did not answer, or not sensibly. A write may have been made all the same."""

    def __init__(self, message: str, seconds: float | None = None, *, remedy: str | None = None) -> None:
        super().__init__(message, remedy=remedy)
        self.seconds = seconds


class HeadMoved(ForgeError):
    """The pull request was pushed to after it was read."""
