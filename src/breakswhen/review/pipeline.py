"""The one pipeline: select, plan, ask, join, prove, rank. docs/architecture.md describes each step."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from breakswhen.change import Change
from breakswhen.engines import Gateway, QuotaError
from breakswhen.errors import Refusal
from breakswhen.findings import Closed, Coverage, Hidden, History, Review
from breakswhen.phrases import dollars
from breakswhen.review import coverage
from breakswhen.review.dispatch import Asked, Dispatcher
from breakswhen.review.join import advance, inputs_digest
from breakswhen.review.plan import Plan, plan_for
from breakswhen.review.rank import muting, rank
from breakswhen.review.setup import Briefing, Setup
from breakswhen.review.unit_review import Reviewed, review_unit
from breakswhen.scanners import learn_secrets
from breakswhen.settings import Settings
from breakswhen.trace import Trace


@dataclass(frozen=True)
class _Round:
    """The history as a round leaves it, and what only that round has to tell."""

    history: History
    asked: Sequence[Asked] = ()
    closed: Sequence[Closed] = ()
    hints: Sequence[Hidden] = ()
    notes: Sequence[str] = ()


async def review(
    change: Change,
    settings: Settings,
    history: History,
    briefing: Briefing,
    *,
    gateway: Gateway,
    environ: Mapping[str, str],
    trace: Trace,
) -> Review:
    """Review `change`, reusing what `history` holds of earlier rounds.

    Only bad usage is raised. A refusal, or a model's failure, is a review that is not complete.
    """
    blank = Review("skipped", change.label, gate=settings.fail_on, history=history)
    notes = await learn_secrets(change, settings, environ)
    try:
        setup = await asyncio.to_thread(_select, change, settings, gateway, briefing, environ)
    except Refusal as refusal:
        unread = tuple(Coverage(entry.path, "unreviewed", "refused") for entry in change.entries)
        return replace(blank, status="failed", reasons=(refusal.in_full,), coverage=unread)

    first_call, inputs = len(gateway.calls), inputs_digest(setup, history.mutes, environ)
    done = _Round(history)
    if history.trees != inputs:
        done = await _review_changed_units(setup, history, inputs, environ, trace)
    if not (change.entries or change.left_out or done.history.findings):
        return replace(blank, reasons=("there are no changes to review",), history=done.history)
    history = await _proved(done.history, setup, environ, trace)
    calls = tuple(gateway.calls[first_call:])
    history = replace(history, spent=sum((call.usage for call in calls), history.spent))
    ranked = rank(
        _accounted(replace(blank, notes=notes, calls=calls, history=history), setup, done), settings
    )
    trace("ranked", findings=ranked.findings, hidden=ranked.hidden, reasons=ranked.reasons)
    return ranked


async def plan(
    change: Change,
    settings: Settings,
    history: History,
    briefing: Briefing,
    *,
    gateway: Gateway,
    environ: Mapping[str, str],
) -> Plan:
    """What `review` would ask, for those who send none of it. It needs no key."""
    await learn_secrets(change, settings, environ)
    setup = await asyncio.to_thread(Setup.of, change, settings, gateway, briefing, sending=False)
    return await plan_for(setup, history, environ)


def _select(
    change: Change, settings: Settings, gateway: Gateway, briefing: Briefing, environ: Mapping[str, str]
) -> Setup:
    if settings.prove and change.entries:
        from breakswhen.review.prove import require_sandbox

        require_sandbox(change, settings, environ)
    return Setup.of(change, settings, gateway, briefing, sending=True)


async def _review_changed_units(
    setup: Setup, history: History, inputs: str, environ: Mapping[str, str], trace: Trace
) -> _Round:
    for model in setup.panel.models if setup.scope.files else ():
        model.warm_up()
    trace("stage", text="Reading the change")
    planned = await plan_for(setup, history, environ)
    trace("evidence", reused=len(planned.reused), to_ask=len(planned.prompts))
    proofs_pass, dispatcher = await _rerun_proofs(planned, environ), Dispatcher(planned)
    if planned.prompts and setup.panel.models:
        trace("stage", text=_announcement(planned))
    with setup.looker.preparing() if setup.rounds else nullcontext():
        units: Sequence[Reviewed] = await asyncio.gather(
            *(review_unit(prompt, planned, dispatcher, proofs_pass, trace) for prompt in planned.prompts)
        )
    history, closed = advance(history, planned, units, inputs)
    trace("merged", findings=history.findings, closed=closed)
    notes = [note for unit in units for note in unit.notes]
    hints = [Hidden(hint, "lint that breaks nothing") for hint in planned.scanned.hints]
    return _Round(history, [each for unit in units for each in unit.asked], closed, hints, notes)


def _announcement(planned: Plan) -> str:
    estimate = planned.estimate
    cost = "" if estimate.cost_usd is None else f", about {dollars(estimate.cost_usd)}"
    names = ", ".join(model.name for model in planned.setup.panel.models)
    return f"Asking {names} ({estimate.input_tokens:,} tokens in{cost})"


async def _rerun_proofs(planned: Plan, environ: Mapping[str, str]) -> Mapping[str, bool]:
    """Whether each saved proof of a finding that may now close passes."""
    setup = planned.setup
    proved = [each for prompt in planned.prompts for each in prompt.still_open if each.is_reproduced]
    if not (setup.settings.prove and proved):
        return {}
    from breakswhen.review.prove import rerun

    return await rerun(proved, setup.change, setup.settings, environ)


async def _proved(history: History, setup: Setup, environ: Mapping[str, str], trace: Trace) -> History:
    if not setup.settings.prove or not setup.panel.models:
        return history
    from breakswhen.review.prove import prove

    wanted = [
        each
        for each in history.findings
        if not muting(each, history.mutes) and (not each.proof or each.proof.outcome == "could not run")
    ]
    proved = await prove(wanted, setup, environ, trace)
    return replace(history, findings=tuple({each.id: each for each in (*history.findings, *proved)}.values()))


def _accounted(review: Review, setup: Setup, done: _Round) -> Review:
    """`review` with its status, and all else that the round has to tell."""
    history, files = review.history, coverage.coverage(setup, done.asked)
    reasons = tuple(dict.fromkeys(coverage.shortfalls(setup, files, history)))
    quota = next((each.error for each in done.asked if isinstance(each.error, QuotaError)), None)
    return replace(
        review,
        status=coverage.status(reasons, done.asked),
        reasons=reasons,
        overview=history.overview,
        max_findings=setup.settings.max_findings,
        hidden=(*history.hidden, *done.hints),
        closed=tuple(done.closed),
        coverage=files,
        scans=history.scans,
        notes=tuple(dict.fromkeys((*review.notes, *coverage.notes(setup, done.asked), *done.notes))),
        models=tuple(model.name for model in setup.panel.models),
        looks=history.looks,
        out_of_quota=quota is not None,
        retry_after=quota.retry_after if quota else None,
    )
