"""The caps on one pull request, over all its runs."""

import secrets
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime

from breakswhen.bot.memory import Memory
from breakswhen.bot.values import Deferral, Meter
from breakswhen.budget import Budget, Reservation, Usage
from breakswhen.errors import Error, Refusal
from breakswhen.forges.table import settings_of
from breakswhen.phrases import dollars
from breakswhen.settings import Settings

_HEADROOM = 1.5
"""A little more is recorded than is needed, so that most runs record only once."""


def today() -> str:
    return datetime.now(UTC).date().isoformat()


class MeteredBudget(Budget):
    """A budget that tells `report` its total, with calls in flight at their worst, around each call."""

    def __init__(self, max_cost: float, max_tokens: int, report: Callable[[Usage], None]) -> None:
        super().__init__(max_cost, max_tokens)
        self._report = report

    @asynccontextmanager
    async def reserve(self, worst_case: Usage) -> AsyncIterator[Reservation]:
        try:
            async with super().reserve(worst_case) as reservation:
                try:
                    self._report(self._committed())
                except Refusal:
                    reservation.settle(Usage())
                    raise
                yield reservation
        finally:
            self._report(self._committed())

    def _committed(self) -> Usage:
        return sum((held.worst_case for held in self._held), self.spent)


class RunBudget:
    """What one run may spend. Each call is on record before it is made, so a cancelled run counts too.

    `publish` writes the state where the next run will find it.
    """

    def __init__(self, kind: str, memory: Memory, publish: Callable[[], None], meter: Meter | None) -> None:
        self._kind, self._memory, self._publish, self._meter = kind, memory, publish, meter
        self._run, self._recorded = secrets.token_hex(4), Usage()
        self._budget = Budget(0, 0)
        self._failure: Error | None = None
        self.was_used = False
        """Whether a model was called, even in vain."""
        self.cap_note: str | None = None
        """Set if the pull request's own cap left this run less than a run may have."""

    @property
    def spent(self) -> Usage:
        return self._budget.spent

    def deferral(self, settings: Settings) -> Deferral | None:
        """Whether the host's meter has the models wait. Ask before `open`."""
        return self._meter.reserve() if self._meter and settings.model != ("none",) else None

    @contextmanager
    def open(self, settings: Settings) -> Iterator[Budget]:
        """A budget within what is left of the caps. On leaving, the real cost replaces the reservation."""
        table, charged = settings_of(self._kind, settings), self._memory.state.charged
        cost = max(0, table.max_pull_request_cost - (charged.cost_usd or 0))
        tokens = max(0, table.max_pull_request_tokens - charged.tokens)
        if cost < settings.max_cost:
            self.cap_note = (
                f"this pull request had {dollars(cost)} left of {self._kind}.max_pull_request_cost"
            )
        if tokens < settings.max_tokens:
            self.cap_note = (
                f"this pull request had {tokens:,} tokens left of {self._kind}.max_pull_request_tokens"
            )
        self._budget = MeteredBudget(
            min(cost, settings.max_cost), min(tokens, settings.max_tokens), self._record
        )
        try:
            yield self._budget
        finally:
            spent, day = self.spent, today()
            self._memory.commit(lambda state: state.settling(self._run, spent, day))
            if self._failure:
                raise self._failure

    def _record(self, total: Usage) -> None:
        self.was_used |= total.tokens > 0
        if self._meter:
            self._meter.charge(total)
        if total.tokens <= self._recorded.tokens and (total.cost_usd or 0) <= (self._recorded.cost_usd or 0):
            return
        tokens = max(total.tokens, min(int(total.tokens * _HEADROOM), self._budget.max_tokens))
        cost = total.cost_usd and max(total.cost_usd, min(total.cost_usd * _HEADROOM, self._budget.max_cost))
        reserved = Usage(input_tokens=tokens, cost_usd=cost)
        try:
            if not self._failure:
                self._memory.commit(lambda state: state.reserving(self._run, reserved))
                self._publish()
                self._recorded = reserved
        except Error as error:
            self._failure = error
        if self._failure:
            raise Refusal(f"the call could not be put on record: {self._failure}")
