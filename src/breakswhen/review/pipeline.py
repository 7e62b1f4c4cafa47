"""The one pipeline. Every front door, and the evaluator, calls `review`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from breakswhen.change import Change
from breakswhen.engines import Gateway
from breakswhen.errors import Refusal
from breakswhen.findings import Coverage, Finding, History, Review
from breakswhen.review import account
from breakswhen.review.carry import has_lost
from breakswhen.review.rank import muting, rank
from breakswhen.review.round import Round, play_round
from breakswhen.review.setup import Briefing, Setup
from breakswhen.settings import Settings


async def review(
    change: Change,
    settings: Settings,
    gateway: Gateway,
    history: History | None = None,
    *,
    guidelines: Mapping[str, str] | None = None,
    requirements: str = "",
    brief: str | None = None,
    intent: str = "",
    remarks: Sequence[str] = (),
) -> Review:
    """Review what `history` has not seen of `change`. The keywords are those of a `Briefing`.

    Only bad usage is raised. A refusal, or a model's failure, is a review that is not complete.
    """
    history = history or History()
    blank = Review("skipped", change.label, gate=settings.fail_on, history=history)
    if not change.entries and not change.left_out:
        return replace(blank, reasons=("there are no changes to review",))
    try:
        if settings.prove:
            from breakswhen.review.prove import require_sandbox

            require_sandbox(change, settings, gateway.environ)
        setup = Setup.of(
            change,
            settings,
            gateway,
            Briefing(guidelines or {}, requirements, brief, intent, tuple(remarks)),
            sending=True,
        )
    except Refusal as refusal:
        unread = tuple(Coverage(entry.path, "unreviewed", "refused") for entry in change.entries)
        return replace(blank, status="failed", reasons=(refusal.in_full,), coverage=unread)

    first_call = len(gateway.calls)
    played = await play_round(setup, history)
    findings = await _proved(played.history.findings, setup, history)
    coverage = account.coverage(setup, played.gaps)
    reasons = tuple(dict.fromkeys(_shortfalls(setup, played, coverage)))
    calls = tuple(gateway.calls[first_call:])
    unranked = replace(
        blank,
        status=account.status(reasons, played.gaps),
        reasons=reasons,
        overview=played.history.overview,
        max_findings=settings.max_findings,
        hidden=(*played.history.hidden, *played.hints),
        closed=played.closed,
        coverage=coverage,
        scans=played.history.scans,
        notes=played.notes,
        models=tuple(model.name for model in setup.panel.models),
        calls=calls,
        history=replace(
            played.history,
            findings=tuple(findings),
            spent=sum((call.usage for call in calls), history.spent),
        ),
    )
    ranked = rank(unranked, settings)
    gateway.trace("ranked", findings=ranked.findings, hidden=ranked.hidden, reasons=reasons)
    kept = replace(ranked.history, findings=(*ranked.history.findings, *played.unsettled))
    return replace(ranked, history=kept)


async def _proved(findings: Sequence[Finding], setup: Setup, history: History) -> Sequence[Finding]:
    if not setup.settings.prove or not setup.panel.models:
        return findings
    from breakswhen.review.prove import prove

    wanted = [
        each
        for each in findings
        if not muting(each, history.mutes) and (not each.proof or each.proof.outcome == "could not run")
    ]
    proved = await prove(wanted, setup.change, setup.settings, setup.panel.models[0], setup.gateway)
    return list({each.id: each for each in (*findings, *proved)}.values())


def _shortfalls(setup: Setup, played: Round, coverage: Sequence[Coverage]) -> Iterator[str]:
    """Why the review is not complete."""
    for each in coverage:
        if each.status == "unreviewed":
            yield f"{each.file}: {each.reason}" if each in setup.scope.coverage else each.reason or ""
    if has_lost(played.history.hidden, setup):
        yield "a finding that would trip the gate could not be read or placed (--show-hidden)"
    if not setup.panel.models:
        yield from (f"{scan.scanner} failed" for scan in played.history.scans if scan.status == "failed")
