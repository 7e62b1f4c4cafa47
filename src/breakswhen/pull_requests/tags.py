"""The hidden first line by which we know our own posts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from breakswhen.forges.base import Forge
from breakswhen.forges.values import Comment, Issue, SubmittedReview
from breakswhen.settings.forges import ForgeSettings

TagKind = Literal["summary", "finding", "findings", "reply", "verdict", "mutes", "description"]


@dataclass(frozen=True)
class Tags:
    """Writes and reads the hidden first line that marks a post as one reviewer's, and tells its kind."""

    # Only the first line counts, which no quoted code and no model can write.

    login: str
    instance: str

    @classmethod
    def of(cls, forge: Forge, table: ForgeSettings) -> "Tags":
        return cls(table.bot_login or forge.reader.login(), table.instance)

    def write(self, kind: TagKind, value: object) -> str:
        return f"<!-- breakswhen:{self.instance} {kind} {value} -->\n"

    def pattern(self, kind: TagKind) -> str:
        return rf"<!-- breakswhen:{re.escape(self.instance)} {kind} (\S*) -->"

    def read(self, kind: TagKind, post: Comment | Issue | SubmittedReview) -> str | None:
        """The value in the tag of `post`, if we are its author. Anyone can paste a tag."""
        match = re.match(self.pattern(kind), post.body) if self.is_us(post.author.login) else None
        return match[1] if match else None

    def summary_among(self, comments: Iterable[Comment]) -> Comment | None:
        """Our oldest summary. A damaged marker does not disguise it."""
        start = f"<!-- breakswhen:{self.instance} summary "
        return next((c for c in comments if c.body.startswith(start) and self.is_us(c.author.login)), None)

    def is_us(self, login: str) -> bool:
        return login.lower() == self.login.lower()
