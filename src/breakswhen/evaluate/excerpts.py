"""A change and its findings as the judge and the auditor see them, under a review's exclusions and masks."""

from collections.abc import Collection, Sequence

from breakswhen import evidence
from breakswhen.change import Change, FileChange
from breakswhen.findings import Finding

CHANGE_CHARACTERS = 60_000


def describe(finding: Finding) -> str:
    """A finding in words, without its severity, confidence or source, which would sway a verdict."""
    place = f"{finding.file}:{finding.line}" if finding.line else finding.file
    return f"{place}\n{finding.quote}\nClaim: {finding.claim}\nBreaks when: {finding.breaks_when}"


def message_and_diff(
    change: Change, files: Sequence[FileChange], first: Collection[str], characters: int = CHANGE_CHARACTERS
) -> str:
    """A change's message and diff, for a grader. The files in `first` lead, because a long diff is cut."""
    ordered = sorted(files, key=lambda file: file.path not in first)
    listing = evidence.diff_alone(change, {file: file.hunks for file in ordered})
    message = change.head.masker.mask(change.description)
    return f"{cut(message, characters // 4)}\n\n{cut(listing.text, characters)}"


def cut(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[:characters]}\n[the rest is left out]"
