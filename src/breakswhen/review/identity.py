"""The end of a round: a finding keeps its identity in any words, and one that left is fixed or silenced."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from breakswhen.findings import Closed, Finding, squeeze
from breakswhen.review.carry import Carried
from breakswhen.review.merge import combine, same_defect, same_place
from breakswhen.review.units import Parts
from breakswhen.store.cache import digest

_SUPPRESSION = re.compile(
    r"\b(?:noqa|nosec|nosemgrep|nolint|NOSONAR|NOLINT|eslint-disable|gitleaks:allow)\b"
    r"|@ts-(?:ignore|expect-error)"
    r"|\b(?:type|pyright|mypy): ?ignore|\b(?:pylint|rubocop): ?disable"
    r"|@Suppress|#\[allow\(|#pragma warning disable"
)
_SKIP = re.compile(
    r"\b(?:mark|pytest|unittest|it|test|describe|t)\.(?:[sS]kip\w*|xfail)\b|\bx(?:it|describe)\("
    r"|@(?:Disabled|Ignore|skip)\b|#\[ignore"
)
_TEST = re.compile(r"\b(?:def|func|fn) [tT]est|\b(?:it|test)\(['\"`]|@Test\b|#\[test\]")
_NEAR = 3


@dataclass(frozen=True)
class Standing:
    """Every open finding, each with its id, and the shown ones that closed in this round."""

    findings: tuple[Finding, ...]
    closed: tuple[Closed, ...] = ()


def reconcile(
    raised: Sequence[Finding], carried: Carried, said_fixed: Collection[int], floor: float
) -> Standing:
    """Join this round's findings with those of earlier rounds."""
    unclaimed = [*carried.open, *carried.lapsed, *carried.gone]
    findings = []
    for finding in raised:
        if earlier := _earlier_self(finding, unclaimed, carried.gone):
            unclaimed.remove(earlier)
            adds_to_it = earlier in carried.open and not finding.by_model
            latest = combine([earlier, finding], floor) if adds_to_it else finding
            findings.append(replace(latest, id=earlier.id, number=earlier.number))
        else:
            findings.append(replace(finding, number=0))

    closed = []
    for earlier in unclaimed:
        is_open, mended = earlier in carried.open, earlier.number in said_fixed
        has_left = mended or earlier in carried.gone or not earlier.by_model
        how = _silencer(earlier, carried.fresh, has_left=has_left, is_gone=earlier in carried.gone)
        if earlier.number and (how or has_left):
            closed.append(Closed(earlier, silenced=bool(how), how=how))
        if is_open and (how or not mended):
            findings.append(earlier)
    return Standing(tuple(_with_ids(findings, taken={each.id for each in unclaimed})), tuple(closed))


def _earlier_self(finding: Finding, earlier: Sequence[Finding], gone: Sequence[Finding]) -> Finding | None:
    def claim_to_it(other: Finding) -> int:
        both_by_models = finding.by_model and other.by_model
        if both_by_models and finding.number and finding.number == other.number:
            return 3
        if other in gone:  # Its line was edited, and this may be the same defect in the new one.
            near = abs((finding.line or 0) - (other.line or 0)) <= _NEAR
            return near and (finding.category, finding.rule) == (other.category, other.rule)
        reworded = both_by_models and bool(finding.quote) and same_place(finding, other)
        return 2 if same_defect(finding, other) else reworded

    best = max((other for other in earlier if other.file == finding.file), key=claim_to_it, default=None)
    return best if best and claim_to_it(best) else None


def _with_ids(findings: Sequence[Finding], taken: set[str]) -> Iterator[Finding]:
    taken = taken | {finding.id for finding in findings}
    for finding in sorted(findings, key=lambda each: (each.file, each.line or 0, each.category)):
        if not finding.id:
            subject = squeeze(finding.quote) or finding.rule or finding.category
            ids = (digest(finding.file, subject, nth)[:16] for nth in count())
            finding = replace(finding, id=next(each for each in ids if each not in taken))
            taken.add(finding.id)
        yield finding


def _silencer(finding: Finding, fresh: Parts, *, has_left: bool, is_gone: bool) -> str:
    """How this round's edits hushed the finding, if they did."""
    for file, hunks in fresh.items():
        own = file.path == finding.file
        for hunk in hunks:
            added, removed = "\n".join(file.added(hunk)), "\n".join(file.removed(hunk))
            near = own and hunk.new.start - _NEAR <= (finding.line or 0) <= hunk.new.stop + _NEAR
            around = (
                "\n".join(file.new[max((finding.line or 0) - 2, 0) : finding.end_line or 0]) if near else ""
            )
            if (mark := _SUPPRESSION.search(around)) and mark[0] in added and mark[0] not in removed:
                return f"a new `{mark[0]}`"
            if has_left and (own or not is_gone):
                if len(_SKIP.findall(added)) > len(_SKIP.findall(removed)):
                    return f"a test skipped in {file.path}"
                if len(_TEST.findall(removed)) > len(_TEST.findall(added)):
                    return f"a test deleted from {file.path}"
    return ""
