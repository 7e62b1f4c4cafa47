"""Choosing the snippets that are worth the most for their length."""

from collections import defaultdict
from collections.abc import Iterable, Set
from itertools import accumulate, pairwise

from breakswhen.evidence.listing import row_size
from breakswhen.evidence.snippet import Snippet
from breakswhen.evidence.source import Source

_SNIPPET_COST = 120
"""Characters that any snippet is taken to cost, so that whole passages beat scattered lines."""
_HEADER_COST = 120
_GAP_COST = 4
_COMMENT_WORTH = 0.3
_WIDEST_BRIDGE = 2


class Selection:
    """The lines to show of each file, and why."""

    def __init__(self) -> None:
        self.lines: dict[Source, set[int]] = {}
        self.reasons: defaultdict[Source, list[str]] = defaultdict(list)

    def require(self, source: Source, lines: Iterable[int]) -> None:
        self.lines.setdefault(source, set()).update(lines)

    def fill(self, snippets: Iterable[Snippet], characters: int, least_density: float) -> None:
        """Add snippets, best first, while they fit and each character brings `least_density` of worth."""
        candidates = [snippet for snippet in snippets if snippet.lines]
        by_source: defaultdict[Source, list[Snippet]] = defaultdict(list)
        for snippet in candidates:
            by_source[snippet.source].append(snippet)
        tallies = {
            source: _Tally(source, its, self.lines.get(source, ())) for source, its in by_source.items()
        }

        def density(snippet: Snippet) -> float:
            return tallies[snippet.source].density(snippet.lines)

        for snippet in sorted(candidates, key=density, reverse=True):
            if density(snippet) > least_density:
                characters -= self._add(snippet, tallies[snippet.source], characters)

    def _add(self, snippet: Snippet, tally: "_Tally", room: int) -> int:
        """Show `snippet` under its headings if that fits `room`, and return what it cost."""
        source, lines = snippet.source, snippet.lines
        if tally.cost(lines) > room:
            return 0
        shown = self.lines.get(source, set())
        near = range(lines.start - _WIDEST_BRIDGE - 1, lines.stop + _WIDEST_BRIDGE + 1)
        new = _bridged({*lines, *source.headings(lines.start), *shown.intersection(near)}) - shown
        cost = _GAP_COST + sum(row_size(source[line]) for line in new)
        cost += 0 if shown else _HEADER_COST + len(source.path)
        if cost > room:
            return 0
        self.require(source, new)
        tally.strike(new)
        if snippet.reason and snippet.reason not in self.reasons[source]:
            self.reasons[source].append(snippet.reason)
        return cost


class _Tally:
    """What each line of one file that is not shown yet would bring and cost, by line number."""

    def __init__(self, source: Source, snippets: list[Snippet], shown: Iterable[int]) -> None:
        steps = [0.0] * (len(source.lines) + 2)
        for snippet in snippets:
            steps[snippet.lines.start] += snippet.worth
            steps[snippet.lines.stop] -= snippet.worth
        self._worth = list(accumulate(steps))
        self._cost = [0] * len(steps)
        for line in set().union(*(snippet.lines for snippet in snippets)):
            self._cost[line] = row_size(source[line])
            if not source.is_code(source[line]):
                self._worth[line] *= _COMMENT_WORTH
        self.strike(shown)

    def strike(self, lines: Iterable[int]) -> None:
        for line in lines:
            self._worth[line] = self._cost[line] = 0

    def cost(self, lines: range) -> int:
        return sum(self._cost[lines.start : lines.stop])

    def density(self, lines: range) -> float:
        return sum(self._worth[lines.start : lines.stop]) / (self.cost(lines) + _SNIPPET_COST)


def _bridged(lines: Set[int]) -> set[int]:
    """`lines`, and the gaps between them that are too short to be worth a mark."""
    gaps = (range(above + 1, below) for above, below in pairwise(sorted(lines)))
    return {*lines, *(line for gap in gaps if len(gap) <= _WIDEST_BRIDGE for line in gap)}
