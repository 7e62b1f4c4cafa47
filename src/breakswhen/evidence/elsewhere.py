"""Candidates that a change's names, strings and history lead to, in any file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from breakswhen.evidence.clues import Clues, Edited, strongest
from breakswhen.evidence.codebase import MOST_USES, Codebase, kin, resolve
from breakswhen.evidence.index import Mention
from breakswhen.evidence.languages import is_supporting
from breakswhen.evidence.nearby import mentions, passages, whole_file
from breakswhen.evidence.snippet import LONGEST_PASSAGE, Snippet, Worth
from breakswhen.evidence.source import Source
from breakswhen.evidence.terms import is_distinctive, is_type, spelled, terms_in

_MOST_FILES = 30
_MOST_LEADS = 200
_MOST_COMPANIONS = 3
_MOST_SIBLINGS = 10
_MOST_LISTED = 2_000
_LONGEST_DEFINITION = 50


@dataclass(frozen=True)
class _Lead:
    """A line that may be worth reading. Its file has not been read yet."""

    place: Mention
    term: str
    value: float
    defines: bool = False


def elsewhere(codebase: Codebase, clues: Mapping[Edited, Sequence[Clues]]) -> Iterator[Snippet]:
    leads = [lead for edited, its in clues.items() for lead in _Trail(codebase, edited, its).leads()]
    leads = sorted(leads, key=lambda lead: (-lead.value, lead.place, lead.term))[:_MOST_LEADS]
    sources = codebase.now(list(dict.fromkeys(lead.place.path for lead in leads))[:_MOST_FILES])
    for lead in leads:
        # The search saw unmasked text, so the term must still be there after masking.
        if (source := sources.get(lead.place.path)) and lead.term in terms_in(source[lead.place.line]):
            yield from _snippets(source, lead)
    yield from _in_companions(codebase, clues)


def _snippets(source: Source, lead: _Lead) -> Iterator[Snippet]:
    line = lead.place.line
    if lead.defines:
        lines = source.definition(line, _LONGEST_DEFINITION)
        yield Snippet(source, lines, lead.value / (len(lines) + 5), f"defines {lead.term}")
    elif source.is_code(source[line]) and source.declared(source[line]) != lead.term:
        lines = source.passage(line, LONGEST_PASSAGE)
        yield Snippet(source, lines, lead.value / len(lines), f"uses {spelled(lead.term)}")


def _in_companions(codebase: Codebase, clues: Mapping[Edited, Sequence[Clues]]) -> Iterator[Snippet]:
    """Snippets from the files that usually change with these.

    In a file that usually changes too, even a plain word is likely to mean the same thing.
    """
    pairs = [
        (share * max(clue.weight for clue in its), share, path, edited)
        for edited, its in clues.items()
        for path, share in codebase.left_behind(edited).items()
        if its and not is_supporting(path)
    ]
    pairs = sorted(pairs, key=lambda pair: (-pair[0], pair[2]))[:_MOST_COMPANIONS]
    sources = codebase.now(path for _, _, path, _ in pairs)
    for value, share, path, edited in pairs:
        if source := sources.get(path):
            reason = f"often changes with {edited.path}"
            scores: defaultdict[int, float] = defaultdict(float)
            for line, score in mentions(source, strongest(clues[edited], lambda clue: clue.terms)):
                scores[line] += score * share
            yield from passages(source, scores, reason)
            yield from whole_file(source, Worth.COMPANION * value, reason)


@dataclass(frozen=True)
class _Trail:
    """The leads from one changed file."""

    codebase: Codebase
    edited: Edited
    clues: Sequence[Clues]

    def leads(self) -> Iterator[_Lead]:
        subjects = strongest(self.clues, lambda clue: clue.subjects)
        yield from self._definitions(strongest(self.clues, lambda clue: clue.callees), Worth.CALLEE)
        yield from self._definitions(
            strongest(self.clues, lambda clue: clue.nearby_callees), Worth.NEARBY_CALLEE
        )
        yield from self._definitions(strongest(self.clues, lambda clue: clue.supertypes), Worth.SUPERTYPE)
        relatives = self._relatives()
        for name, weight in subjects.items():
            yield from self._callers(name, weight)
            yield from self._siblings(name, weight, relatives)
        for term, weight in strongest(self.clues, lambda clue: clue.terms - subjects.keys()).items():
            if is_distinctive(term) and self.codebase.frequency(term) <= MOST_USES:
                uses = self.codebase.uses(term)
                others = [place for place in uses if place.path != self.edited.path]
                value = Worth.USE * weight * (Worth.TYPE_FACTOR if is_type(term) else 1)
                yield from self._at(others, term, value / (len(uses) + 2))

    def _definitions(self, names: Mapping[str, float], worth: float) -> Iterator[_Lead]:
        for name, weight in names.items():
            if places := resolve(self.codebase.definitions(name), self.edited.path):
                # What the whole project uses is well tried, and its name says enough.
                familiarity = 1 + self.codebase.frequency(name) / 30
                yield from self._at(places, name, worth * weight / len(places) / familiarity, defines=True)

    def _callers(self, name: str, weight: float) -> Iterator[_Lead]:
        if self.codebase.frequency(name) > _MOST_LISTED:
            return
        path = self.edited.path
        uses = kin(self.codebase.uses(name), path)
        if self.codebase.index.definitions(name) and not self.codebase.definitions(name):
            yield from self._at(
                uses[:MOST_USES], name, Worth.STRANDED_CALLER * weight / (min(len(uses), 10) + 2)
            )
            return
        if len(uses) > MOST_USES:
            uses = [place for place in uses if place.path == path]
        yield from self._at(uses, name, Worth.CALLER * weight / (len(uses) + 2))

    def _siblings(self, name: str, weight: float, relatives: set[str]) -> Iterator[_Lead]:
        """Other definitions of an edited name: what it overrides, what overrides it, and its twins."""
        places = kin(self.codebase.definitions(name), self.edited.path)
        if len(places) > _MOST_SIBLINGS:
            places = [place for place in places if place.path in relatives][:_MOST_SIBLINGS]
        yield from self._at(places, name, Worth.SIBLING * weight / (len(places) + 1), defines=True)

    def _relatives(self) -> set[str]:
        """The files that name an edited type or one of its supertypes."""
        names = {name for clue in self.clues for name in clue.lineage}
        rare = (name for name in names if self.codebase.frequency(name) <= _MOST_LISTED)
        return {place.path for name in rare for place in self.codebase.uses(name)}

    def _at(
        self, places: Sequence[Mention], term: str, value: float, *, defines: bool = False
    ) -> Iterator[_Lead]:
        companions = self.codebase.companions.get(self.edited.old.path, {})
        for place in places:
            closeness = 1 + Worth.COMPANION * companions.get(place.path, 0)
            yield _Lead(place, term, value * closeness * (0.15 if is_supporting(place.path) else 1), defines)
