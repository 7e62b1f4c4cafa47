"""One defect, and its parts."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

_ALIKE = 0.4


class Severity(StrEnum):
    """How much harm a defect does, worst first."""

    BLOCKING = "blocking"
    IMPORTANT = "important"
    NIT = "nit"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)

    def reaches(self, level: "Severity") -> bool:
        return self.rank <= level.rank

    @property
    def is_serious(self) -> bool:
        return self != Severity.NIT


Category = Literal[
    "logic",
    "security",
    "concurrency",
    "resource",
    "compatibility",
    "performance",
    "tests",
    "style",
    "secret",
    "dependency",
    "requirement",
    "custom",
]
Outcome = Literal["reproduced", "already there", "not reproduced", "could not run"]


@dataclass(frozen=True)
class Opinion:
    """One source's own words for a finding that several raised."""

    source: str
    claim: str
    confidence: float


@dataclass(frozen=True)
class Edit:
    """Text that replaces whole lines of a finding's file."""

    line: int
    end_line: int
    text: str


@dataclass(frozen=True)
class Proof:
    """What came of running a finding's breaking input."""

    outcome: Outcome
    detail: str = ""
    path: str = ""
    script: str = ""
    command: str = ""
    output: str = ""
    runtime: str = ""
    fails_with: str = ""
    """What the script prints when the defect shows. With `runtime`, it lets the script be run again."""


@dataclass(frozen=True)
class Finding:
    """One defect. All of its text is masked, and all of it is untrusted."""

    file: str
    severity: Severity
    category: Category
    confidence: float
    claim: str
    breaks_when: str
    sources: tuple[str, ...]
    """Models, as `PROVIDER:NAME`, and scanners, whose names have no colon."""
    line: int | None = None
    """In the new file; for removed code, the line that now stands in its place. None for a whole file."""
    end_line: int | None = None
    quote: str = ""
    """The whole lines from `line` to `end_line` as the file has them, or the removed lines."""
    old_line: int | None = None
    """Set only when `quote` is removed code: where it started in the old file."""
    in_diff: bool = False
    """Whether the change added or removed the quoted code."""
    fix: str | None = None
    """Checked text that replaces the quoted lines, safe to apply in one step."""
    more_edits: tuple[Edit, ...] = ()
    """The rest of the fix, elsewhere in the same file, such as an import."""
    fix_for: str = ""
    """The git blob id of the file that the fix was written for. It holds for no other content."""
    fix_withheld: str | None = None
    """Why a proposed fix is not offered."""
    rule: str | None = None
    """A scanner's rule, an advisory's id, or the text of a rule in the settings."""
    cwe: int | None = None
    opinions: tuple[Opinion, ...] = ()
    proof: Proof | None = None
    fingerprint: str = ""
    """A short digest of the secret that it is about, or that its quote masks. All secrets mask alike."""
    causes: tuple[str, ...] = ()
    """Digests of the places in the base whose edits brought it about. It leaves the change when one does."""
    neighbours: str = ""
    """Digests of the lines above the quote, which tell identical lines apart."""
    is_repeated: bool = False
    """Whether the file holds the quote more than once."""
    id: str = ""
    """Stable across rounds, rewording and moved lines. Ranking gives it, with the number."""
    number: int = 0

    @property
    def by_model(self) -> bool:
        return any(":" in source for source in self.sources)

    def in_brief(self) -> "Finding":
        """A copy with only the fields by which it is recognised if it returns."""
        brief = Finding(
            self.file, self.severity, self.category, self.confidence, self.claim, "", self.sources
        )
        return replace(
            brief,
            quote=self.quote,
            rule=self.rule,
            fingerprint=self.fingerprint,
            id=self.id,
            number=self.number,
        )

    @property
    def is_leak(self) -> bool:
        """Whether an exact check found a secret. Its claim then tells which."""
        return self.category == "secret" and not self.by_model

    @property
    def is_reproduced(self) -> bool:
        return self.proof is not None and self.proof.outcome == "reproduced"


def squeeze(text: str) -> str:
    """`text` on one line, with each run of white space as one space."""
    return " ".join(text.split())


def are_alike(one: str, other: str) -> bool:
    """Whether two sentences share enough words to say the same thing."""
    ours, theirs = (set(re.findall(r"\w+", text.lower())) for text in (one, other))
    return len(ours & theirs) >= _ALIKE * max(len(ours | theirs), 1)
