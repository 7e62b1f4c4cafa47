"""A budget that tells the ledger of each call before it is made."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from breakswhen.budget import Budget, Reservation, Usage


class MeteredBudget(Budget):
    """A worker that dies is charged for its calls, those in flight at their worst, not for a whole run."""

    def __init__(self, max_cost: float, max_tokens: int, charge: Callable[[Usage], None]) -> None:
        super().__init__(max_cost, max_tokens)
        self._charge = charge

    @asynccontextmanager
    async def reserve(self, worst_case: Usage) -> AsyncIterator[Reservation]:
        async with super().reserve(worst_case) as reservation:
            self._report()
            yield reservation
        self._report()

    def _report(self) -> None:
        self._charge(sum((held.worst_case for held in self._held), self.spent))
