"""Rolling windows, and how full each is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from breakswhen.daemon import breaker
from breakswhen.daemon.database import Transaction
from breakswhen.errors import UsageError
from breakswhen.settings import Settings
from breakswhen.settings.daemon import Limits

Unit = Literal["usd", "tokens"]
Service = Literal["full", "mentions only", "scanners only"]

HOUR = 3_600
SPANS = {"five_hours": 5 * HOUR, "day": 24 * HOUR, "week": 7 * 24 * HOUR}
MENTIONS_ONLY_FROM = 0.85

_CAPS: dict[Unit, str] = {"usd": "max_cost", "tokens": "max_tokens"}


@dataclass(frozen=True)
class Window:
    """One limit on spending over a span of time. A run counts as `held` while it lasts, then as `spent`."""

    span: str
    unit: Unit
    limit: float
    worst_case: float
    """Of one run."""
    spent: float
    held: float

    @property
    def free(self) -> float:
        """What would be left after one more run, if those in flight spent nothing."""
        return self.limit - self.spent - self.worst_case


def service(windows: Sequence[Window]) -> Service:
    if any(window.free < 0 for window in windows):
        return "scanners only"
    nearly_spent = any(window.spent >= MENTIONS_ONLY_FROM * window.limit for window in windows)
    return "mentions only" if nearly_spent else "full"


def shared(db: Transaction, settings: Settings) -> list[Window]:
    allowance = settings.daemon.allowance
    share = allowance.share * breaker.read(db, settings.daemon.breaker).share
    return [_measure(db, settings, span, unit, limit * share) for span, unit, limit in limits(allowance)]


def personal(db: Transaction, settings: Settings, host: str, contributor: int) -> list[Window]:
    caps = limits(settings.daemon.contributor)
    return [_measure(db, settings, *each, host=host, contributor=contributor) for each in caps]


def limits(table: Limits) -> Iterator[tuple[str, Unit, float]]:
    """The span, unit and size of each limit that is set."""
    for span in SPANS:
        for unit in _CAPS:
            if limit := getattr(getattr(table, span), unit):
                yield span, unit, limit


def require_room(settings: Settings) -> None:
    """Refuse limits under which no run could ever start."""
    daemon = settings.daemon
    if not any(limits(daemon.allowance)):
        raise UsageError(
            "the daemon has no allowance", remedy="set one, such as `daemon.allowance.day.usd = 20`"
        )
    for name, share in (("allowance", daemon.allowance.share), ("contributor", 1)):
        for span, unit, limit in limits(getattr(daemon, name)):
            if (worst_case := getattr(settings, _CAPS[unit])) > limit * share:
                raise UsageError(
                    f"no run could start: each reserves {amount(worst_case, unit)}, "
                    f"and `daemon.{name}.{span}.{unit}` allows {amount(limit * share, unit)}",
                    remedy=f"raise that limit, or lower `{_CAPS[unit]}`",
                )


def amount(value: float, unit: Unit) -> str:
    return f"${value:,.2f}" if unit == "usd" else f"{value:,.0f} tokens"


def _measure(
    db: Transaction, settings: Settings, span: str, unit: Unit, limit: float, **matching: str | int
) -> Window:
    """One window, with what is held and spent by the runs whose columns are as in `matching`."""
    conditions = "".join(f" AND {column} = :{column}" for column in matching)
    spent, held = db(
        f"""SELECT sum({unit}) FILTER (WHERE ended IS NOT NULL), sum(held_{unit}) FILTER (WHERE ended IS NULL)
            FROM runs WHERE (ended IS NULL OR ended > :since){conditions}""",
        since=db.now - SPANS[span],
        **matching,
    ).one()
    worst_case = getattr(settings, _CAPS[unit])
    # The breaker always leaves room for one run, or a trip would stop reviews with nothing spent.
    return Window(span, unit, max(limit, worst_case), worst_case, float(spent or 0), float(held or 0))
