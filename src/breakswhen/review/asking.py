"""The model step: one request for each unit, lens and model, side by side."""

import asyncio
from dataclasses import dataclass

from breakswhen.engines import Model
from breakswhen.engines.request import Answer, ModelError, Request, TooLong
from breakswhen.errors import Refusal
from breakswhen.review.plan import Plan, Unit
from breakswhen.review.reply import Reply
from breakswhen.review.units import halves

AT_ONCE = 8
_MOST_SPLITS = 6


@dataclass(frozen=True)
class Asked:
    """One request, and its answer or the reason why its unit is not fully reviewed. It may have both."""

    unit: Unit
    model: Model
    request: Request[Reply]
    answer: Answer[Reply] | None
    problem: str | None = None


async def ask_all(plan: Plan) -> list[Asked]:
    slots = asyncio.Semaphore(AT_ONCE)

    async def ask(unit: Unit, lens: int, model: Model, splits: int = 0) -> list[Asked]:
        request = unit.requests[lens]
        try:
            async with slots:
                answer = await model.ask(request)
        except (ModelError, Refusal) as error:
            if isinstance(error, TooLong) and splits < _MOST_SPLITS:
                smaller = [plan.unit(half, squeezed=True) for half in halves(unit.parts)]
                if all(len(each.input) < len(unit.input) for each in smaller):
                    return _flat(
                        await asyncio.gather(*(ask(each, lens, model, splits + 1) for each in smaller))
                    )
            return [Asked(unit, model, request, None, error.in_full)]
        problem = f"{model.name} ran out of steps (--max-steps)" if answer.out_of_steps else None
        return [Asked(unit, model, request, answer, problem)]

    models = plan.setup.panel.models
    if not models or not plan.units:
        return []
    plan.setup.gateway.trace("stage", text=_announcement(plan))
    asks = (
        ask(unit, lens, model)
        for unit in plan.units
        for model in models
        for lens in range(len(unit.requests))
    )
    return _flat(await asyncio.gather(*asks))


def _flat(lists: list[list[Asked]]) -> list[Asked]:
    return [asked for each in lists for asked in each]


def _announcement(plan: Plan) -> str:
    estimate = plan.estimate
    cost = "" if estimate.cost_usd is None else f", about ${estimate.cost_usd:.2f}"
    names = ", ".join(model.name for model in plan.setup.panel.models)
    return f"Asking {names} ({estimate.input_tokens:,} tokens in{cost})"
