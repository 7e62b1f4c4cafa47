"""What any scanner says, in one shape. These values check their types, since a report can hold anything."""

from dataclasses import field

from pydantic.dataclasses import dataclass

from breakswhen.errors import Error
from breakswhen.findings import Category, Severity


@dataclass(frozen=True)
class Meaning:
    """What a breach of a rule amounts to."""

    breaks_when: str
    severity: Severity = Severity.IMPORTANT
    category: Category = "logic"
    confidence: float = 0.9
    cwe: int | None = None


LINT = Meaning("", Severity.NIT, "style")
"""Breaks nothing."""


@dataclass(frozen=True)
class Result:
    """One breach. Its text is the scanner's own, so it is not masked yet."""

    path: str
    rule: str
    message: str
    meaning: Meaning
    line: int | None = None
    end_line: int | None = None
    subject: str = ""
    """What a result without a line is about, such as a package, where its message may vary."""
    suppressed: bool = False
    """Whether a comment in the source asks to ignore it."""
    snippet: str = field(default="", repr=False)
    """The text that it matched."""


@dataclass(frozen=True)
class Output:
    """All that one run of a scanner says."""

    results: tuple[Result, ...] = ()
    unparsed: frozenset[str] = frozenset()
    """Files that it could not parse."""
    failure: str = ""
    """Why the results are incomplete, although the scanner ran to its end."""


class ScannerFailed(Error):
    """A scanner gave no answer that can be relied on."""
