"""The failures that a user is told about. `cli.main` holds their one handler."""


class Error(Exception):
    """A failure with a cause that can be named and, where one is known, a remedy."""

    exit_code = 3

    def __init__(self, message: str, *, remedy: str | None = None) -> None:
        super().__init__(message)
        self.remedy = remedy

    @property
    def in_full(self) -> str:
        """Cause and remedy in one sentence, for a report."""
        return f"{self}; {self.remedy}" if self.remedy else str(self)


class UsageError(Error):
    """The command line, the settings or the place where we were run is wrong."""

    exit_code = 2


class Refusal(Error):
    """The work would pass a stated limit, so it was not started."""
