"""A second look that tries to refute findings, in one batched request with tools."""

from collections.abc import Sequence

from pydantic import BaseModel

from breakswhen.change import Change
from breakswhen.engines import Model
from breakswhen.engines.request import Request
from breakswhen.findings import Finding
from breakswhen.review import prompts
from breakswhen.review.tools import tools_for

_CONTEXT = 15
_LONGEST_LINE = 400


class Verdict(BaseModel):
    number: int
    reason: str
    refuted: bool


class Verdicts(BaseModel):
    verdicts: list[Verdict]


async def verify(
    findings: Sequence[Finding], change: Change, model: Model, *, objection: str = ""
) -> list[Verdict]:
    """A verdict for each finding, in order. One that the model passes over stands."""
    cases = "\n\n".join(_case(number, finding, change) for number, finding in enumerate(findings, 1))
    request = Request(
        "verify",
        instructions=f"{prompts.text('verify')}\n\n{prompts.text('ground-rules')}",
        input=prompts.untrusted("findings", cases),
        reply_type=Verdicts,
        task=prompts.untrusted("objection", objection) if objection else "",
        tools=tools_for(change),
    )
    given = {verdict.number: verdict for verdict in (await model.ask(request)).reply.verdicts}
    return [
        given.get(number)
        or Verdict(number=number, reason="Nothing was found that refutes it.", refuted=False)
        for number in range(1, len(findings) + 1)
    ]


def _case(number: int, finding: Finding, change: Change) -> str:
    first = max((finding.line or 1) - _CONTEXT, 1)
    lines = (change.head.lines(finding.file) or ())[first - 1 : (finding.end_line or 1) + _CONTEXT]
    return "\n".join(
        [
            f"Finding {number}, at {finding.file}:{finding.line or ''}: {finding.claim}",
            f"Breaks when: {finding.breaks_when}",
            f"{'The change removed' if finding.old_line else 'It quotes'}: {finding.quote}",
            "The file after the change:",
            *(f"{at} {line[:_LONGEST_LINE]}" for at, line in enumerate(lines, first)),
        ]
    )
