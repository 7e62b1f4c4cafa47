"""Asking a model which findings describe a known bug. It never learns a finding's confidence or source."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from breakswhen import evidence
from breakswhen.change import Change
from breakswhen.engines import Model, ModelError, Request
from breakswhen.evaluate.cases import Bug, Case, Commits
from breakswhen.evaluate.opening import Opener
from breakswhen.evaluate.results import Catch, Result
from breakswhen.findings import Finding
from breakswhen.review.prompts import untrusted
from breakswhen.review.scope import select
from breakswhen.settings import Settings

CHANGE_CHARACTERS = 60_000
FIX_CHARACTERS = 16_000


class Verdict(BaseModel):
    """The judgement of one known bug."""

    bug: int
    reason: str
    label_holds: bool
    findings: list[int]


class Verdicts(BaseModel):
    """One verdict for each known bug."""

    verdicts: list[Verdict]


async def judge(
    model: Model, opener: Opener, case: Case, change: Change, settings: Settings, results: Sequence[Result]
) -> list[Result]:
    """`results` with their hits decided by meaning, in one request, so that all face the same verdict."""
    pool = sorted({_describe(finding) for result in results for finding in result.findings})
    diff = _show(change, settings, CHANGE_CHARACTERS, _files_in_question(case, results))
    bugs = (_explain(bug, case, opener, settings) for bug in case.bugs)
    parts = [
        untrusted("change", diff),
        *(untrusted(f"known bug {n}", text) for n, text in enumerate(bugs, 1)),
    ]
    parts += [untrusted(f"finding {n}", text) for n, text in enumerate(pool, 1)] or ["There are no findings."]
    instructions = Path(__file__).with_suffix(".md").read_text(encoding="utf-8")
    request = Request("judge", instructions, "\n\n".join(parts), Verdicts)
    verdicts = sorted((await model.ask(request)).reply.verdicts, key=lambda verdict: verdict.bug)
    if flaw := _flaw(verdicts, len(case.bugs), len(pool)):
        model.forget(request)
        raise ModelError(flaw)

    def catch(bug: Bug, verdict: Verdict, findings: Sequence[Finding]) -> Catch:
        matching = {pool[number - 1] for number in verdict.findings}
        hits = tuple(finding.number for finding in findings if _describe(finding) in matching)
        return Catch(bug, hits, verdict.label_holds, verdict.reason)

    pairs = list(zip(case.bugs, verdicts, strict=True))
    return [replace(r, catches=tuple(catch(*pair, r.findings) for pair in pairs)) for r in results]


def _flaw(verdicts: list[Verdict], bugs: int, findings: int) -> str | None:
    if [verdict.bug for verdict in verdicts] != list(range(1, bugs + 1)):
        return "it did not give one verdict for each bug"
    if any(not 1 <= number <= findings for verdict in verdicts for number in verdict.findings):
        return "it named a finding that does not exist"
    return None


def _describe(finding: Finding) -> str:
    place = f"{finding.file}:{finding.line}" if finding.line else finding.file
    return f"{place}\n{finding.quote}\nClaim: {finding.claim}\nBreaks when: {finding.breaks_when}"


def _files_in_question(case: Case, results: Sequence[Result]) -> set[str]:
    sites = {site.path for bug in case.bugs for site in bug.sites}
    return sites | {finding.file for result in results for finding in result.findings}


def _explain(bug: Bug, case: Case, opener: Opener, settings: Settings) -> str:
    sites = ", ".join(f"{site.path}:{site.start}-{site.end}" for site in bug.sites)
    text = f"{bug.description}\nLines involved, numbered as after the change: {sites}".strip()
    if not (bug.fix and isinstance(case.source, Commits)):
        return text
    with opener.open(Commits(case.source.repo, f"{bug.fix}^", bug.fix)) as fix:
        diff = _show(fix, settings, FIX_CHARACTERS, {site.path for site in bug.sites})
    return f"{text}\n\nThe later fix:\n{diff}"


def _show(change: Change, settings: Settings, characters: int, first: Collection[str]) -> str:
    """The message and the diff, under the same exclusions and masks as a review."""
    files = sorted(select(change, settings).files, key=lambda file: file.path not in first)
    listing = evidence.gather(change, files, context=False).show({file: file.hunks for file in files}, None)
    return f"{_cut(change.description, characters // 4)}\n\n{_cut(listing.text, characters)}"


def _cut(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[:characters]}\n[the rest is left out]"
