"""A clone's activity, as lines of JSON in its git folder that are only ever appended."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, get_args

from breakswhen.findings import Review, Severity
from breakswhen.phrases import count
from breakswhen.stats.records import Activity, Fate, FindingRecord, Spending, after_review

FORMAT = 1
_FATES, _SEVERITIES = frozenset(get_args(Fate)), frozenset(Severity)


@dataclass(frozen=True)
class ActivityLog:
    """A clone's log of findings and spending, in `folder` below its git folder. A failed write is ignored."""

    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / "activity.jsonl"

    def add_review(self, review: Review, today: date) -> None:
        """Log a review's new and changed findings, and the cost of its calls."""
        with suppress(OSError):
            before = self.read().findings if review.findings or review.closed or review.hidden else ()
            unchanged, day = set(before), today.isoformat()
            news = [each for each in after_review(before, review, day) if each not in unchanged]
            spending = [Spending(day, call.usage.cost_usd) for call in review.calls]
            if news or spending:
                self._append({"findings": news, "spending": spending})

    def add_fate(self, ids: Iterable[str], fate: Fate) -> None:
        """Record that the findings with these ids were fixed, dismissed or opened again."""
        with suppress(OSError):
            self._append({"fates": dict.fromkeys(ids, fate)})

    def read(self) -> Activity:
        findings: dict[str, FindingRecord] = {}
        spending: list[Spending] = []
        unread = 0
        text = self.file.read_text(encoding="utf-8", errors="replace") if self.file.exists() else ""
        for line in filter(None, text.split("\n")):
            try:
                records, spent = _parse(json.loads(line), findings)
            except (ValueError, TypeError, KeyError, AttributeError):
                unread += 1
                continue
            for each in records:
                findings[each.id] = each
            spending += spent
        note = f"left out {count(unread, 'line')} of {self.file}: damaged, or written by a later version"
        return Activity(tuple(findings.values()), tuple(spending), (note,) if unread else ())

    def _append(self, entry: Mapping[str, object]) -> None:
        """Add `entry` to the file as one line of JSON."""
        # One write in append mode cannot mix with another's. The first newline ends a line that was cut.
        self.folder.mkdir(parents=True, exist_ok=True)
        line = json.dumps({"format": FORMAT, **entry}, separators=(",", ":"))
        with self.file.open("ab", buffering=0) as file:
            file.write(f"\n{line}\n".encode())
            os.fsync(file.fileno())


def _parse(entry: Any, known: Mapping[str, FindingRecord]) -> tuple[list[FindingRecord], list[Spending]]:
    """The new and changed records of one line. Checked by hand, since importing pydantic takes longer."""
    if entry["format"] != FORMAT:
        raise ValueError("another format")
    records = [FindingRecord(*row) for row in entry.get("findings", ())]
    records += [
        known[key]._replace(fate=fate) for key, fate in entry.get("fates", {}).items() if key in known
    ]
    for each in records:
        date.fromisoformat(each.day)
        is_named = isinstance(each.id, str) and each.category.isidentifier()
        if not (
            is_named and each.severity in _SEVERITIES and each.fate in _FATES and 0 <= each.confidence <= 1
        ):
            raise ValueError("not a record")
    return records, [
        Spending(date.fromisoformat(day).isoformat(), None if cost is None else float(cost))
        for day, cost in entry.get("spending", ())
    ]
