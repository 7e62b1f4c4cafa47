"""From a change to the requests that would review it. Nothing here calls a model."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from breakswhen.budget import Usage, estimate_tokens
from breakswhen.engines import Request
from breakswhen.evidence import Parts
from breakswhen.findings import Finding, History, UnitResult
from breakswhen.review.checks.free import basic_findings
from breakswhen.review.checks.places import Code, hunks_at
from breakswhen.review.history.edits import Edits, edits_since
from breakswhen.review.history.following import Follower
from breakswhen.review.history.identity import earlier_selves
from breakswhen.review.history.results import reusable
from breakswhen.review.prompt import Prompt, Prompter
from breakswhen.review.rank import muting
from breakswhen.review.reply import Reply
from breakswhen.review.setup import Setup
from breakswhen.review.units import UNIT_TOKENS, split
from breakswhen.scanners import Scanned, scan

_SMALLEST_UNIT = 200


@dataclass(frozen=True, repr=False)  # asyncio.run takes the repr of its result, and this one is huge.
class Plan:
    """What is known for free, and what is left to ask."""

    setup: Setup
    prompter: Prompter
    code: Code
    follower: Follower
    scanned: Scanned
    exact: tuple[Finding, ...]
    """What the free checks and the scanners found."""
    followed: tuple[Finding, ...]
    """The earlier findings that are still part of the change, at today's lines."""
    edits: Edits
    reused: tuple[UnitResult, ...]
    """The results of the units whose inputs are as they were."""
    prompts: tuple[Prompt, ...]
    """One for each of the other units."""

    @property
    def requests(self) -> list[Request[Reply]]:
        return [request for prompt in self.prompts for request in prompt.requests]

    @property
    def estimate(self) -> Usage:
        if models := self.setup.panel.models:
            return sum((model.estimate(request) for request in self.requests for model in models), Usage())
        texts = [request.instructions + request.input + request.task for request in self.requests]
        return Usage(len(texts), sum(map(estimate_tokens, texts)))


async def plan_for(setup: Setup, history: History, environ: Mapping[str, str]) -> Plan:
    """Run the exact tools, and find out which units have a stored result that still holds."""
    change, scope, settings = setup.change, setup.scope, setup.settings

    async def scanning() -> Scanned:
        return await scan(change, scope.files, settings, environ) if settings.scan else Scanned()

    free, scanned = await asyncio.gather(
        asyncio.to_thread(basic_findings, change, scope, settings), scanning()
    )
    return await asyncio.to_thread(_plan, setup, history, scanned, (*free, *scanned.findings))


def _plan(setup: Setup, history: History, scanned: Scanned, exact: tuple[Finding, ...]) -> Plan:
    code, prompter = Code(setup.change, setup.scope), Prompter(setup, exact, history.mutes)
    follower, edits = Follower(code), edits_since(history.lines, setup.scope.files)
    followed = follower.follow(history.findings)
    followed += _without(follower.returned(history.away), followed)
    units = _units(prompter)
    setup.looker.expect(each.look for result in history.results for each in result.observations)
    stored = [_stored_result(parts, prompter, history, follower) for parts in units]
    stored = _not_overtaken(stored, units, [each for each in followed if not muting(each, history.mutes)])
    reused = list(filter(None, stored))
    outdated = [parts for parts, result in zip(units, stored, strict=True) if not result]
    unsettled = _unsettled(followed, reused)
    prompts = (
        prompter.write(parts, setup.rounds, its, edits)
        for parts, its in zip(outdated, share_out(unsettled, outdated), strict=True)
    )
    return Plan(
        setup, prompter, code, follower, scanned, exact, tuple(followed), edits, tuple(reused), tuple(prompts)
    )


def _units(prompter: Prompter) -> list[Parts]:
    if prompter.setup.settings.model == ("none",):
        return []
    room = UNIT_TOKENS if prompter.room is None else max(prompter.room * 2 // 3, _SMALLEST_UNIT)
    return split(prompter.setup.scope.files, min(room, UNIT_TOKENS))


def _stored_result(
    parts: Parts, prompter: Prompter, history: History, follower: Follower
) -> UnitResult | None:
    if not history.results:
        return None
    prompt, looker = prompter.write(parts, prompter.setup.rounds), prompter.setup.looker
    return reusable(
        history.results, prompt.key, prompt.remarks, lambda: prompter.write(parts, 0).key, looker, follower
    )


def _not_overtaken(
    stored: Sequence[UnitResult | None], units: Sequence[Parts], followed: Sequence[Finding]
) -> list[UnitResult | None]:
    """`stored`, less each result that is older than an open finding in its unit, and says nothing of it."""
    unsettled = _unsettled(followed, list(filter(None, stored)))
    if not all(stored):  # A unit that is asked anyway can take a finding that is in no unit's files.
        paths = {file.path for parts in units for file in parts}
        unsettled = [each for each in unsettled if each.file in paths]
    return [None if its else result for result, its in zip(stored, share_out(unsettled, units), strict=True)]


def _unsettled(followed: Sequence[Finding], results: Sequence[UnitResult]) -> list[Finding]:
    """The findings that a model raised and a user saw, but for those that a result holds or calls fixed."""
    fixed = {each for result in results for each in result.fixed}
    held = [finding for result in results for finding in result.findings]
    shown = (each for each in followed if each.by_model and each.number and each.id not in fixed)
    return [
        each for each in shown if _without([each], [other for other in held if _is_as_strong(other, each)])
    ]


def _is_as_strong(stored: Finding, latest: Finding) -> bool:
    """Whether a stored finding rates no lower than the latest, unless that joins several sources' ratings."""
    is_as_high = stored.severity.reaches(latest.severity) and stored.confidence >= latest.confidence
    return stored.file == latest.file and (is_as_high or set(stored.sources) < set(latest.sources))


def _without(findings: Sequence[Finding], known: Sequence[Finding]) -> list[Finding]:
    repeated = earlier_selves([replace(each, id="") for each in known], findings, is_whole=True)
    return [each for each in findings if each not in repeated]


def share_out(findings: Sequence[Finding], units: Sequence[Parts]) -> list[list[Finding]]:
    """For each unit, the findings in its hunks or else its files. The first unit takes all the others."""

    def closeness(finding: Finding, parts: Parts) -> int:
        files = [file for file in parts if file.path == finding.file]
        return len(files) + any(hunk in parts[file] for file in files for hunk in hunks_at(file, finding))

    shares: list[list[Finding]] = [[] for _ in units]
    for finding in findings if units else ():
        shares[max(range(len(units)), key=lambda index: closeness(finding, units[index]))].append(finding)
    return shares
