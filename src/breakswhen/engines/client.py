"""Sending one turn to one model: every attempt is reserved, timed, settled and traced."""

import asyncio
import random
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from breakswhen.budget import Budget, Call, Reservation, Usage
from breakswhen.engines.engine import Completion, Engine, Failure, Turn
from breakswhen.engines.loading import load
from breakswhen.engines.pricing import Pricing
from breakswhen.engines.providers import Endpoint
from breakswhen.engines.request import TooLong
from breakswhen.errors import Refusal, UsageError
from breakswhen.findings import squeeze
from breakswhen.secrets import Masker
from breakswhen.settings import Settings
from breakswhen.trace import Trace

ATTEMPTS = 4
FIRST_WAIT = 1.0
LONGEST_WAIT = 120
"""Seconds. A provider that asks for more is treated as out of reach."""
_LONGEST_MESSAGE = 500


@dataclass(frozen=True, repr=False)
class GatewayState:
    """What all the models of one gateway have in common."""

    settings: Settings
    environ: Mapping[str, str]
    budget: Budget
    masker: Masker
    trace: Trace
    calls: list[Call]
    reused: list[Call]
    in_flight: dict[str, asyncio.Task[Any]] = field(default_factory=dict)
    prefixes: dict[str, asyncio.Event] = field(default_factory=dict)
    """Each is set once the provider has cached that prefix."""


class ModelClient:
    """A model's engine and pricing."""

    def __init__(self, endpoint: Endpoint, shared: GatewayState) -> None:
        self.endpoint = endpoint
        self.name = shared.masker.mask(endpoint.name)
        self.pricing = Pricing(endpoint, thinks_hard=shared.settings.effort in ("high", "xhigh"))
        self._shared = shared

    @cached_property
    def _engine(self) -> Engine:
        return load(self.endpoint.kind)(self.endpoint, self._shared.settings, self._shared.environ)

    async def send(self, turn: Turn, purpose: str) -> Completion:
        """Try until it works, the failure is not a passing one, or the attempts run out."""
        turn = replace(turn, messages=tuple(each.as_seen_by(self.name) for each in turn.messages))
        await asyncio.to_thread(load, self.endpoint.kind)
        for attempt in range(1, ATTEMPTS):
            try:
                return await self._attempt(turn, purpose)
            except Failure as failure:
                if not failure.passing or (failure.retry_after or 0) > LONGEST_WAIT:
                    raise
                wait = _pause(attempt, failure.retry_after)
                self._shared.trace("retry", model=self.name, purpose=purpose, reason=str(failure), wait=wait)
            await asyncio.sleep(wait)
        return await self._attempt(turn, purpose)

    async def _attempt(self, turn: Turn, purpose: str) -> Completion:
        async with AsyncExitStack() as stack:
            reservation = await self._reserve(turn, stack)
            worst, began = reservation.worst_case, time.monotonic()
            try:
                reply = await self._in_time(turn, worst)
                reservation.settle(self._charge(reply.usage, worst))
                self._shared.trace(
                    "reply", model=self.name, purpose=purpose, text=reply.text, cut_off=reply.cut_off
                )
                return replace(reply, usage=reservation.charge)
            except (Failure, TooLong, UsageError) as error:
                reservation.settle(
                    self._charge(error.usage if isinstance(error, Failure) else Usage(), worst)
                )
                error.args = (self._tidy(f"{self.name}: {error}"),)
                raise
            finally:
                label = f"{purpose} (usage unknown: worst case)" if reservation.charge is worst else purpose
                self._record(Call(self.name, label, reservation.charge, time.monotonic() - began))

    async def _reserve(self, turn: Turn, stack: AsyncExitStack) -> Reservation:
        budget = self._shared.budget
        while True:
            spent = budget.spent
            try:
                return await stack.enter_async_context(budget.reserve(self.pricing.worst_case(turn, budget)))
            except Refusal:
                if budget.spent == spent:  # Otherwise others settled while we waited, and less room may fit.
                    raise

    async def _in_time(self, turn: Turn, allowance: Usage) -> Completion:
        seconds = self._shared.settings.timeout
        try:
            return await asyncio.wait_for(self._engine.send(turn, allowance), seconds)
        except TimeoutError as error:
            raise Failure(f"no reply within {seconds:g} s", remedy="raise --timeout", usage=None) from error

    def _charge(self, used: Usage | None, worst: Usage) -> Usage:
        if used is None:
            return worst
        return self.pricing.priced(used) if used.calls else used

    def _record(self, call: Call) -> None:
        if call.usage.calls:
            self._shared.calls.append(call)
            self._shared.trace("call", **vars(call))

    def _tidy(self, message: str) -> str:
        """A provider's words can hold our key, or a whole page of HTML."""
        return squeeze(self._shared.masker.mask(message))[:_LONGEST_MESSAGE]


def _pause(attempt: int, asked: float | None) -> float:
    """What the provider asked for or, failing that, a doubling wait. Jitter spreads parallel calls."""
    return (FIRST_WAIT * 2.0 ** (attempt - 1) if asked is None else asked) * random.uniform(1, 1.25)
