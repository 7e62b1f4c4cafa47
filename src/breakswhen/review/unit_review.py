"""Reviewing one unit whose inputs have changed: ask, check, verify, and join with the open findings."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from breakswhen.engines import ModelError
from breakswhen.errors import Refusal
from breakswhen.findings import Closed, Finding, Hidden, Look, Severity, UnitResult
from breakswhen.review.checks.entries import check
from breakswhen.review.checks.merge import merge
from breakswhen.review.dispatch import Asked, Dispatcher
from breakswhen.review.history.closing import reconcile
from breakswhen.review.overview import combined
from breakswhen.review.plan import Plan
from breakswhen.review.prompt import Prompt
from breakswhen.review.rank import has_lost, is_serious, muting
from breakswhen.review.setup import Setup
from breakswhen.review.verify import refute
from breakswhen.trace import Trace


@dataclass(frozen=True)
class Reviewed:
    """What came of one unit."""

    result: UnitResult
    is_reusable: bool
    """Whether every step worked, so that `result` is worth storing."""
    asked: tuple[Asked, ...]
    silenced: tuple[Closed, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Verified:
    findings: Sequence[Finding]
    refuted: Sequence[Hidden] = ()
    looks: Sequence[Look] = ()
    notes: tuple[str, ...] = ()


async def review_unit(
    prompt: Prompt, plan: Plan, dispatcher: Dispatcher, proofs_pass: Mapping[str, bool], trace: Trace
) -> Reviewed:
    setup, asked = plan.setup, await dispatcher.ask(prompt)
    answers = [each.answer for each in asked if each.answer]
    is_whole = bool(asked) and len(answers) == len(asked)

    checked = [check(each.reply, each.model, plan.code, setup.guidelines.rules) for each in answers]
    # Findings of different severity are merged later, under the floor of each run that reuses this result.
    found = [finding for each in checked for finding in each.findings]
    raised = [one for level in Severity for one in merge((f for f in found if f.severity == level), floor=0)]
    hidden = [finding for each in checked for finding in each.hidden]
    trace("checked", findings=raised, hidden=hidden)
    verified = await _verified([plan.follower.tied(each, prompt.parts) for each in raised], setup, trace)

    said = [each.reply.fixed for each in answers if "fixed" in each.reply.model_fields_set]
    said_fixed = {number for numbers in said for number in numbers} if said or not is_whole else None
    joined = reconcile(verified.findings, prompt.still_open, said_fixed, proofs_pass, plan.edits)

    if len(plan.prompts) > 1:
        _tell_early(joined.findings, plan, trace)

    looks = [*(look for each in answers for look in each.looks), *verified.looks]
    quick_keys = {each.prompt.key for each in asked if each.could_not_look}
    result = UnitResult(
        prompt.key,
        prompt.remarks,
        await asyncio.to_thread(setup.looker.observe, looks),
        joined.findings,
        joined.fixed,
        (*hidden, *verified.refuted, *joined.hidden),
        combined([each.reply.overview for each in answers], most_summaries=1),
        quick_key="".join(sorted(quick_keys)),
    )
    is_reusable = is_whole and not verified.notes and not has_lost(hidden, setup.settings)
    return Reviewed(result, is_reusable, tuple(asked), joined.silenced, verified.notes)


def _tell_early(findings: Sequence[Finding], plan: Plan, trace: Trace) -> None:
    """Announce a unit's serious findings before the review ends.

    A large review takes minutes, and the user can start on these meanwhile.
    """
    for each in findings:
        if is_serious(each, plan.setup.settings) and not muting(each, plan.prompter.mutes):
            trace("found", text=f"{each.severity} {each.file}:{each.line or ''} {each.claim}")


async def _verified(findings: Sequence[Finding], setup: Setup, trace: Trace) -> _Verified:
    if not setup.settings.verify or not findings:
        return _Verified(findings)
    trace("stage", text="Trying to refute the findings")
    try:
        verdicts, looks = await refute(findings, setup.panel.models[0], setup.looker, setup.rounds or 1)
    except (ModelError, Refusal) as error:
        return _Verified(findings, notes=(f"The findings are unverified: {error.in_full}",))
    pairs = list(zip(findings, verdicts, strict=True))
    return _Verified(
        [finding for finding, verdict in pairs if not verdict.refuted],
        [
            Hidden(replace(each, number=0), f"refuted: {verdict.reason}")
            for each, verdict in pairs
            if verdict.refuted
        ],
        looks,
    )
