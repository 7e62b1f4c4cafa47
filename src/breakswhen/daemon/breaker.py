"""A provider's quota error pauses work and lowers the allowance, until quiet time restores it."""

from dataclasses import dataclass

from breakswhen.daemon.database import Transaction
from breakswhen.settings.daemon import Breaker

_MOST_TRIPS = 5


@dataclass(frozen=True)
class BreakerState:
    """The breaker at one moment."""

    trips: int
    """Those that quiet time has not yet undone."""
    paused_seconds: float

    @property
    def share(self) -> float:
        """The part of the allowance that may be used."""
        return 0.5**self.trips


def read(db: Transaction, settings: Breaker) -> BreakerState:
    trips, paused_until = db("SELECT trips, paused_until FROM breaker").one()
    undone = int(max(0, db.now - paused_until) // (60 * settings.quiet_minutes))
    return BreakerState(max(0, trips - undone), max(0, paused_until - db.now))


def trip(db: Transaction, settings: Breaker) -> BreakerState:
    """Pause the use of models, after a provider has said that the quota is used up."""
    # Runs that were in flight together meet the same quota, so they count as one trip.
    state = read(db, settings)
    if not state.paused_seconds:
        trips = min(state.trips + 1, _MOST_TRIPS)
        state = BreakerState(trips, 60 * settings.pause_minutes * 2 ** (trips - 1))
        db(
            "UPDATE breaker SET trips = :trips, paused_until = :at",
            trips=trips,
            at=db.now + state.paused_seconds,
        )
    return state
