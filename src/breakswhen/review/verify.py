"""A second pass, in which a model with the repository tries to refute findings."""

import asyncio
from collections.abc import Sequence

from pydantic import BaseModel

from breakswhen.engines import Model, Request
from breakswhen.evidence import Looker
from breakswhen.findings import Finding, Look
from breakswhen.review import prompts

_CONTEXT = 15


# These classes have no docstrings, because those would be sent in the schema.
class Ruling(BaseModel):
    number: int
    reason: str
    refuted: bool


class Rulings(BaseModel):
    verdicts: list[Ruling]


async def refute(
    findings: Sequence[Finding], model: Model, looker: Looker, rounds: int = 3, *, objection: str = ""
) -> tuple[list[Ruling], list[Look]]:
    """A ruling on each finding, in order, and all that the model saw. One that it passes over stands."""
    around = [
        Look(
            "read", each.file, start=max((each.line or 1) - _CONTEXT, 1), end=(each.end_line or 1) + _CONTEXT
        )
        for each in findings
    ]
    code = await asyncio.to_thread(looker.show, around)
    cases = (_case(number, *pair) for number, pair in enumerate(zip(findings, code, strict=True), 1))
    request = Request(
        "verify",
        instructions="\n\n".join(map(prompts.text, ("verify", "looks", "ground-rules"))),
        input=prompts.untrusted("findings", "\n\n".join(cases)),
        reply_type=Rulings,
        task=prompts.untrusted("objection", objection) if objection else "",
        looker=looker,
        rounds=rounds,
    )
    answer = await model.ask(request)
    given = {ruling.number: ruling for ruling in answer.reply.verdicts}
    rulings = [
        given.get(number) or Ruling(number=number, reason="Nothing was found that refutes it.", refuted=False)
        for number in range(1, len(findings) + 1)
    ]
    return rulings, [*around, *answer.looks]


def _case(number: int, finding: Finding, code: str) -> str:
    return (
        f"Finding {number}, at {finding.file}:{finding.line or ''}: {finding.claim}\n"
        f"Breaks when: {finding.breaks_when}\n"
        f"{'The change removed' if finding.old_line else 'It quotes'}: {finding.quote}\n{code}"
    )
