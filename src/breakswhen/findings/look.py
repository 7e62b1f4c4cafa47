"""What a model asks to see, and the record of what it saw."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Look:
    """One thing that a model asks to see in the repository before it answers."""

    kind: Literal["read", "read_before", "search", "list", "diff", "history"]
    path: str = ""
    """A file. For `search` and `list`, a folder or a glob, and the whole tree if it is empty."""
    pattern: str = ""
    """For `search`, a regular expression."""
    start: int | None = None
    end: int | None = None
    """The first and last line, for `read`, `read_before` and `history`."""

    def __str__(self) -> str:
        lines = f":{self.start or 1}-{self.end or ''}" if self.start or self.end else ""
        pattern = self.pattern and f"/{self.pattern}/"
        return " ".join(filter(None, (self.kind.replace("_", " "), pattern, self.path + lines)))


@dataclass(frozen=True)
class Observation:
    """A look, and a digest of what it showed that ignores line numbers."""

    look: Look
    digest: str
