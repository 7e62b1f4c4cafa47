"""A dismissal, and which findings it hides."""

from dataclasses import dataclass, replace

from breakswhen.findings.finding import Finding, Severity, are_alike, squeeze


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
    severity: Severity | None = None
    fingerprint: str = ""
    neighbours: str = ""
    """These three are the finding's."""

    @classmethod
    def of(cls, finding: Finding, by: str) -> "Mute":
        known_by = cls(finding.file, _subject(finding), by, claim=finding.claim)
        return replace(
            known_by,
            severity=finding.severity,
            fingerprint=finding.fingerprint,
            neighbours=finding.neighbours,
        )

    def covers(self, finding: Finding) -> bool:
        """Whether `finding` is about the same code, and is not plainly another matter."""
        return (
            self._is_at(finding) and self.fingerprint in ("", finding.fingerprint) and self._is_about(finding)
        )

    def _is_at(self, finding: Finding) -> bool:
        """Whether one quote holds the other. Of identical lines, it is the one below the same two lines."""
        if (
            finding.is_repeated
            and self.neighbours
            and self.neighbours.split()[:2] != finding.neighbours.split()[:2]
        ):
            return False
        ours, theirs = _distinct_lines(self.quote), _distinct_lines(_subject(finding))
        return self.file == finding.file and bool(ours and theirs) and (ours <= theirs or theirs <= ours)

    def _is_about(self, finding: Finding) -> bool:
        """Whether the finding's words are about what was dismissed.

        Other words count as the same matter only at quoted code, and only if they claim no more harm.
        """
        if self.claim in ("", finding.claim):
            return True
        if finding.is_leak:  # Its claim may name a commit, which a rebase changes.
            return bool(self.fingerprint)
        is_worse = self.severity is not None and not self.severity.reaches(finding.severity)
        return are_alike(self.claim, finding.claim) or bool(finding.quote and not is_worse)


def _subject(finding: Finding) -> str:
    return finding.quote or finding.rule or finding.category


def _distinct_lines(text: str) -> set[str]:
    return {squeeze(line) for line in text.split("\n")} - {""}
