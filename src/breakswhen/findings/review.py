"""The result of a review, and the history that it leaves to the next one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from breakswhen.budget import Call, Usage
from breakswhen.findings.finding import Finding, Severity
from breakswhen.findings.look import Look, Observation
from breakswhen.findings.mute import Mute

Status = Literal["complete", "partial", "failed", "skipped"]
Risk = Literal["low", "medium", "high"]


@dataclass(frozen=True)
class Hidden:
    """A finding that was set aside, and why."""

    finding: Finding
    reason: str
    lost: bool = False
    """Whether it could not be read or placed, so that it may be a real defect which no report shows."""
    mute: Mute | None = None
    """The decision that hides it, if one does."""


@dataclass(frozen=True)
class Closed:
    """An earlier finding that is gone: mended, or only silenced as `how` tells."""

    finding: Finding
    silenced: bool = False
    how: str = ""


@dataclass(frozen=True)
class Coverage:
    """What became of one changed file."""

    file: str
    status: Literal["reviewed", "excluded", "unreviewed"]
    reason: str | None = None


@dataclass(frozen=True)
class Scan:
    """What became of one scanner that applied to the change."""

    scanner: str
    status: Literal["ran", "missing", "skipped", "failed"]
    detail: str = ""


@dataclass(frozen=True)
class Overview:
    """The model's account of the change as a whole."""

    summary: str = ""
    risk: Risk | None = None
    effort: int | None = None
    """A person's effort to review it, from 1 to 5."""
    walkthrough: Mapping[str, str] = field(default_factory=dict)
    """A short line for each of the main files."""


@dataclass(frozen=True)
class UnitResult:
    """What the models made of one part of a change. It is reused only while all its inputs are the same."""

    key: str
    """A digest of the models, the instructions and the code that they were shown."""
    remarks: tuple[str, ...] = ()
    """Digests of what people had said about the change, and the models were told."""
    observations: tuple[Observation, ...] = ()
    findings: tuple[Finding, ...] = ()
    """All that stood after the call, earlier ones included."""
    fixed: tuple[str, ...] = ()
    """The ids of the earlier findings that the code was found to mend."""
    hidden: tuple[Hidden, ...] = ()
    overview: Overview = Overview()
    quick_key: str = ""
    """If a model could not look, the key of the request with related code that it got instead."""


@dataclass(frozen=True)
class History:
    """What earlier rounds leave to the next one."""

    trees: str = ""
    """A digest of all the inputs of the last round, if that round was complete."""
    findings: tuple[Finding, ...] = ()
    """Those still open, under the floors or not."""
    hidden: tuple[Hidden, ...] = ()
    """What the checks set aside in the last round."""
    results: tuple[UnitResult, ...] = ()
    """The newest first. Dropping one only costs a call."""
    lines: Mapping[str, str] = field(default_factory=dict)
    """For each file, short digests of the last round's changed lines, which tell what was edited since."""
    away: tuple[Finding, ...] = ()
    """Findings that left the target unmended, as by a stash. Each is open again once its code is back."""
    past: tuple[Finding, ...] = ()
    """Findings that have left, in brief, so that one which comes back has its old id and number."""
    mutes: tuple[Mute, ...] = ()
    last_number: int = 0
    overview: Overview = Overview()
    scans: tuple[Scan, ...] = ()
    looks: tuple[Look, ...] = ()
    spent: Usage = field(default_factory=Usage)

    def afresh(self) -> "History":
        """This history without any earlier verdict, so that the next round reviews everything."""
        past = (*self.past, *(each.in_brief() for each in self.findings if each.number))
        return History(past=past, mutes=self.mutes, last_number=self.last_number, spent=self.spent)


@dataclass(frozen=True)
class Review:
    """The whole result of reviewing one change."""

    status: Status
    target: str = ""
    reasons: tuple[str, ...] = ()
    """Why the status is not `complete`."""
    overview: Overview = Overview()
    findings: tuple[Finding, ...] = ()
    """All that pass the floors or trip the gate, best first."""
    max_findings: int = 5
    """How many of them a report shows in full. It lists the rest in short."""
    hidden: tuple[Hidden, ...] = ()
    closed: tuple[Closed, ...] = ()
    coverage: tuple[Coverage, ...] = ()
    scans: tuple[Scan, ...] = ()
    notes: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    calls: tuple[Call, ...] = ()
    looks: tuple[Look, ...] = ()
    """What the models looked at besides the change."""
    gate: Severity | None = None
    tripped: bool = False
    """Whether a finding reaches the gate. `--only-proved` may hide that finding."""
    hides_important: bool = False
    """Whether a display setting keeps a credible, unmuted finding that is important or worse from view."""
    out_of_quota: bool = False
    """Whether a model failed because its account is out of quota, or is still rate-limited."""
    retry_after: float | None = None
    """The seconds that the provider then asked us to wait."""
    history: History = field(default_factory=History)

    @property
    def summary(self) -> str:
        return self.overview.summary

    @property
    def risk(self) -> Risk | None:
        return self.overview.risk

    @property
    def effort(self) -> int | None:
        return self.overview.effort

    @property
    def walkthrough(self) -> Mapping[str, str]:
        return self.overview.walkthrough

    @property
    def counts(self) -> Mapping[str, int]:
        """How many findings there are of each severity."""
        return {level.value: sum(each.severity == level for each in self.findings) for level in Severity}

    @property
    def usage(self) -> Usage:
        return sum((call.usage for call in self.calls), Usage())

    @property
    def safe_to_merge(self) -> bool:
        """Whether a model read the whole change and nothing serious stands. The gate has no say in it."""
        serious = self.hides_important or any(each.severity.is_serious for each in self.findings)
        return self.status == "complete" and bool(self.models) and not serious

    @property
    def exit_code(self) -> int:
        if self.tripped:
            return 1
        return 3 if self.status == "failed" or (self.status == "partial" and self.gate) else 0
