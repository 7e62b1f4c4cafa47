"""The repository around a change, as far as the change's terms lead."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import takewhile

from breakswhen.change import Change, FileChange
from breakswhen.evidence.clues import Clues, Edited
from breakswhen.evidence.companions import companions
from breakswhen.evidence.index import Index, Mention, Wanted
from breakswhen.evidence.languages import family_of, is_supporting
from breakswhen.evidence.outline import outlines
from breakswhen.evidence.source import Source

MOST_USES = 60
"""A term on more lines than this is part of the furniture, and no single use of it matters."""
_OFTEN = 0.3
_MOST_MEANINGS = 3
"""A name with more definitions than this, all equally near, could mean any of them."""


class Codebase:
    """The base tree is what gets searched, so that what bears on one hunk never depends on the others."""

    def __init__(self, change: Change, files: Sequence[FileChange], ignore: Sequence[str]) -> None:
        self.change = change
        parsed = outlines({file.path: file.new for file in files if file.hunks})
        self.edited = {file.path: Edited(file, parsed.get(file.path, ())) for file in files}
        self._touched = {side.path for entry in change.entries for side in entry.sides}
        self._old = {edited.old.path: edited.old for edited in self.edited.values() if edited.file.entry.old}
        with ThreadPoolExecutor() as pool:
            history = pool.submit(companions, change, self._old.keys())
            self.index = Index(change.base, self._wanted(), self.edited.keys(), ignore)
        self.companions: Mapping[str, Mapping[str, float]] = history.result()
        self._edited_mentions: dict[str, list[Source]] = {}
        for edited in self.edited.values():
            for term in edited.new.mentions:
                self._edited_mentions.setdefault(term, []).append(edited.new)
        # Each unit of a large change asks about the same common names.
        self.frequency = cache(self._frequency)
        self.definitions = cache(self._definitions)

    def _before(self, paths: Iterable[str]) -> dict[str, Source]:
        """Files as the base has them, by one read."""
        wanted = [path for path in paths if path in self.index.blobs]
        unread = self.change.base.read(path for path in wanted if path not in self._old)
        self._old |= {path: Source(path, lines) for path, lines in unread.items()}
        return {path: self._old[path] for path in wanted if path in self._old}

    def now(self, paths: Iterable[str]) -> dict[str, Source]:
        """Files as the change leaves them. A changed file that is not under review is left out."""
        wanted = list(paths)
        untouched = self._before(path for path in wanted if self._is_untouched(path))
        return untouched | {path: self.edited[path].new for path in wanted if path in self.edited}

    def left_behind(self, edited: Edited) -> dict[str, float]:
        """The files that often change with `edited` but did not now, each with how often."""
        shares = self.companions.get(edited.old.path, {})
        return {path: share for path, share in shares.items() if share >= _OFTEN and self._is_untouched(path)}

    def _is_untouched(self, path: str) -> bool:
        return path not in self._touched and path in self.index.blobs and self.index.admits(path)

    def uses(self, term: str) -> list[Mention]:
        """The lines that hold `term` after the change."""
        return [place for place in self.index.uses(term) if place.path not in self._touched] + [
            Mention(source.path, line)
            for source in self._edited_mentions.get(term, ())
            for line in source.mentions[term]
        ]

    def _frequency(self, term: str) -> int:
        """About how many lines hold `term`, without listing them."""
        edited = sum(len(source.mentions[term]) for source in self._edited_mentions.get(term, ()))
        return max(edited, self.index.frequency(term))

    def _definitions(self, name: str) -> list[Mention]:
        """The lines that define `name` after the change."""
        return [place for place in self.index.definitions(name) if place.path not in self._touched] + [
            Mention(source.path, line)
            for source in self._edited_mentions.get(name, ())
            for line in source.declarations.get(name, ())
        ]

    def _wanted(self) -> Wanted:
        uses, definitions, promise = set[str](), set[str](), dict[str, float]()
        for edited in self.edited.values():
            for clue in map(edited.clues, edited.file.hunks):
                defined = {*clue.callees, *clue.nearby_callees, *clue.subjects, *clue.supertypes}
                uses |= (traced := clue.traced)
                definitions |= defined
                for term in traced | defined:
                    promise[term] = max(promise.get(term, 0), clue.weight * _promise(term, clue, edited))
        return Wanted(uses, definitions, sorted(promise, key=lambda term: (-promise[term], term)))


def _promise(term: str, clue: Clues, edited: Edited) -> float:
    """How much a term's other uses are likely to matter.

    Callers of a removed name matter most, then those of an edited one. A longer term is rarer.
    """
    role = 1 if term not in clue.subjects else 4 if term in edited.new.declarations else 16
    return role * min(len(term), 16)


def kin(places: Iterable[Mention], path: str) -> list[Mention]:
    """Those of `places` in files that can share definitions with the one at `path`."""
    family = family_of(path)
    return [place for place in places if family_of(place.path) == family]


def resolve(definitions: Iterable[Mention], path: str) -> list[Mention]:
    """Which of a name's `definitions` the file at `path` most likely means: the nearest."""
    visible = [
        place for place in kin(definitions, path) if is_supporting(path) or not is_supporting(place.path)
    ]
    nearness = {place: _shared_depth(place.path, path) for place in visible}
    best = max(nearness.values(), default=0)
    nearest = [place for place in visible if nearness[place] == best]
    return nearest if len(nearest) <= _MOST_MEANINGS else []


def _shared_depth(one: str, other: str) -> int:
    pairs = zip(one.split("/"), other.split("/"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
