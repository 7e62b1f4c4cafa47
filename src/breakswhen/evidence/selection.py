"""Choosing the snippets that are worth the most for their length."""

from collections import defaultdict
from collections.abc import Iterable, Set
from itertools import pairwise

from breakswhen.evidence.snippet import Snippet
from breakswhen.evidence.source import Source
from breakswhen.evidence.terms import LONGEST_LINE

_GUTTER = 7
_SNIPPET_COST = 60
"""Characters that any snippet is taken to cost, so that whole passages beat scattered lines."""
_HEADER_COST = 120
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
        candidates = [snippet for snippet in snippets if snippet.lines and snippet.worth]
        worth: defaultdict[Source, defaultdict[int, float]] = defaultdict(lambda: defaultdict(float))
        for snippet in candidates:
            of_line = worth[snippet.source]
            for line in snippet.lines:
                of_line[line] += snippet.worth
        for source, of_line in worth.items():
            of_line.update(
                {n: value * _COMMENT_WORTH for n, value in of_line.items() if not source.is_code(source[n])}
            )

        def density(snippet: Snippet) -> float:
            new = self._unshown(snippet.source, snippet.lines)
            return sum(map(worth[snippet.source].__getitem__, new)) / (
                _cost(snippet.source, new) + _SNIPPET_COST
            )

        for snippet in sorted(candidates, key=density, reverse=True):
            if density(snippet) > least_density:
                characters -= self._add(snippet, characters)

    def _add(self, snippet: Snippet, room: int) -> int:
        """Show `snippet` if it fits `room`, and return what that cost."""
        source, lines = snippet.source, snippet.lines
        if _cost(source, self._unshown(source, lines)) > room:
            return 0
        shown = self.lines.get(source, set())
        near = source.clip(lines.start - _WIDEST_BRIDGE - 1, lines.stop + _WIDEST_BRIDGE + 1)
        wanted = {*lines, *source.headings(lines.start), *shown.intersection(near)}
        new = self._unshown(source, bridged(wanted))
        cost = _cost(source, new) + _GUTTER + (0 if shown else _HEADER_COST + len(source.path))
        if cost > room:
            return 0
        self.require(source, new)
        if snippet.reason and snippet.reason not in self.reasons[source]:
            self.reasons[source].append(snippet.reason)
        return cost

    def _unshown(self, source: Source, lines: Iterable[int]) -> list[int]:
        shown = self.lines.get(source, ())
        return [line for line in lines if line not in shown]


def bridged(lines: Set[int]) -> set[int]:
    """`lines`, and the gaps between them that are too short to be worth a mark."""
    gaps = (range(above + 1, below) for above, below in pairwise(sorted(lines)))
    return {*lines, *(line for gap in gaps if len(gap) <= _WIDEST_BRIDGE for line in gap)}


def _cost(source: Source, lines: list[int]) -> int:
    return sum(min(len(source.lines[line - 1]), LONGEST_LINE + _GUTTER) for line in lines) + _GUTTER * len(
        lines
    )
