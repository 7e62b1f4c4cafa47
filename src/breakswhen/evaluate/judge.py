"""Asking a model which findings describe a known bug. It never learns a finding's confidence or source."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from breakswhen.change import Change
from breakswhen.engines import Model, ModelError, Request
from breakswhen.evaluate.cases import Bug, Case, PastCommits
from breakswhen.evaluate.excerpts import describe, message_and_diff
from breakswhen.evaluate.opening import Opener
from breakswhen.evaluate.results import CaseResult, Catch
from breakswhen.findings import Finding
from breakswhen.review.prompts import untrusted
from breakswhen.review.scope import select
from breakswhen.scanners import learn_secrets
from breakswhen.settings import Settings

FIX_CHARACTERS = 16_000


class BugVerdict(BaseModel):
    """The judgement of one known bug."""

    bug: int
    reason: str
    label_holds: bool
    findings: list[int]


class JudgeReply(BaseModel):
    """One verdict for each known bug."""

    verdicts: list[BugVerdict]


async def judge(
    model: Model,
    opener: Opener,
    case: Case,
    change: Change,
    settings: Settings,
    results: Sequence[CaseResult],
) -> list[CaseResult]:
    """`results` with their hits decided by meaning, in one request, so that all face the same verdict."""
    pool = sorted({describe(finding) for result in results for finding in result.findings})
    diff = message_and_diff(change, select(change, settings).files, _files_in_question(case, results))
    bugs = [await _explain(bug, case, opener, settings) for bug in case.bugs]
    parts = [
        untrusted("change", diff),
        *(untrusted(f"known bug {n}", text) for n, text in enumerate(bugs, 1)),
    ]
    parts += [untrusted(f"finding {n}", text) for n, text in enumerate(pool, 1)] or ["There are no findings."]
    instructions = Path(__file__).with_suffix(".md").read_text(encoding="utf-8")
    request = Request("judge", instructions, "\n\n".join(parts), JudgeReply)
    verdicts = sorted((await model.ask(request)).reply.verdicts, key=lambda verdict: verdict.bug)
    if flaw := _flaw(verdicts, len(case.bugs), len(pool)):
        model.forget(request)
        raise ModelError(flaw)

    def catch(bug: Bug, verdict: BugVerdict, findings: Sequence[Finding]) -> Catch:
        matching = {pool[number - 1] for number in verdict.findings}
        hits = tuple(finding.number for finding in findings if describe(finding) in matching)
        return Catch(bug, hits, verdict.label_holds, verdict.reason)

    pairs = list(zip(case.bugs, verdicts, strict=True))
    return [replace(r, catches=tuple(catch(*pair, r.findings) for pair in pairs)) for r in results]


def _flaw(verdicts: list[BugVerdict], bugs: int, findings: int) -> str | None:
    if [verdict.bug for verdict in verdicts] != list(range(1, bugs + 1)):
        return "it did not give one verdict for each bug"
    if any(not 1 <= number <= findings for verdict in verdicts for number in verdict.findings):
        return "it named a finding that does not exist"
    return None


def _files_in_question(case: Case, results: Sequence[CaseResult]) -> set[str]:
    sites = {site.path for bug in case.bugs for site in bug.sites}
    return sites | {finding.file for result in results for finding in result.findings}


async def _explain(bug: Bug, case: Case, opener: Opener, settings: Settings) -> str:
    sites = ", ".join(f"{site.path}:{site.start}-{site.end}" for site in bug.sites)
    text = f"{bug.description}\nLines involved, numbered as after the change: {sites}".strip()
    if not (bug.fix and isinstance(case.source, PastCommits)):
        return text
    with opener.open(PastCommits(case.source.repo, f"{bug.fix}^", bug.fix)) as fix:
        await learn_secrets(fix, settings, opener.environ)
        diff = message_and_diff(fix, select(fix, settings).files, {s.path for s in bug.sites}, FIX_CHARACTERS)
    return f"{text}\n\nThe later fix:\n{diff}"
