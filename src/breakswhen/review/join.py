"""The end of a round: joining the units' results with the exact tools', into the next history."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from breakswhen.findings import Closed, History, Mute
from breakswhen.review.checks.merge import merge
from breakswhen.review.history import closing
from breakswhen.review.history.edits import line_digests
from breakswhen.review.history.identity import identified, with_departed
from breakswhen.review.history.results import to_keep
from breakswhen.review.overview import combined
from breakswhen.review.plan import Plan
from breakswhen.review.prompt import Prompter
from breakswhen.review.setup import Setup
from breakswhen.review.unit_review import Reviewed
from breakswhen.scanners import availability
from breakswhen.store.cache import digest

_MOST_AWAY = 30
_SHAPE_A_ROUND = {
    "min_confidence",
    "context",
    "evidence_tokens",
    "agent",
    "scan",
    "scanners",
    "trust_workspace",
    "ignore",
}


def inputs_digest(setup: Setup, mutes: Sequence[Mute], environ: Mapping[str, str]) -> str:
    """A digest of all the inputs of a round. If it equals the last round's, that result stands."""
    change, settings, prompter = setup.change, setup.settings, Prompter(setup)
    return digest(
        [change.base.oid, change.head.oid, setup.scope.coverage],
        [change.base_commit, change.head_commit or change.git.commit("HEAD")],  # A commit may hold a secret.
        [prompter.terms, prompter.instructions(setup.scope.by_path, looking=True), setup.rounds],
        [change.description, setup.briefing.remarks, [mute for mute in mutes if mute.reason]],
        settings.model_dump(include=_SHAPE_A_ROUND),
        availability(settings, environ) if settings.scan else (),
    )[:16]


def advance(
    history: History, plan: Plan, units: Sequence[Reviewed], inputs: str
) -> tuple[History, list[Closed]]:
    """The history after this round, and the findings that it showed to be fixed or silenced."""
    setup, scans = plan.setup, plan.scanned.scans
    results = [*(unit.result for unit in units), *plan.reused]
    standing = [finding for result in results for finding in result.findings]
    if setup.settings.model == ("none",):  # Without a model, nothing can be said of a model's findings.
        standing = [each for each in plan.followed if each.by_model]
    exact = [plan.follower.tied(each, {}) for each in plan.exact]
    merged = merge(
        [*standing, *exact, *closing.unverifiable(plan.followed, scans)], setup.settings.min_confidence
    )
    findings = identified(merged, plan.followed, (*history.past, *history.findings))

    open_ids = {each.id for each in findings}
    departed = [each for each in plan.followed if each.id not in open_ids]
    fixed = {each for result in results for each in result.fixed}
    closed = list(closing.closed(departed, findings, fixed, scans, plan.edits, setup.change))
    # What a model calls fixed is only away while the work tree may still have it.
    settled = open_ids | {each.finding.id for each in closed} | ({each.id for each in departed} - fixed)
    away = {each.id: each for each in (*history.away, *history.findings) if each.by_model and each.number}

    is_read = bool(setup.panel.models) and all(unit.is_reusable for unit in units)
    overview = combined([result.overview for result in results])
    walkthrough = {path: text for path, text in overview.walkthrough.items() if path in setup.scope.by_path}
    advanced = replace(
        history,
        trees=inputs if is_read and all(scan.status != "failed" for scan in scans) else "",
        results=to_keep(
            [*(unit.result for unit in units if unit.is_reusable), *plan.reused], history.results
        ),
        lines=line_digests(setup.scope.files) if is_read else history.lines,
        findings=findings,
        away=tuple(each for each in away.values() if each.id not in settled)[-_MOST_AWAY:],
        past=with_departed(history.past, history.findings, open_ids),
        hidden=tuple(each for result in results for each in result.hidden),
        overview=replace(overview, walkthrough=walkthrough),
        scans=scans,
        looks=tuple(dict.fromkeys(each.look for result in results for each in result.observations)),
    )
    return advanced, [*closed, *(each for unit in units for each in unit.silenced)]
