"""Making one finding of several that describe the same defect."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from breakswhen.findings import Finding, Opinion, are_alike

# Sources disagree on whether a bug is "logic" or "resource", but hardly on these.
_KINDS_APART = {"security": 1, "secret": 1, "custom": 2, "style": 3, "requirement": 4, "dependency": 5}


def merge(findings: Iterable[Finding], floor: float) -> list[Finding]:
    groups: dict[str, list[list[Finding]]] = {}
    for finding in findings:
        in_file = groups.setdefault(finding.file, [])
        group = next((group for group in in_file if _belongs(finding, group)), None)
        if group is None:
            in_file.append([finding])
        else:
            group.append(finding)
    return [combine(group, floor) for in_file in groups.values() for group in in_file]


def _belongs(finding: Finding, group: Sequence[Finding]) -> bool:
    """Whether `finding` is the same defect as those in `group`.

    Two findings that a user knows by different numbers stay two.
    """
    is_another = finding.id and any(each.id not in ("", finding.id) for each in group)
    return not is_another and same_defect(group[0], finding)


def same_place(one: Finding, other: Finding) -> bool:
    if one.file != other.file or bool(one.old_line) != bool(other.old_line):
        return False
    (start, end), (other_start, other_end) = _span(one), _span(other)
    return start <= other_end and other_start <= end


def same_defect(one: Finding, other: Finding) -> bool:
    if not same_place(one, other):
        return False
    if one.rule and other.rule and set(one.sources) & set(other.sources):
        return one.rule == other.rule and (one.claim == other.claim or bool(one.line and not one.is_leak))
    if one.category == other.category == "secret" or are_alike(one.claim, other.claim):
        return True
    if not one.quote:
        return False
    if set(one.sources) & set(other.sources):  # One model can name two defects of one line.
        return one.category == other.category and are_alike(one.breaks_when, other.breaks_when)
    return _KINDS_APART.get(one.category) == _KINDS_APART.get(other.category)


def combine(group: Sequence[Finding], floor: float) -> Finding:
    """One finding from several about the same defect.

    Agreement raises confidence. The worst credible verdict leads, so a milder one never drops it.
    """
    if len(group) == 1:
        return group[0]
    credible = [each for each in group if each.confidence >= floor]
    lead = min(credible or group, key=lambda each: (each.severity.rank if credible else 0, -each.confidence))
    voiced = sorted(
        (opinion for each in group for opinion in _opinions(each)), key=lambda each: each.confidence
    )
    opinions = sorted({each.source: each for each in voiced}.values(), key=lambda each: each.source)
    fixer = next((each for each in (lead, *group) if each.fix is not None and each.quote == lead.quote), lead)
    eldest = max(group, key=lambda each: (bool(each.id), each.number))
    return replace(
        lead,
        confidence=round(1 - math.prod(1 - each.confidence for each in opinions), 4),
        sources=tuple(each.source for each in opinions),
        opinions=tuple(opinions) if len(opinions) > 1 else (),
        fix=fixer.fix,
        more_edits=fixer.more_edits,
        fix_for=fixer.fix_for,
        fix_withheld=fixer.fix_withheld,
        cwe=lead.cwe or next((each.cwe for each in group if each.cwe), None),
        id=eldest.id,
        number=eldest.number,
    )


def _opinions(finding: Finding) -> Sequence[Opinion]:
    return finding.opinions or [
        Opinion(source, finding.claim, finding.confidence) for source in finding.sources
    ]


def _span(finding: Finding) -> tuple[int, int]:
    if finding.old_line:
        return finding.old_line, finding.old_line + finding.quote.count("\n")
    return finding.line or 0, finding.end_line or finding.line or 0
