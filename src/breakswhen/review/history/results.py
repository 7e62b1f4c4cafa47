"""The rule of a build system: a stored result is reused only if all its inputs are the same."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

from breakswhen.evidence import Looker
from breakswhen.findings import UnitResult
from breakswhen.review.history.following import Follower

_MOST_OUTDATED = 20
"""Results of earlier rounds, which make a revert or a change of target free."""


def reusable(
    stored: Iterable[UnitResult],
    key: str,
    remarks: Collection[str],
    quick_key: Callable[[], str],
    looker: Looker,
    follower: Follower,
) -> UnitResult | None:
    """The newest result for which all that the model was shown or looked at still holds, at today's lines.

    A remark that is new, such as another commit's message, takes nothing away from what it was shown.
    """
    for result in stored:
        if result.key != key or not set(result.remarks) <= set(remarks):
            continue
        if (result.quick_key and result.quick_key != quick_key()) or not looker.still_holds(
            result.observations
        ):
            continue
        if len(findings := follower.follow(result.findings)) == len(result.findings):
            return replace(result, findings=tuple(findings))
    return None


def to_keep(current: Collection[UnitResult], stored: Iterable[UnitResult]) -> tuple[UnitResult, ...]:
    """This round's results, and then the latest others."""
    return tuple(_distinct((*current, *stored)))[: len(current) + _MOST_OUTDATED]


def _distinct(results: Iterable[UnitResult]) -> Iterator[UnitResult]:
    known = set()
    for result in results:
        if (inputs := (result.key, result.quick_key, result.remarks, result.observations)) not in known:
            known.add(inputs)
            yield result
