"""What becomes of open findings. One is called fixed only on evidence; otherwise it stays, or is dropped."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from breakswhen.change import Change
from breakswhen.change.diff import changed_entries
from breakswhen.change.snapshot import list_work, write_work_tree
from breakswhen.findings import Closed, Finding, Hidden, Scan, are_alike
from breakswhen.review.checks.exact import SOURCE
from breakswhen.review.history import silencing
from breakswhen.review.history.edits import Edits
from breakswhen.review.history.identity import as_before, earlier_selves


@dataclass(frozen=True)
class Reconciled:
    """A unit's findings, old and new, after the models have answered."""

    findings: tuple[Finding, ...]
    fixed: tuple[str, ...]
    silenced: tuple[Closed, ...]
    hidden: tuple[Hidden, ...]


def reconcile(
    raised: Sequence[Finding],
    still_open: Sequence[Finding],
    said_fixed: Collection[int] | None,
    proofs_pass: Mapping[str, bool],
    edits: Edits,
) -> Reconciled:
    """Join what the models raised with the open findings that they were told of.

    `said_fixed` is None if no reply has the field. That is a fresh verdict, which drops what it leaves out.
    A saved proof that was run again counts for more than a model's word.
    """
    selves = earlier_selves(raised, still_open, is_whole=said_fixed is None)
    if said_fixed is not None:
        selves = [
            old if old and _may_replace(new, old) else None for new, old in zip(raised, selves, strict=True)
        ]
    findings, fixed, silenced, hidden = [], [], [], []
    for finding, earlier in zip(raised, selves, strict=True):
        if earlier:
            findings.append(as_before(finding, earlier))
        elif _is_late_nit(finding, edits):
            hidden.append(Hidden(replace(finding, number=0), "a nit on code that an earlier round passed"))
        else:
            findings.append(replace(finding, number=0))
    for earlier in (each for each in still_open if each not in selves):
        proof_passes = proofs_pass.get(earlier.id)
        is_mended = earlier.number in (said_fixed or ()) if proof_passes is None else proof_passes
        is_let_go = is_mended or (said_fixed is None and proof_passes is None)
        how = silencing.suppression(earlier, edits) or (silencing.lost_test(edits) if is_mended else "")
        if how and not proof_passes:
            silenced.append(Closed(earlier, silenced=True, how=how))
            findings.append(earlier)
        elif is_mended:
            fixed.append(earlier.id)
        elif not is_let_go:
            findings.append(earlier)
    return Reconciled(tuple(findings), tuple(fixed), tuple(silenced), tuple(hidden))


def _may_replace(finding: Finding, earlier: Finding) -> bool:
    """Whether a finding takes an open one's place. A milder one must plainly be about the same defect."""
    is_named = finding.number == earlier.number and finding.file == earlier.file
    return finding.severity.reaches(earlier.severity) or is_named or are_alike(finding.claim, earlier.claim)


def _is_late_nit(finding: Finding, edits: Edits) -> bool:
    """Whether it is a new nit on code that has not been edited since the last round.

    Nits must not trickle out round by round. Anything more severe is shown whenever it is found.
    """
    if not edits or finding.severity.is_serious or not finding.in_diff or finding.old_line:
        return False
    lines = range(finding.line or 0, (finding.end_line or 0) + 1)
    return not any(line.number in lines for line in edits.get(finding.file, ()))


def unverifiable(followed: Sequence[Finding], scans: Sequence[Scan]) -> list[Finding]:
    """The scanners' earlier findings that stay open, because their scanner failed this time."""
    failed = {scan.scanner for scan in scans if scan.status == "failed"}
    return [each for each in followed if not each.by_model and failed.intersection(each.sources)]


def closed(
    departed: Sequence[Finding],
    standing: Sequence[Finding],
    fixed: Collection[str],
    scans: Sequence[Scan],
    edits: Edits,
    change: Change,
) -> Iterator[Closed]:
    """Those of `departed`, whose code is still part of the change, that are known to be fixed or hushed."""
    ran = {SOURCE, *(scan.scanner for scan in scans if scan.status == "ran")}
    gone = [
        each for each in departed if (each.id in fixed if each.by_model else ran.issuperset(each.sources))
    ]
    leaked = {each.fingerprint for each in standing if each.is_leak} - {""}
    gone = [each for each in gone if each.fingerprint not in leaked]  # A secret that was moved is still out.
    if gone and not _is_behind_work_tree(change):
        for finding in (each for each in gone if each.number):
            how = "" if finding.by_model else silencing.suppression(finding, edits)
            yield Closed(finding, silenced=bool(how), how=how)


def _is_behind_work_tree(change: Change) -> bool:
    """Whether the user has edits that this target leaves out, such as unstaged ones. The bug may be there."""
    if not change.git.has_work_tree or change.head_commit not in (None, change.git.commit("HEAD")):
        return False
    work_tree = write_work_tree(change.git, list_work(change.git))
    return any(entry.old for entry in changed_entries(change.git, change.head.oid, work_tree))
