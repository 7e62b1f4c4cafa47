"""Estimates with 95% intervals that stay honest on small samples and at zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, stdev

Z = 1.96


@dataclass(frozen=True)
class Estimate:
    """A measured value, and the interval in which the true one probably lies."""

    value: float
    low: float
    high: float


def share(count: int, total: int) -> Estimate | None:
    """Wilson's interval for a proportion."""
    if not total:
        return None
    centre, scale = count + Z**2 / 2, total + Z**2
    margin = Z * sqrt(count * (total - count) / total + Z**2 / 4)
    value = count / total
    return Estimate(
        value, _between(0, (centre - margin) / scale, value), _between(value, (centre + margin) / scale, 1)
    )


def rate(count: int, exposures: int) -> Estimate | None:
    """The score interval for a Poisson count, such as findings for each change."""
    if not exposures:
        return None
    centre, margin = count + Z**2 / 2, Z * sqrt(count + Z**2 / 4)
    return Estimate(count / exposures, max(0, centre - margin) / exposures, (centre + margin) / exposures)


def mean(values: Sequence[float]) -> Estimate | None:
    """The normal interval for the mean of amounts that cannot be negative."""
    if not values:
        return None
    value = fmean(values)
    margin = Z * stdev(values) / sqrt(len(values)) if len(values) > 1 else 0
    return Estimate(value, max(0, value - margin), value + margin)


def f1(precision: Estimate | None, recall: Estimate | None) -> Estimate | None:
    """The F1 score of a precision and a recall, with an interval that errs on the wide side."""
    if not precision or not recall:
        return None
    pairs = zip(vars(precision).values(), vars(recall).values(), strict=True)
    return Estimate(*(2 * p * r / (p + r) if p + r else 0 for p, r in pairs))


def _between(low: float, value: float, high: float) -> float:
    return max(low, min(value, high))
