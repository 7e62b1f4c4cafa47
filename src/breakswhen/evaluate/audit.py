"""Asking a model that can read the repository whether the findings outside the answer key are real."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel

from breakswhen.change import Change
from breakswhen.engines import Model, ModelError, Request
from breakswhen.evaluate.excerpts import describe, message_and_diff
from breakswhen.evaluate.hindsight import Hindsight
from breakswhen.evaluate.results import Audit, CaseResult, LaterHistory, Truth
from breakswhen.evidence import Looker
from breakswhen.findings import Finding, Look
from breakswhen.review.prompts import untrusted
from breakswhen.review.scope import select
from breakswhen.settings import Settings

_ROUNDS = 4
_LATEST = "LATEST:"


class AuditedFinding(BaseModel):
    """The verdict on one finding."""

    finding: int
    reason: str
    verdict: Truth
    later: LaterHistory


class AuditReply(BaseModel):
    """One verdict for each finding."""

    audits: list[AuditedFinding]


@dataclass(frozen=True)
class _ThenAndNow:
    """Answers looks from the change under review, or from the latest commit if their path says so."""

    then: Looker
    now: Looker

    def show(self, looks: Sequence[Look]) -> list[str]:
        return [self._show(look) for look in looks]

    def _show(self, look: Look) -> str:
        if not look.path.startswith(_LATEST):
            return self.then.show([look])[0]
        (text,) = self.now.show([replace(look, path=look.path.removeprefix(_LATEST))])
        return text.replace("===", f"=== {_LATEST}", 1)


async def audit(
    model: Model,
    change: Change,
    settings: Settings,
    hindsight: Hindsight | None,
    results: Sequence[CaseResult],
) -> list[CaseResult]:
    """`results` with a verdict on each finding that hits no known bug. One request serves them all."""
    pool = dict(sorted({describe(f): f for result in results for f in result.outside_key}.items()))
    verdicts = {}
    if pool:
        request = await asyncio.to_thread(_request, change, settings, hindsight, list(pool.values()))
        reply = (await model.ask(request)).reply
        if flaw := _flaw(reply, len(pool)):
            model.forget(request)
            raise ModelError(flaw)
        verdicts = dict(zip(pool, sorted(reply.audits, key=lambda each: each.finding), strict=True))

    def audited(finding: Finding) -> Audit:
        said = verdicts[describe(finding)]
        return Audit(finding.number, said.verdict, said.later if hindsight else "unknown", said.reason)

    return [replace(result, audits=tuple(map(audited, result.outside_key))) for result in results]


def _request(
    change: Change, settings: Settings, hindsight: Hindsight | None, findings: Sequence[Finding]
) -> Request[AuditReply]:
    files = select(change, settings).files
    looker = Looker(change, files, settings.ignore)
    parts = [untrusted("change", message_and_diff(change, files, {finding.file for finding in findings}))]
    for number, finding in enumerate(findings, 1):
        parts.append(untrusted(f"finding {number}", describe(finding)))
        if hindsight:
            parts.append(untrusted(f"after finding {number}", hindsight.since(finding)))
    return Request(
        "audit",
        Path(__file__).with_suffix(".md").read_text(encoding="utf-8"),
        "\n\n".join(parts),
        AuditReply,
        looker=_ThenAndNow(looker, hindsight.looker) if hindsight else looker,
        rounds=_ROUNDS,
        accept=lambda reply: _flaw(reply, len(findings)),
    )


def _flaw(reply: AuditReply, findings: int) -> str | None:
    is_whole = sorted(each.finding for each in reply.audits) == list(range(1, findings + 1))
    return None if is_whole else f"it takes exactly one verdict for each finding, numbered 1 to {findings}"
