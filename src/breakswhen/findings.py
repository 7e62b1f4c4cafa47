"""The values that a review produces, and that every report, store and front door shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal

from breakswhen.budget import Call, Usage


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
Status = Literal["complete", "partial", "failed", "skipped"]
Risk = Literal["low", "medium", "high"]
Outcome = Literal["reproduced", "already there", "not reproduced", "could not run"]


@dataclass(frozen=True)
class Opinion:
    """One source's own words for a finding that several raised."""

    source: str
    claim: str
    confidence: float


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
    causes: tuple[str, ...] = ()
    """Digests of the places in the base whose edits brought it about. It leaves the change when one does."""
    neighbours: str = ""
    """Digests of the lines above the quote, which tell identical lines apart."""
    id: str = ""
    """Stable across rounds, rewording and moved lines. Ranking gives it, with the number."""
    number: int = 0

    @property
    def by_model(self) -> bool:
        return any(":" in source for source in self.sources)

    def in_brief(self) -> "Finding":
        """With no more than it takes to know it again."""
        brief = Finding(
            self.file, self.severity, self.category, self.confidence, self.claim, "", self.sources
        )
        return replace(brief, quote=self.quote, rule=self.rule, id=self.id, number=self.number)

    @property
    def is_leak(self) -> bool:
        """Whether an exact check found a secret. All secrets mask alike, so only the claim tells which."""
        return self.category == "secret" and not self.by_model

    @property
    def is_reproduced(self) -> bool:
        return self.proof is not None and self.proof.outcome == "reproduced"


@dataclass(frozen=True)
class Hidden:
    """A finding that was set aside, and why."""

    finding: Finding
    reason: str
    lost: bool = False
    """Whether it could not be read or placed, so that it may be a real defect which no report shows."""
    mute: "Mute | None" = None
    """The decision that hides it, if one does."""


@dataclass(frozen=True)
class Closed:
    """An earlier finding that is gone: mended, or only silenced as `how` tells."""

    finding: Finding
    silenced: bool = False
    how: str = ""


@dataclass(frozen=True)
class Mute:
    """A person's decision not to hear about some code again, in whatever words."""

    file: str
    quote: str
    """The finding's quote or, where it has none, its rule or category."""
    by: str = ""
    reason: str = ""
    at: str = ""
    """When, in ISO 8601."""
    claim: str = ""
    """What the finding said."""
    by_agent: bool = False
    """Whether a coding agent decided, on the user's behalf."""

    @classmethod
    def of(cls, finding: Finding, by: str) -> "Mute":
        return cls(finding.file, finding.quote or finding.rule or finding.category, by)

    def covers(self, finding: Finding) -> bool:
        if finding.is_leak and self.claim not in ("", finding.claim):
            return False
        ours, theirs = _distinct_lines(self.quote), _distinct_lines(Mute.of(finding, "").quote)
        return self.file == finding.file and bool(ours and theirs) and (ours <= theirs or theirs <= ours)


def squeeze(text: str) -> str:
    """`text` on one line, with each run of white space as one space."""
    return " ".join(text.split())


def _distinct_lines(text: str) -> set[str]:
    return {squeeze(line) for line in text.split("\n")} - {""}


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
    past: tuple[Finding, ...] = ()
    """Findings that have left, in brief, so that one which comes back has its old id and number."""
    mutes: tuple[Mute, ...] = ()
    last_number: int = 0
    overview: Overview = Overview()
    scans: tuple[Scan, ...] = ()
    looks: tuple[Look, ...] = ()
    spent: Usage = field(default_factory=Usage)

    def afresh(self) -> "History":
        """Without any earlier verdict, so that the next round reviews everything."""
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
