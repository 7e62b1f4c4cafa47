"""What calls cost, and the hard cap that parallel calls share."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from breakswhen.errors import Refusal
from breakswhen.phrases import dollars

CHARACTERS_PER_TOKEN = 4
"""In ASCII. Other scripts take more tokens, about in step with their bytes in UTF-8."""


def estimate_tokens(text: str) -> int:
    """A typical count, for sizing prompts. A reservation needs a worst case instead."""
    return -(-len(text.encode(errors="replace")) // CHARACTERS_PER_TOKEN)


@dataclass(frozen=True)
class Usage:
    """Tokens and their price. `input_tokens` includes those read from and written to the provider's cache."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float | None = None
    """The cost of the calls whose price is known; None when there is no such call."""

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cache_read_tokens + other.cache_read_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            sum(costs) if costs else None,
        )


@dataclass(frozen=True)
class Call:
    """One request to a model, and what it used."""

    model: str
    purpose: str
    usage: Usage
    seconds: float


@dataclass(eq=False)
class Reservation:
    """Room held for one call. Unless it is settled, the whole worst case counts as spent."""

    worst_case: Usage
    charge: Usage

    def settle(self, actual: Usage) -> None:
        self.charge = actual


@dataclass(frozen=True)
class Need:
    """What unfinished work is likely to use, and the most that it must reserve at one time."""

    expected: Usage
    worst_call: Usage


class Budget:
    """Caps on dollars and tokens, for calls that run on one event loop at a time."""

    def __init__(self, max_cost: float, max_tokens: int) -> None:
        self.max_cost = max_cost
        self.max_tokens = max_tokens
        self.spent = Usage()
        self._held: dict[Reservation, asyncio.Event] = {}
        self._earmarks: dict[object, Need] = {}

    def earmark(self, owner: object, need: Need | None) -> None:
        """Note what `owner` must still be able to spend, or with None that it has finished."""
        if need is None:
            self._earmarks.pop(owner, None)
        else:
            self._earmarks[owner] = need

    def can_spare(self, owner: object, need: Need) -> bool:
        """Whether `owner` could have `need`, and leave the others enough. Calls can wait their turn."""
        needs = (self._earmarks | {owner: need}).values()
        largest = max((each.worst_call for each in needs), key=lambda call: (call.cost_usd or 0, call.tokens))
        return self.admits(sum((each.expected for each in needs), largest))

    @asynccontextmanager
    async def reserve(self, worst_case: Usage) -> AsyncIterator[Reservation]:
        """Hold room for a call, waiting while calls in flight might still leave enough."""
        while self._passed_cap(sum((held.worst_case for held in self._held), worst_case)):
            self._refuse_if_hopeless(worst_case)
            await next(iter(self._held.values())).wait()
        reservation = Reservation(worst_case, charge=worst_case)
        self._held[reservation] = asyncio.Event()
        try:
            yield reservation
        finally:
            self.spent += reservation.charge
            self._held.pop(reservation).set()

    def admits(self, usage: Usage) -> bool:
        return not self._passed_cap(usage)

    def _passed_cap(self, more: Usage) -> str | None:
        total = self.spent + more
        if (total.cost_usd or 0) > self.max_cost:
            return "max_cost"
        return "max_tokens" if total.tokens > self.max_tokens else None

    def _refuse_if_hopeless(self, call: Usage) -> None:
        if not (cap := self._passed_cap(call)):
            return
        if cap == "max_cost":
            left = max(0.0, self.max_cost - (self.spent.cost_usd or 0))
            cost = dollars(call.cost_usd or 0)
            cause = f"could cost {cost}, and {dollars(left)} of {dollars(self.max_cost)} is left"
        else:
            left = max(0, self.max_tokens - self.spent.tokens)
            cause = f"could use {call.tokens:,} tokens, and {left:,} of {self.max_tokens:,} are left"
        raise Refusal(
            f"over budget (`{cap}`): the next call {cause}", remedy=f"raise `{cap}`, or review less"
        )
