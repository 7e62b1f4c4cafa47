"""Fitting a backtest's cases to the caps on cost and tokens."""

from dataclasses import dataclass, field

from breakswhen.budget import Budget, Usage
from breakswhen.evaluate.cases import Case, Commits, Patch

_PLANNED_SHARE = 0.75
"""The rest of a cap is for reviews that run long, and for the worst case that each call must reserve."""
_LEAST_FOR_REGRESSIONS = 2 / 3


@dataclass
class Allowance:
    """Admits regressions up to their share of the caps, and then ordinary commits up to the rest."""

    caps: Budget
    regressions: int
    ordinary: int
    taken: Usage = field(default_factory=Usage)
    ran_out: Usage | None = None
    """The estimate of the last case that did not fit."""
    _paid_for: set[Commits | Patch] = field(default_factory=set)

    def take(self, case: Case, estimate: Usage) -> bool:
        """Count `case` in, if it fits. A second bug of the same change is free."""
        if case.source in self._paid_for:
            return True
        total, share = self.taken + estimate, _PLANNED_SHARE
        if case.bugs and self._paid_for:
            share *= max(self.regressions / (self.regressions + self.ordinary), _LEAST_FOR_REGRESSIONS)
        if (total.cost_usd or 0) > share * self.caps.max_cost or total.tokens > share * self.caps.max_tokens:
            self.ran_out = estimate
            return False
        self.taken = total
        self._paid_for.add(case.source)
        return True
