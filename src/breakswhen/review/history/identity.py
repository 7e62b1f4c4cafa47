"""A finding keeps its id and its number in any words, and gets them back if it returns."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import count

from breakswhen.findings import Finding, are_alike, squeeze
from breakswhen.review.checks.merge import same_defect, same_place
from breakswhen.store.cache import digest

_MOST_PAST = 100


def earlier_selves(
    findings: Sequence[Finding], earlier: Sequence[Finding], *, is_whole: bool
) -> list[Finding | None]:
    """For each of `findings`, the one of `earlier` that it repeats. None of those is repeated twice.

    If `findings` is the whole verdict, one that stands where an earlier one did is that one, reworded.
    """
    pairs = sorted(
        (-likeness, ours, theirs)
        for ours, finding in enumerate(findings)
        for theirs, other in enumerate(earlier)
        if (likeness := _likeness(finding, other, is_whole=is_whole))
    )
    chosen: dict[int, int] = {}
    for _, ours, theirs in pairs:
        if ours not in chosen and theirs not in chosen.values():
            chosen[ours] = theirs
    return [earlier[chosen[index]] if index in chosen else None for index in range(len(findings))]


def _likeness(finding: Finding, other: Finding, *, is_whole: bool) -> int:
    both_by_models = finding.by_model and other.by_model
    if (finding.id and finding.id == other.id) or (both_by_models and 0 < finding.number == other.number):
        return 5
    if finding.file != other.file or (finding.id and other.id):
        return 0
    if same_defect(finding, other):
        return 3 + (finding.claim == other.claim)
    # A rewritten line is placed by a guess.
    if finding.claim == other.claim and not (finding.rule or other.rule) and finding.quote != other.quote:
        return 2
    return is_whole and both_by_models and bool(finding.quote) and same_place(finding, other)


def as_before(finding: Finding, earlier: Finding) -> Finding:
    return replace(finding, id=earlier.id, number=earlier.number, proof=finding.proof or earlier.proof)


def identified(
    findings: Sequence[Finding], followed: Sequence[Finding], past: Sequence[Finding]
) -> tuple[Finding, ...]:
    """`findings`, each with the id and number of an open or a past finding, or else with a new id."""
    selves = earlier_selves(findings, followed, is_whole=True)
    named = [as_before(new, old) if old else new for new, old in zip(findings, selves, strict=True)]
    in_order = sorted(named, key=lambda each: (not each.id, each.file, each.line or 0, each.category))
    return tuple(_with_ids(in_order, past, reserved={each.id for each in (*followed, *past)}))


def _with_ids(findings: Sequence[Finding], past: Sequence[Finding], reserved: set[str]) -> Iterator[Finding]:
    taken: set[str] = set()
    for finding in findings:
        if not finding.id or finding.id in taken:
            returning = (old for old in past if old.id not in taken and _subject(old) == _subject(finding))
            if old := max(returning, key=lambda old: are_alike(old.claim, finding.claim), default=None):
                finding = as_before(finding, old)
            else:
                ids = (digest(*_subject(finding), nth)[:16] for nth in count())
                new = next(each for each in ids if each not in taken and each not in reserved)
                finding = replace(finding, id=new, number=0)
        taken.add(finding.id)
        yield finding


def _subject(finding: Finding) -> tuple[str, str]:
    if finding.is_leak:
        return finding.file, finding.fingerprint or finding.claim
    return finding.file, squeeze(finding.quote) or finding.rule or finding.category


def with_departed(
    past: Sequence[Finding], departed: Sequence[Finding], open_ids: Collection[str]
) -> tuple[Finding, ...]:
    """The value of `History.past` once `departed` have left: the latest that were shown, in brief."""
    by_id = {each.id: each for each in (*past, *departed) if each.number and each.id not in open_ids}
    return tuple(each.in_brief() for each in by_id.values())[-_MOST_PAST:]
