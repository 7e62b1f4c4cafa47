"""One round: ask about what is new, check the answers, and join them with what was known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from breakswhen.engines.request import ModelError
from breakswhen.errors import Refusal
from breakswhen.findings import Closed, Finding, Hidden, History, Severity
from breakswhen.review import account
from breakswhen.review.account import Gaps
from breakswhen.review.asking import Asked, ask_all
from breakswhen.review.carry import has_lost, is_in
from breakswhen.review.checks.entries import Checked, check
from breakswhen.review.identity import reconcile
from breakswhen.review.merge import merge, same_place
from breakswhen.review.plan import Plan, plan_for
from breakswhen.review.setup import Setup
from breakswhen.review.verify import verify


@dataclass(frozen=True)
class Round:
    """The history as a round leaves it, not yet ranked, and what only this round has to tell."""

    history: History
    closed: tuple[Closed, ...] = ()
    hints: tuple[Hidden, ...] = ()
    gaps: Gaps = field(default_factory=Gaps)
    notes: tuple[str, ...] = ()
    unsettled: tuple[Finding, ...] = ()
    """Their code is gone, but what replaced it is unreviewed, so a later round must say if they are fixed."""


async def play_round(setup: Setup, history: History) -> Round:
    """Review what `history` has not seen."""
    if history.trees == setup.trees and not has_lost(history.hidden, setup):
        return Round(history, notes=tuple(account.notes(setup, ())))
    trace, floor = setup.gateway.trace, setup.settings.min_confidence
    for model in setup.panel.models if setup.scope.files else ():
        model.warm_up()
    trace("stage", text="Gathering evidence")
    plan = await plan_for(setup, history)
    trace("evidence", fresh={file.path: len(hunks) for file, hunks in plan.carried.fresh.items()})
    asked = await ask_all(plan)
    checked = _check(plan, asked)
    trace("checked", findings=checked.findings, hidden=checked.hidden)
    raised, refuted, doubts = await _verified(setup, merge(checked.findings, floor))
    raised = merge([*raised, *plan.basics, *plan.scanned.findings], floor)
    said_fixed = {number for each in asked if each.answer for number in each.answer.reply.fixed if number}
    standing = reconcile(raised, plan.carried, said_fixed, floor)
    trace("merged", findings=standing.findings, closed=standing.closed)

    gaps = Gaps.of(asked)
    unsettled = [each.finding for each in standing.closed if _is_unsettled(each, plan, gaps)]
    is_whole = setup.panel.models and not gaps.files and all(s.status != "failed" for s in plan.scanned.scans)
    unreviewed = [each.unit.parts for each in asked if each.problem]
    return Round(
        replace(
            history,
            key=setup.key if setup.panel.models else history.key,
            trees=setup.trees if is_whole else "",
            seen=plan.fingerprints.without(unreviewed) if setup.panel.models else history.seen,
            findings=standing.findings,
            hidden=(*plan.carried.hidden, *checked.hidden, *refuted),
            overview=account.overview(plan, asked, history.overview),
            scans=plan.scanned.scans,
        ),
        closed=tuple(each for each in standing.closed if each.finding not in unsettled),
        hints=tuple(Hidden(hint, "lint that breaks nothing") for hint in plan.scanned.hints),
        gaps=gaps,
        notes=(*account.notes(setup, asked), *doubts),
        unsettled=tuple(each for each in unsettled if each not in standing.findings),
    )


def _check(plan: Plan, asked: Iterable[Asked]) -> Checked:
    findings: list[Finding] = []
    hidden: list[Hidden] = []
    for each in asked:
        if not each.answer:
            continue
        checked = check(each.answer.reply, each.answer.model, plan.code, plan.setup.guidelines.rules)
        if has_lost(checked.hidden, plan.setup):
            each.model.forget(each.request)  # Kept, it would leave every rerun partial.
        hidden += checked.hidden
        for finding in checked.findings:
            if _is_about_reviewed_code(finding, plan, each):
                hidden.append(Hidden(finding, "its code was reviewed before, and has not changed"))
            else:
                findings.append(finding)
    return Checked(tuple(findings), tuple(hidden))


def _is_about_reviewed_code(finding: Finding, plan: Plan, asked: Asked) -> bool:
    """Findings must not trickle out round by round. But a new edit can break an old hunk that it reaches."""
    if not finding.in_diff or is_in(plan.carried.fresh, finding, plan.code):
        return False
    if any(same_place(finding, earlier) for earlier in plan.carried.open if earlier.number):
        return False
    was_shown = finding.line in asked.unit.listing.shown.get(finding.file, ())
    is_mere_context = any(file.path == finding.file for file in asked.unit.parts)
    return not was_shown or (is_mere_context and finding.severity != Severity.BLOCKING)


async def _verified(
    setup: Setup, findings: Sequence[Finding]
) -> tuple[list[Finding], list[Hidden], list[str]]:
    """The findings that stand, those refuted, and a note if the second look failed."""
    if not setup.settings.verify or not findings:
        return list(findings), [], []
    setup.gateway.trace("stage", text="Trying to refute the findings")
    try:
        verdicts = list(
            zip(findings, await verify(findings, setup.change, setup.panel.models[0]), strict=True)
        )
    except (ModelError, Refusal) as error:
        return list(findings), [], [f"The findings are unverified: {error.in_full}"]
    refuted = [
        Hidden(finding, f"refuted: {verdict.reason}") for finding, verdict in verdicts if verdict.refuted
    ]
    return [finding for finding, verdict in verdicts if not verdict.refuted], refuted, []


def _is_unsettled(closed: Closed, plan: Plan, gaps: Gaps) -> bool:
    finding = closed.finding
    if finding.by_model:
        return finding.file in gaps.files or not plan.setup.panel.models
    return any(scan.scanner in finding.sources and scan.status != "ran" for scan in plan.scanned.scans)
