"""A digest of the code that bears on a hunk, as the base has it, without line numbers."""

from collections.abc import Iterable
from functools import cache
from itertools import takewhile

from breakswhen.change import Hunk
from breakswhen.evidence.clues import Clues, Edited
from breakswhen.evidence.codebase import MOST_USES, Codebase, kin, resolve
from breakswhen.evidence.index import Place
from breakswhen.store.cache import digest

_NEIGHBOURS = 3


class Fingerprints:
    """Many hunks share a function or a callee, so each of those is digested once."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._span = cache(self._digest_span)
        self._callers = cache(self._find_callers)
        self._definitions = cache(self._find_definitions)
        self._definition = cache(self._digest_definition)
        links = (
            places
            for edited in codebase.edited.values()
            for hunk in edited.file.hunks
            for places in self._links(edited, edited.clues(hunk))
        )
        self._sources = codebase.before({place.path for places in links for place in places})

    def of(self, edited: Edited, hunk: Hunk) -> str:
        clues = edited.clues(hunk)
        callers, definitions = (self._readable(places) for places in self._links(edited, clues))
        return digest(
            [self._span(edited, span) for span in _surroundings(edited, clues)],
            sorted(self._sources[path][line].strip() for path, line in callers),
            sorted(map(self._definition, definitions)),
        )

    def _links(self, edited: Edited, clues: Clues) -> tuple[set[Place], set[Place]]:
        """The lines that use what the hunk defines, and those that define what it uses."""
        path, relied_on = edited.old.path, clues.callees | clues.nearby_callees
        return (
            {place for name in clues.subjects for place in self._callers(name, path)},
            {place for name in relied_on for place in self._definitions(name, path)},
        )

    def _readable(self, places: Iterable[Place]) -> list[Place]:
        return [place for place in places if place.path in self._sources]

    def _find_callers(self, name: str, path: str) -> list[Place]:
        uses = kin(self._codebase.index.uses(name), path)
        return uses if len(uses) <= MOST_USES else [place for place in uses if place.path == path][:MOST_USES]

    def _find_definitions(self, name: str, path: str) -> list[Place]:
        return resolve(self._codebase.index.definitions(name), path)

    def _digest_definition(self, place: Place) -> str:
        source = self._sources[place.path]
        return digest([source[number] for number in source.block(place.line)])

    @staticmethod
    def _digest_span(edited: Edited, span: range) -> str:
        return digest(edited.file.old[span.start - 1 : span.stop - 1])


def _surroundings(edited: Edited, clues: Clues) -> list[range]:
    """The old lines of the innermost named functions or, outside any, of the hunk's own paragraph."""
    named = [function for function in clues.functions if function.name] or list(clues.functions)
    innermost = [
        function
        for function, following in zip(named, [*named[1:], None], strict=False)
        if not following or following.lines.start >= function.lines.stop
    ]
    if innermost:
        return [edited.old_lines(function.lines) for function in innermost]
    old, source = clues.hunk.old, edited.old
    above, below = (
        len(list(takewhile(lambda number: source[number].strip(), side)))
        for side in (
            source.clip(old.start - _NEIGHBOURS, old.start)[::-1],
            source.clip(old.stop, old.stop + _NEIGHBOURS),
        )
    )
    return [range(old.start - above, old.stop + below)]
