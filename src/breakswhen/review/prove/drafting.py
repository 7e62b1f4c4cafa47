"""What the model is told in order to write scripts, and the shape of its answer."""

from collections.abc import Mapping
from dataclasses import replace

from pydantic import BaseModel

from breakswhen import evidence
from breakswhen.change import Change, FileChange
from breakswhen.engines.request import Request
from breakswhen.evidence.listing import Excerpt, render
from breakswhen.evidence.source import Source
from breakswhen.findings import Finding, Proof
from breakswhen.review import prompts
from breakswhen.review.prove.runtimes import Runtime
from breakswhen.review.setup import Setup
from breakswhen.settings import Settings

_OPENING_LINES = 30
_LINES_AROUND = 25
_MOST_CHANGED_LINES = 600


# These classes have no docstrings, because those would be sent in the schema.
class Draft(BaseModel):
    finding: int
    runtime: str = ""
    script: str = ""
    fails_with: str = ""
    why_not: str = ""


class Drafts(BaseModel):
    proofs: list[Draft]


def first_request(
    findings: Mapping[int, Finding], setup: Setup, runtimes: Mapping[str, Runtime]
) -> Request[Drafts]:
    change, settings = setup.change, setup.settings
    diff = _diff(findings, change, setup.scope.by_path, settings)
    sections = [
        "Runtimes:\n" + "\n".join(f"- `{name}`: {each.description}" for name, each in runtimes.items()),
        f"A run is stopped after {settings.proofs.timeout:g} seconds.",
        change.description and prompts.untrusted("description", change.description[:2_000]),
        prompts.untrusted("code", "\n".join([diff.text, _surroundings(findings, change, diff.shown)])),
        prompts.untrusted("findings", "\n\n".join(_finding(*each) for each in findings.items())),
    ]
    return Request(
        purpose="write proofs",
        instructions="\n\n".join([prompts.text("prove"), prompts.text("ground-rules"), evidence.FORMAT]),
        input="\n\n".join(filter(None, sections)),
        reply_type=Drafts,
        looker=setup.looker if settings.agent else None,
        rounds=setup.rounds,
    )


def repair_request(first: Request[Drafts], failures: Mapping[int, tuple[Draft, Proof]]) -> Request[Drafts]:
    attempts = "\n\n".join(
        f"Finding {number}: {proof.detail}\nruntime: {draft.runtime}\nfails_with: {draft.fails_with}\n"
        f"script:\n{draft.script}\noutput on the change:\n{proof.output}"
        for number, (draft, proof) in failures.items()
    )
    task = f"{prompts.text('prove-repair')}\n\n{prompts.untrusted('attempts', attempts)}"
    return replace(first, purpose="repair proofs", task=task)


def _finding(number: int, finding: Finding) -> str:
    place = finding.file if finding.line is None else f"{finding.file}:{finding.line}"
    quote = f"\n{'removed code' if finding.old_line else 'code'}:\n{finding.quote}" if finding.quote else ""
    return f"Finding {number}, at {place}: {finding.claim}\nbreaks when: {finding.breaks_when}{quote}"


def _diff(
    findings: Mapping[int, Finding], change: Change, files: Mapping[str, FileChange], settings: Settings
) -> evidence.Listing:
    """The diff to show to the writer of proofs.

    All of a small change, whose tests show how to drive the code. Of a large one, the nearest hunks.
    """

    def distance(file: FileChange, lines: range) -> float:
        places = (each.line or 1 for each in findings.values() if each.file == file.path)
        return min((max(lines.start - at, at - lines.stop, 0) for at in places), default=float("inf"))

    hunks = [(file, hunk) for file in files.values() for hunk in file.hunks]
    chosen, room = set(), _MOST_CHANGED_LINES
    for file, hunk in sorted(hunks, key=lambda pair: distance(pair[0], pair[1].new)):
        if hunk.size <= room:
            chosen.add((file, hunk))
            room -= hunk.size
    parts = {
        file: kept for file in files.values() if (kept := [h for h in file.hunks if (file, h) in chosen])
    }
    gathered = evidence.gather(change, list(parts), context=settings.context, ignore=settings.ignore)
    return gathered.show(parts, settings.evidence_tokens)


def _surroundings(
    findings: Mapping[int, Finding], change: Change, shown: Mapping[str, frozenset[int]]
) -> str:
    """Each file's imports and the lines around its findings, where the diff has not shown them."""
    excerpts = []
    for path, lines in change.head.read(dict.fromkeys(each.file for each in findings.values())).items():
        places = (each.line or 1 for each in findings.values() if each.file == path)
        near = {number for at in places for number in range(at - _LINES_AROUND, at + _LINES_AROUND)}
        wanted = (near | set(range(_OPENING_LINES))) - shown.get(path, frozenset())
        if numbers := {number for number in wanted if 0 < number <= len(lines)}:
            excerpts.append(Excerpt(Source(path, lines), numbers, ("more of it, after the change",)))
    return render({}, excerpts, {}).text
