"""What `daemon status` shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from breakswhen.daemon import breaker, windows
from breakswhen.daemon.database import Transaction
from breakswhen.daemon.sites import qualified, watched
from breakswhen.daemon.windows import Service, Window, amount
from breakswhen.phrases import count
from breakswhen.report import sanitize
from breakswhen.settings import Settings

FORMAT = 1
_MOST_LISTED = 10


@dataclass(frozen=True)
class Spender:
    """What one repository or contributor has spent in the last week."""

    host: str
    name: str
    runs: int
    usd: float
    tokens: int


@dataclass(frozen=True)
class Status:
    """The daemon at one moment, across all of its workers."""

    format: int
    service: Service
    workers: Sequence[str]
    queue: Mapping[str, int]
    """Jobs by state. Those that have ended count for a week."""
    waiting: Mapping[str, int]
    """Jobs that were put back, by the reason."""
    failed: Mapping[str, str]
    """Why each of the latest failed jobs did."""
    unreachable: Mapping[str, str]
    """Why the latest poll of each of these repositories failed."""
    windows: Sequence[Window]
    breaker: breaker.BreakerState
    repositories: Sequence[Spender]
    contributors: Sequence[Spender]


def read(db: Transaction, settings: Settings) -> Status:
    def pairs(sql: str) -> dict[str, Any]:
        return {row[0]: row[1] for row in db(sql, week=week, most=_MOST_LISTED)}

    week = db.now - windows.SPANS["week"]
    alive = db("SELECT id FROM workers WHERE seen > :since", since=db.now - settings.daemon.takeover_seconds)
    shared = windows.shared(db, settings)
    failed_polls = pairs("SELECT host || '/' || repository, detail FROM failed_polls")
    names = [qualified(site.host, name) for site in watched(settings) for name in site.repositories]
    return Status(
        FORMAT,
        windows.service(shared),
        sorted(alive.scalars()),
        dict.fromkeys(("waiting", "running", "done", "skipped", "failed"), 0)
        | pairs(
            """SELECT state, count(*) FROM jobs
               WHERE state IN ('waiting', 'running') OR changed > :week GROUP BY state"""
        ),
        pairs("SELECT detail, count(*) FROM jobs WHERE state = 'waiting' AND detail != '' GROUP BY detail"),
        pairs(
            """SELECT key, detail FROM jobs
               WHERE state = 'failed' AND changed > :week ORDER BY changed DESC LIMIT :most"""
        ),
        {name: failed_polls[name] for name in names if name in failed_polls},
        shared,
        breaker.read(db, settings.daemon.breaker),
        _spenders(db, week, group="repository", name="repository"),
        _spenders(db, week, group="contributor", name="login"),
    )


def _spenders(db: Transaction, since: float, *, group: str, name: str) -> list[Spender]:
    rows = db(
        f"""SELECT host, max({name}), count(*), sum(usd), sum(tokens) FROM runs
            WHERE ended > :since AND tokens > 0 GROUP BY host, {group} ORDER BY 4 DESC, 5 DESC, 1, 2""",
        since=since,
    )
    return [Spender(host, name, runs, usd, int(tokens)) for host, name, runs, usd, tokens in rows]


def render(status: Status) -> str:
    state = status.breaker
    pause = f"paused for {state.paused_seconds / 60:.0f} more minutes" if state.paused_seconds else "closed"
    sections = {
        "service": [status.service],
        "workers": status.workers or ["none"],
        "queue": [", ".join(f"{number:,} {state}" for state, number in status.queue.items())],
        "waiting": [f"{number:,}: {reason}" for reason, number in status.waiting.items()],
        "failed": [f"{job}: {reason}" for job, reason in status.failed.items()],
        "unreachable": _shortened([f"{name}: {reason}" for name, reason in status.unreachable.items()]),
        "breaker": [pause + (f", limits lowered to {state.share:.0%}" if state.trips else "")],
        "allowance": list(map(_window, status.windows)),
        "repositories": _shortened(list(map(_spending, status.repositories))),
        "contributors": _shortened(list(map(_spending, status.contributors))),
    }
    return "\n".join(
        f"{'' if index else title:<14}{sanitize.line(line)}"
        for title, lines in sections.items()
        for index, line in enumerate(lines)
    )


def _window(window: Window) -> str:
    spent, limit, held = (amount(each, window.unit) for each in (window.spent, window.limit, window.held))
    used = f"{window.span.replace('_', ' ')}: {spent} of {limit} ({window.spent / window.limit:.0%})"
    return f"{used}, {held} reserved" if window.held else used


def _spending(spender: Spender) -> str:
    spent = f"{amount(spender.usd, 'usd')}, {amount(spender.tokens, 'tokens')}"
    return f"{qualified(spender.host, spender.name)}: {spent} in {count(spender.runs, 'run')} this week"


def _shortened(lines: list[str]) -> list[str]:
    rest = len(lines) - _MOST_LISTED
    return [*lines[:_MOST_LISTED], f"and {rest:,} more (--json lists all)"] if rest > 0 else lines
