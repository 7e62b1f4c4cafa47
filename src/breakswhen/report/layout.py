"""Which findings a report shows in full, and which it only lists."""

from dataclasses import dataclass

from breakswhen.findings import Finding, Review, Severity


@dataclass(frozen=True)
class Layout:
    """A review's findings in the order of a report."""

    in_full: tuple[Finding, ...]
    """These also get the inline comments of a pull request."""
    in_short: tuple[Finding, ...]
    """The serious findings beyond `max_findings`."""
    nits: tuple[Finding, ...]


def lay_out(review: Review, *, expand: bool = False) -> Layout:
    """Serious findings come first. A nit is shown in full only with `expand`, or if the gate stops for it."""
    serious = tuple(each for each in review.findings if each.severity.is_serious)
    nits = tuple(each for each in review.findings if not each.severity.is_serious)
    if expand:
        return Layout(serious + nits, (), ())
    most = review.max_findings
    room = max(most - len(serious), 0) if review.gate == Severity.NIT else 0
    return Layout(serious[:most] + nits[:room], serious[most:], nits[room:])
