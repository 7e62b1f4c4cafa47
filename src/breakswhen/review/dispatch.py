"""Putting one unit to the models: each lens to each model, side by side."""

import asyncio
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass, replace

from breakswhen.engines import Answer, CannotLook, Model, ModelError, TooLong
from breakswhen.errors import Error, Refusal
from breakswhen.review.checks.entries import check
from breakswhen.review.plan import Plan, share_out
from breakswhen.review.prompt import Prompt
from breakswhen.review.rank import has_lost
from breakswhen.review.reply import Reply, Suspicion
from breakswhen.review.units import halves

AT_ONCE = 8
_MOST_SPLITS = 6


@dataclass(frozen=True)
class Asked:
    """One request, and its answer or the error that left its files unreviewed."""

    prompt: Prompt
    model: Model
    answer: Answer[Reply] | None = None
    error: Error | None = None
    could_not_look: bool = False


class Dispatcher:
    """Asks about the units of one plan, a few requests at a time."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._slots = asyncio.Semaphore(AT_ONCE)

    async def ask(self, prompt: Prompt) -> list[Asked]:
        lenses, models = range(len(prompt.requests)), self._plan.setup.panel.models
        return await _all(self._ask(prompt, lens, model) for model in models for lens in lenses)

    async def _ask(self, prompt: Prompt, lens: int, model: Model, splits: int = 0) -> list[Asked]:
        replies: list[Reply] = []

        def accept(reply: Reply) -> str | None:
            replies.append(reply)
            return self._complaint(reply, model)

        request = replace(prompt.requests[lens], accept=accept)
        try:
            answer = await model.ask(request, self._slots)
        except CannotLook:
            quick = await asyncio.to_thread(
                self._plan.prompter.write, prompt.parts, 0, prompt.still_open, self._plan.edits
            )
            return [
                replace(each, could_not_look=True) for each in await self._ask(quick, lens, model, splits)
            ]
        except (ModelError, Refusal) as error:
            is_too_long = isinstance(error, TooLong) and splits < _MOST_SPLITS
            if is_too_long and (smaller := await asyncio.to_thread(self._halves, prompt)):
                return await _all(self._ask(each, lens, model, splits + 1) for each in smaller)
            return [Asked(prompt, model, error=error)]
        if replies and replies[0] != answer.reply:
            answer = replace(answer, reply=self._amended(replies[0], answer.reply, model))
        if self._complaint(answer.reply, model):
            model.forget(request)  # Kept, it would leave every rerun partial.
        return [Asked(prompt, model, answer)]

    def _halves(self, prompt: Prompt) -> list[Prompt]:
        """Smaller prompts that together show the same hunks, if there are such."""
        plan, units = self._plan, halves(prompt.parts)
        smaller = [
            plan.prompter.write(parts, prompt.requests[0].rounds, its, plan.edits, squeezed=True)
            for parts, its in zip(units, share_out(prompt.still_open, units), strict=True)
        ]
        return smaller if all(len(each.input) < len(prompt.input) for each in smaller) else []

    def _amended(self, first: Reply, second: Reply, model: Model) -> Reply:
        """The corrected reply, with whatever of the first it leaves out. A correction withdraws nothing."""
        alone = ((entry, first.model_copy(update={"findings": [entry]})) for entry in first.findings)
        lost = [entry for entry, reply in alone if self._complaint(reply, model)]
        usable = [entry for entry in first.findings if entry not in lost]
        claims = {entry.claim for entry in usable if isinstance(entry, Suspicion)}
        restated = [each for each in second.findings if getattr(each, "claim", None) not in claims]
        kept = [*usable, *restated, *lost[len(restated) :]]
        return second.model_copy(update={"findings": kept})

    def _complaint(self, reply: Reply, model: Model) -> str | None:
        setup = self._plan.setup
        hidden = check(reply, model.name, self._plan.code, setup.guidelines.rules).hidden
        if not has_lost(hidden, setup.settings):
            return None
        faults = "; ".join(f"{each.finding.claim!r}: {each.reason}" for each in hidden if each.lost)
        return f"These findings cannot be used as they are written: {faults}. Answer again in full."


async def _all(asks: Iterable[Awaitable[Sequence[Asked]]]) -> list[Asked]:
    return [asked for each in await asyncio.gather(*asks) for asked in each]
