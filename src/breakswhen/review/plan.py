"""From a change to the requests that would review it. Nothing here calls a model."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from breakswhen.budget import Usage, estimate_tokens
from breakswhen.change import Change
from breakswhen.engines import Gateway
from breakswhen.engines.request import Request
from breakswhen.evidence import Evidence, Listing, gather
from breakswhen.findings import Finding, History
from breakswhen.review import prompts
from breakswhen.review.carry import Carried, carry
from breakswhen.review.checks.free import basic_findings
from breakswhen.review.checks.places import Code
from breakswhen.review.reply import Reply
from breakswhen.review.rounds import Fingerprints
from breakswhen.review.setup import Briefing, Setup
from breakswhen.review.tools import tools_for
from breakswhen.review.units import UNIT_TOKENS, Parts, size, split
from breakswhen.scanners import Scanned, scan
from breakswhen.secrets import Masker
from breakswhen.settings import Settings

_MAX_DESCRIPTION = 4_000
_MOST_LISTED = 30
_SMALLEST_UNIT = 200
_LATER_EVIDENCE = 2_500
"""Tokens for a small edit in a later round. In the first, its hunks shared one budget with all the others."""


@dataclass(frozen=True)
class Unit:
    """As much of a change as one request holds, and the requests about it: one for each lens."""

    parts: Parts
    listing: Listing
    input: str
    requests: tuple[Request[Reply], ...]


@dataclass(frozen=True)
class Plan:
    """What is known for free, and what is left to ask."""

    setup: Setup
    code: Code
    evidence: Evidence
    fingerprints: Fingerprints
    carried: Carried
    scanned: Scanned
    basics: tuple[Finding, ...]

    @cached_property
    def units(self) -> tuple[Unit, ...]:
        tokens = (
            UNIT_TOKENS if self._room is None else min(UNIT_TOKENS, max(self._room * 2 // 3, _SMALLEST_UNIT))
        )
        return tuple(map(self.unit, split(self.carried.fresh, self.evidence, tokens)))

    @property
    def requests(self) -> list[Request[Reply]]:
        return [request for unit in self.units for request in unit.requests]

    @property
    def estimate(self) -> Usage:
        if models := self.setup.panel.models:
            return sum((model.estimate(request) for model in models for request in self.requests), Usage())
        texts = [request.instructions + request.input + request.task for request in self.requests]
        return Usage(len(texts), sum(map(estimate_tokens, texts)))

    def unit(self, parts: Parts, *, squeezed: bool = False) -> Unit:
        """A `squeezed` unit follows one that proved too long, so it has little evidence."""
        setup, paths = self.setup, {file.path for file in parts}
        listing = self._listing(parts, size(parts) // 4 if squeezed else setup.settings.evidence_tokens)
        code = listing.text
        if secret_lines := self.scanned.secret_lines:
            code = Masker().knowing(*secret_lines).mask(code)
        text = "\n\n".join([*self._preface(paths), prompts.untrusted("change", code)])
        instructions, tasks = setup.instructions(paths), setup.tasks
        tools = tools_for(setup.change) if setup.settings.agent else None
        requests = (
            Request(lens, instructions, text, Reply, task, shares_prefix=len(tasks) > 1, tools=tools)
            for lens, task in tasks.items()
        )
        return Unit(parts, listing, text, tuple(requests))

    def _listing(self, parts: Parts, tokens: int | None) -> Listing:
        listing, diff = self.evidence.show(parts, tokens), size(parts)
        allowance = max(_LATER_EVIDENCE, diff)
        if (
            tokens is None
            and self.carried.is_incremental
            and estimate_tokens(listing.text) > diff + allowance
        ):
            listing = self.evidence.show(parts, allowance)
        if self._room is not None and estimate_tokens(listing.text) > self._room:
            listing = self.evidence.show(parts, max(self._room - diff, 0) * 3 // 4)
        return listing

    @cached_property
    def _room(self) -> int | None:
        """Tokens left for code in the smallest window, if any window is known."""
        limits = [limit for model in self.setup.panel.models if (limit := model.input_limit)]
        if not limits:
            return None
        fixed = (
            self.setup.instructions(self.setup.scope.by_path)
            + self.setup.change.description[:_MAX_DESCRIPTION]
        )
        return min(limits) - estimate_tokens(fixed)

    def _preface(self, paths: Collection[str]) -> list[str]:
        paragraphs = []
        if description := self.setup.change.head.masker.mask(self.setup.change.description):
            paragraphs.append(prompts.untrusted("description", description[:_MAX_DESCRIPTION]))
        exact = [each for each in (*self.basics, *self.scanned.findings) if each.file in paths]
        if exact:
            paragraphs.append("Scanners have already reported these:\n" + _listed("scanner-results", exact))
        still_open = sorted(
            (each for each in self.carried.open if each.number), key=lambda f: f.file not in paths
        )
        if still_open or self.carried.is_incremental:
            paragraphs.append(prompts.text("round"))
        if still_open:
            paragraphs.append(_listed("open-findings", still_open))
        return paragraphs


async def plan(change: Change, settings: Settings, gateway: Gateway, history: History | None = None) -> Plan:
    """The plan alone, for those who look at it and send none of its requests. It needs no key."""
    return await plan_for(
        Setup.of(change, settings, gateway, Briefing(), sending=False), history or History()
    )


async def plan_for(setup: Setup, history: History) -> Plan:
    change, scope, settings = setup.change, setup.scope, setup.settings
    context = settings.context and settings.model != ("none",)

    def read() -> tuple[Evidence, Fingerprints, tuple[Finding, ...]]:
        evidence = gather(change, scope.files, context=context, ignore=settings.ignore)
        return evidence, Fingerprints.take(scope.files, evidence), basic_findings(change, scope, settings)

    async def scanning() -> Scanned:
        return (
            await scan(change, scope.files, settings, setup.gateway.environ) if settings.scan else Scanned()
        )

    (evidence, fingerprints, basics), scanned = await asyncio.gather(asyncio.to_thread(read), scanning())
    code = Code(change, scope)
    return Plan(
        setup, code, evidence, fingerprints, carry(history, setup, code, fingerprints), scanned, basics
    )


def _listed(label: str, findings: Sequence[Finding]) -> str:
    lines = (
        f"{f'#{each.number} ' if each.number else ''}{each.file}:{each.line or ''} {each.claim}"
        for each in findings[:_MOST_LISTED]
    )
    return prompts.untrusted(label, "\n".join(lines))
