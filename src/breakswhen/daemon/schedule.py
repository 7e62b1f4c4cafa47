"""When each repository is polled next."""

import heapq
from collections.abc import Iterable

from breakswhen.forges.values import RateLimit
from breakswhen.settings.daemon import Polling

_SLOWDOWN = 1.5
_RATE_KEPT_FOR_JOBS = 0.2


class Schedule:
    """Decides which repository to poll next, and when. A quiet one is polled ever less often."""

    def __init__(self, repositories: Iterable[str], settings: Polling) -> None:
        self._settings = settings
        self._due = [(0.0, name, 0.0) for name in sorted(set(repositories))]
        self._not_before = 0.0

    def seconds_left(self, now: float) -> float:
        return max(self._due[0][0] - now, self._not_before - now, 0)

    @property
    def next(self) -> str:
        return self._due[0][1]

    def polled(self, now: float, *, changed: bool, rate: RateLimit | None) -> None:
        """Note the poll of `next` that began at `now`."""
        _, name, last = self._due[0]
        fastest, slowest = self._settings.fastest_seconds, self._settings.slowest_seconds
        if rate and rate.remaining < _RATE_KEPT_FOR_JOBS * rate.limit:
            wait = slowest
        else:
            wait = fastest if changed else max(fastest, min(last * _SLOWDOWN, slowest))
        heapq.heapreplace(self._due, (now + wait, name, wait))
        self.hold(now + 1 / self._settings.per_second)

    def hold(self, until: float) -> None:
        self._not_before = max(self._not_before, until)
