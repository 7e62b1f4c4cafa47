"""Sending one turn to one model: every attempt is reserved, timed, settled and traced."""

import asyncio
import random
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from breakswhen.budget import Budget, Call, Reservation, Usage
from breakswhen.engines import faults
from breakswhen.engines.engine import Completion, Engine, Failure, Turn
from breakswhen.engines.loading import load_engine
from breakswhen.engines.pricing import Pricing
from breakswhen.engines.providers import Endpoint
from breakswhen.engines.request import TooLong
from breakswhen.errors import Refusal, UsageError
from breakswhen.findings import Look, squeeze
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
    look_rounds: list[tuple[Look, ...]]
    in_flight: dict[str, asyncio.Task[Any]] = field(default_factory=dict)
    """The turns that await a reply, by key, so that an identical turn shares it."""
    prefixes: dict[str, asyncio.Event] = field(default_factory=dict)
    """Each is set once the provider has cached that prefix."""


class ModelClient:
    """Calls one model through its engine, within the budget, and retries failures that may pass."""

    def __init__(self, endpoint: Endpoint, state: GatewayState) -> None:
        self.endpoint = endpoint
        self.name = state.masker.mask(endpoint.name)
        self.pricing = Pricing(endpoint, thinks_hard=state.settings.effort in ("high", "xhigh"))
        self._state = state

    @cached_property
    def engine(self) -> Engine:
        """The first use may import an SDK, so make it in a thread."""
        return load_engine(self.endpoint, self._state.settings, self._state.environ)

    async def send(self, turn: Turn, purpose: str) -> Completion:
        def announce(retry: RetryCallState) -> None:
            reason, wait = str(_failure_in(retry)), retry.upcoming_sleep
            self._state.trace("retry", model=self.name, purpose=purpose, reason=reason, wait=wait)

        await asyncio.to_thread(lambda: self.engine)
        turn = replace(turn, messages=tuple(each.as_seen_by(self.name) for each in turn.messages))
        retrying = AsyncRetrying(
            retry=retry_if_exception(_worth_retrying),
            stop=stop_after_attempt(ATTEMPTS),
            wait=_pause,
            before_sleep=announce,
            reraise=True,
        )
        completion: Completion = await retrying(self._attempt, turn, purpose)
        said = {"text": completion.text, "cut_off": completion.cut_off}
        self._state.trace("reply", model=self.name, purpose=purpose, **said)
        if read := faults.tokens_if_truncated(turn, completion):
            message = f"{self.name}: the server cut the prompt short, at {read:,} tokens"
            raise TooLong(message, remedy=f"give it a larger context, and {faults.STATE_THE_WINDOW}")
        return completion

    async def _attempt(self, turn: Turn, purpose: str) -> Completion:
        """A server that finds the output limit too high is asked again with a lower one."""
        while True:
            async with AsyncExitStack() as stack:
                reservation = await self._reserve(turn, stack)
                try:
                    return await self._call(turn, purpose, reservation)
                except (Failure, TooLong) as error:
                    limit = reservation.worst_case.output_tokens
                    if not (faults.blames_output_limit(error) and self.pricing.lower_output_limit(limit)):
                        raise

    async def _reserve(self, turn: Turn, stack: AsyncExitStack) -> Reservation:
        budget = self._state.budget
        while True:
            spent = budget.spent
            try:
                return await stack.enter_async_context(budget.reserve(self.pricing.worst_case(turn, budget)))
            except Refusal:
                if budget.spent == spent:  # Otherwise others settled while we waited, and less room may fit.
                    raise

    async def _call(self, turn: Turn, purpose: str, reservation: Reservation) -> Completion:
        worst, began = reservation.worst_case, time.monotonic()
        try:
            completion = await self._in_time(turn, worst)
            reservation.settle(self._charge(completion.usage, worst))
            return replace(completion, usage=reservation.charge)
        except (Failure, TooLong, UsageError) as error:
            reservation.settle(self._charge(error.usage if isinstance(error, Failure) else Usage(), worst))
            # A provider's words can hold our key, or a whole page of HTML.
            error.args = (squeeze(self._state.masker.mask(f"{self.name}: {error}"))[:_LONGEST_MESSAGE],)
            raise
        finally:
            label = f"{purpose} (usage unknown: worst case)" if reservation.charge is worst else purpose
            if reservation.charge.calls:
                call = Call(self.name, label, reservation.charge, time.monotonic() - began)
                self._state.calls.append(call)
                self._state.trace("call", **vars(call))

    async def _in_time(self, turn: Turn, allowance: Usage) -> Completion:
        seconds = self._state.settings.timeout
        try:
            return await asyncio.wait_for(self.engine.send(turn, allowance), seconds)
        except TimeoutError as error:
            raise Failure(f"no reply within {seconds:g} s", remedy="raise `timeout`", usage=None) from error

    def _charge(self, used: Usage | None, worst: Usage) -> Usage:
        if used is None:
            return worst
        return self.pricing.priced(used) if used.calls else used


def _worth_retrying(error: BaseException) -> bool:
    return isinstance(error, Failure) and error.transient and (error.retry_after or 0) <= LONGEST_WAIT


def _failure_in(retry: RetryCallState) -> BaseException | None:
    return retry.outcome.exception() if retry.outcome else None


def _pause(retry: RetryCallState) -> float:
    """What the provider asked for or, failing that, a doubling wait. Jitter spreads parallel calls."""
    asked: float | None = getattr(_failure_in(retry), "retry_after", None)
    wait = FIRST_WAIT * 2.0 ** (retry.attempt_number - 1) if asked is None else asked
    return wait * random.uniform(1, 1.25)
