"""The hidden first line by which we know our own posts."""

import re
from dataclasses import dataclass
from typing import Literal

from breakswhen.forges.values import Comment, Issue, SubmittedReview

Kind = Literal["summary", "finding", "findings", "reply", "verdict", "mutes", "description"]


@dataclass(frozen=True)
class Tags:
    """Those of one reviewer. Only the first line counts, which no quoted code and no model can write."""

    login: str
    instance: str

    def write(self, kind: Kind, value: object) -> str:
        return f"<!-- breakswhen:{self.instance} {kind} {value} -->\n"

    def pattern(self, kind: Kind) -> str:
        return rf"<!-- breakswhen:{re.escape(self.instance)} {kind} (\S*) -->"

    def read(self, kind: Kind, post: Comment | Issue | SubmittedReview) -> str | None:
        """The value in the tag of `post`, if we are its author. Anyone can paste a tag."""
        match = re.match(self.pattern(kind), post.body) if self.is_us(post.author.login) else None
        return match[1] if match else None

    def is_us(self, login: str) -> bool:
        return login.lower() == self.login.lower()
