"""Numbers and lists as words, the same in every message and report."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "cost unknown"
    return f"${cost:.4f}" if 0 < cost < 0.01 else f"${cost:,.2f}"


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def bounded(items: Sequence[str], most: int) -> list[str]:
    """The first of `items`, and a count of the others."""
    return [*items] if len(items) <= most + 1 else [*items[:most], f"and {len(items) - most:,} more"]
