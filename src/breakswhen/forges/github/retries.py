"""Which failures pass, and how long to wait for them."""

from collections.abc import Callable
from typing import TypeVar

import tenacity

from breakswhen.forges.github.forge import ForgeError, RateLimited

T = TypeVar("T")

ATTEMPTS = 5
_BACK_OFF = tenacity.wait_exponential(multiplier=0.25, exp_base=3)


class Unavailable(ForgeError):
    """GitHub did not answer, or not sensibly. A write may have been made all the same."""

    def __init__(self, message: str, seconds: float | None = None, *, remedy: str | None = None) -> None:
        super().__init__(message, remedy=remedy)
        self.seconds = seconds


def persist(attempt: Callable[[], T], patience: float) -> T:
    """Call `attempt` until it works, waiting at most `patience` seconds in all."""

    def wait(state: tenacity.RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        asked = error.seconds if isinstance(error, RateLimited | Unavailable) else None
        return _BACK_OFF(state) if asked is None else asked

    def stop(state: tenacity.RetryCallState) -> bool:
        return state.attempt_number >= ATTEMPTS or state.idle_for + state.upcoming_sleep > patience

    passing = tenacity.retry_if_exception_type((Unavailable, RateLimited))
    return tenacity.Retrying(retry=passing, wait=wait, stop=stop, reraise=True)(attempt)
