"""What came of reviewing a case, and which findings hit its bugs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from breakswhen.budget import Usage
from breakswhen.evaluate.cases import Bug, Site
from breakswhen.findings import Finding, Status

NEAR = 3
"""By location, a finding hits a bug within this many lines of one of its sites."""

Truth = Literal["real", "moot", "false"]
"""A moot finding is true, but about what is intended, older than the change, or contrived."""
LaterHistory = Literal["mended", "stands", "unknown"]


@dataclass(frozen=True)
class Catch:
    """A known bug, and the findings that hit it."""

    bug: Bug
    hits: tuple[int, ...]
    """The numbers of those findings."""
    holds: bool | None = None
    """Whether the judge agrees that this change caused this bug. None without a judge."""
    reason: str = ""


@dataclass(frozen=True)
class Audit:
    """An auditor's verdict on a finding that hits no known bug."""

    finding: int
    """Its number."""
    verdict: Truth
    later: LaterHistory
    """What had become of it by the clone's HEAD."""
    reason: str


@dataclass(frozen=True)
class CaseResult:
    """One review of one case."""

    case: str
    day: date | None
    status: Status
    reasons: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    """At every confidence."""
    catches: tuple[Catch, ...] = ()
    """One for each bug of the case."""
    usage: Usage = field(default_factory=Usage)
    """What the review took, whether this run paid for it or an earlier one."""
    commit: str | None = None
    looks: tuple[tuple[str, ...], ...] = ()
    """What the reviewer looked at, round by round."""
    audits: tuple[Audit, ...] | None = None
    """None unless the case was audited."""
    notes: tuple[str, ...] = ()

    @property
    def outside_key(self) -> list[Finding]:
        return [finding for finding in self.findings if not self.is_hit(finding)]

    def audit_of(self, finding: Finding) -> Audit | None:
        return next((audit for audit in self.audits or () if audit.finding == finding.number), None)

    def standing(self, floor: float) -> list[Finding]:
        """The findings outside the key that are real, and that nobody has mended."""
        numbers = {a.finding for a in self.audits or () if (a.verdict, a.later) == ("real", "stands")}
        return [each for each in self.findings if each.number in numbers and each.confidence >= floor]

    def is_hit(self, finding: Finding) -> bool:
        return any(finding.number in catch.hits for catch in self.catches)

    def caught(self, floor: float) -> list[Catch]:
        shown = {finding.number for finding in self.findings if finding.confidence >= floor}
        return [catch for catch in self.catches if shown.intersection(catch.hits)]


def by_location(bugs: Sequence[Bug], findings: Sequence[Finding]) -> tuple[Catch, ...]:
    return tuple(
        Catch(bug, tuple(f.number for f in findings if any(_is_near(f, site) for site in bug.sites)))
        for bug in bugs
    )


def _is_near(finding: Finding, site: Site) -> bool:
    if finding.line is None or finding.file != site.path:
        return False
    return finding.line - NEAR <= site.end and site.start <= (finding.end_line or finding.line) + NEAR
