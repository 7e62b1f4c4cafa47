"""Fitting a backtest's cases to the caps on cost and tokens."""

from dataclasses import dataclass, field

from breakswhen.budget import Budget, Need, Usage
from breakswhen.evaluate.cases import Case, PastCommits, Patch

_PLANNED_SHARE = 0.8
"""The rest of a cap is for reviews that run long."""
_LEAST_FOR_REGRESSIONS = 2 / 3


@dataclass
class CaseFitter:
    """Admits regressions up to their share of the caps, and then ordinary commits up to the rest."""

    caps: Budget
    regressions: int
    ordinary: int
    taken: Usage = field(default_factory=Usage)
    ran_out: Usage | None = None
    """The estimate of the last case that did not fit."""
    _paid_for: set[PastCommits | Patch] = field(default_factory=set)

    def take(self, case: Case, need: Need) -> bool:
        """Count `case` in, if it fits. A second bug of the same change is free."""
        if case.source in self._paid_for:
            return True
        total, share = self.taken + need.expected, _PLANNED_SHARE
        if case.bugs and self._paid_for:
            share *= max(self.regressions / (self.regressions + self.ordinary), _LEAST_FOR_REGRESSIONS)
        if not (self._fits(total, share) and self._fits(total + need.worst_call, 1)):
            self.ran_out = need.expected
            return False
        self.taken = total
        self._paid_for.add(case.source)
        return True

    def _fits(self, usage: Usage, share: float) -> bool:
        caps = self.caps
        return (usage.cost_usd or 0) <= share * caps.max_cost and usage.tokens <= share * caps.max_tokens
