"""Statistics for a terminal, as JSON, and as one HTML file that loads nothing and runs no script."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import date, timedelta
from pathlib import Path

from breakswhen.phrases import count, dollars
from breakswhen.report import sanitize
from breakswhen.stats.figures import Counts, Statistics, SuggestedFloor

FORMAT = 1
_WEEKS_IN_A_TERMINAL = 12
_WEEKS_IN_A_CHART = 52
_COLUMNS = ("raised", "fixed", "dismissed", "open", "gone", "acted on")


def as_text(stats: Statistics) -> str:
    notes = [f"note: {sanitize.line(note)}" for note in stats.notes]
    if not stats.by["week"]:
        return "\n".join([f"Nothing is on record for {sanitize.line(stats.scope)}.", *notes])
    total = stats.total
    opening = (
        f"{count(total.raised, 'finding')} in {sanitize.line(stats.scope)}: {total.fixed:,} fixed, "
        f"{total.dismissed:,} dismissed, {total.open:,} left open"
    ) + (f", {total.gone:,} gone from their change" if total.gone else "")
    figures = [
        total.raised and f"{_share(total)} acted on",
        dollars(stats.cost_usd),
        stats.cost_per_fix is not None and f"{dollars(stats.cost_per_fix)} for each fixed bug",
    ]
    tables = [_table(stats, name) for name in stats.by if stats.by[name]]
    tables[0][1:] = tables[0][1:][-_WEEKS_IN_A_TERMINAL:]
    label = max(len(row[0]) for table in tables for row in table)
    blocks = [
        [opening, " · ".join(each for each in figures if isinstance(each, str))],
        *(_aligned(table, label) for table in tables),
        [*map(_advice, stats.floors), *notes],
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def as_json(stats: Statistics) -> str:
    by = {name: {key: _fields(each) for key, each in groups.items()} for name, groups in stats.by.items()}
    for week, fields in by["week"].items():
        fields["cost_usd"] = stats.weekly_cost[week]
    report = {
        "format": FORMAT,
        "scope": stats.scope,
        **_fields(stats.total),
        "cost_usd": stats.cost_usd,
        "cost_per_fix_usd": stats.cost_per_fix,
        **{f"by_{name}": groups for name, groups in by.items()},
        "suggested_floors": [asdict(each) for each in stats.floors],
        "notes": stats.notes,
    }
    return json.dumps(report, indent=2)


def as_html(stats: Statistics) -> str:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"dollars": dollars, "share": _share, "advice": _advice, "visible": sanitize.line}
    template = environment.from_string(Path(__file__).with_name("stats.html").read_text(encoding="utf-8"))
    return template.render(stats=stats, weeks=_unbroken(stats.by["week"]), table=_table)


def _fields(counts: Counts) -> dict[str, float | None]:
    return {"raised": counts.raised, **asdict(counts), "acted_on": counts.acted_on}


def _share(counts: Counts) -> str:
    return "-" if counts.acted_on is None else f"{counts.acted_on:.0%}"


def _advice(floor: SuggestedFloor) -> str:
    hides = floor.hides
    return (
        f"Try {floor.setting} = {json.dumps(floor.value)}: it would have hidden "
        f"{count(hides.dismissed, 'dismissed finding')}, {hides.fixed:,} fixed and {hides.open:,} open."
    )


def _table(stats: Statistics, name: str) -> list[list[str]]:
    """Rows of cells, of which the first is the head."""
    is_weekly = name == "week"
    rows = [["week of", *_COLUMNS, "cost"] if is_weekly else [name, *_COLUMNS]]
    for key, each in stats.by[name].items():
        numbers = (
            f"{number:,}" for number in (each.raised, each.fixed, each.dismissed, each.open, each.gone)
        )
        cost = [dollars(stats.weekly_cost[key])] if is_weekly else []
        rows.append([sanitize.line(key), *numbers, _share(each), *cost])
    return rows


def _aligned(table: Sequence[Sequence[str]], label_width: int) -> list[str]:
    return [row[0].ljust(label_width) + "".join(f" {cell:>10}" for cell in row[1:]) for row in table]


def _unbroken(weeks: Mapping[str, Counts]) -> dict[str, Counts]:
    """The latest weeks, quiet ones included, so that a chart's axis is even."""
    if not weeks:
        return {}
    first, last = date.fromisoformat(min(weeks)), date.fromisoformat(max(weeks))
    span = min((last - first).days // 7 + 1, _WEEKS_IN_A_CHART)
    mondays = ((last - timedelta(weeks=back)).isoformat() for back in reversed(range(span)))
    return {monday: weeks.get(monday, Counts(0, 0, 0)) for monday in mondays}
