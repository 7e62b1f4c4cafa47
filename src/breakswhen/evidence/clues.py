"""What each hunk is about: the definitions that it edits, and the terms that lead elsewhere."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from breakswhen.change import FileChange, Hunk
from breakswhen.evidence.languages import is_supporting
from breakswhen.evidence.outline import Definition
from breakswhen.evidence.source import Source
from breakswhen.evidence.terms import all_terms, calls_in, is_distinctive, is_string, terms_in

_T = TypeVar("_T", str, range)
_NEAR = 4
_DEEPEST = 20


@dataclass(frozen=True)
class Clues:
    """What one hunk gives away. Nothing here depends on other files."""

    hunk: Hunk
    weight: float
    """How much behaviour it can change, from 0 for comments to a few for many lines of shipped code."""
    functions: tuple[Definition, ...]
    """Those that it lies in or overlaps, each before those inside it."""
    owner: Definition | None
    """The innermost type that it lies in."""
    subjects: frozenset[str]
    """The names whose definitions it edits, adds or removes."""
    supertypes: frozenset[str]
    terms: frozenset[str]
    callees: frozenset[str]
    """The functions, types and constants that it relies on."""
    nearby_callees: frozenset[str]

    @property
    def lineage(self) -> set[str]:
        return {*self.supertypes, *terms_in(self.owner.name)} if self.owner and self.weight else set()

    @property
    def traced(self) -> set[str]:
        """The terms whose uses in other files matter."""
        return {*self.subjects, *self.lineage, *filter(is_distinctive, self.terms)}


def strongest(clues: Sequence[Clues], keys_of: Callable[[Clues], Iterable[_T]]) -> dict[_T, float]:
    """Each key with the weight of the weightiest hunk that has it, in an order that no hash seed moves."""
    by_weight = sorted(clues, key=lambda clue: clue.weight)
    return {key: clue.weight for clue in by_weight for key in sorted(keys_of(clue), key=str)}


class Edited:
    """A changed file, parsed."""

    def __init__(self, file: FileChange, outline: Sequence[Definition]) -> None:
        self.file = file
        self._outline = outline
        self.path = file.path
        self.old = Source(file.entry.sides[0].path, file.old)
        self.new = Source(file.path, file.new)
        self._clues: dict[Hunk, Clues] = {}

    def clues(self, hunk: Hunk) -> Clues:
        if hunk not in self._clues:
            self._clues[hunk] = self._read(hunk)
        return self._clues[hunk]

    def old_lines(self, new: range) -> range:
        """The lines of the old file that became the lines `new`."""
        return range(self._old_span(new.start).start, self._old_span(new.stop - 1).stop)

    def _old_span(self, number: int) -> range:
        before = bisect_right(self.file.hunks, number, key=lambda hunk: hunk.new.start)
        hunk = self.file.hunks[before - 1] if before else Hunk(range(1, 1), range(1, 1))
        shifted = number + hunk.old.stop - hunk.new.stop
        return hunk.old if number in hunk.new else range(shifted, shifted + 1)

    @cached_property
    def _definitions_by_line(self) -> dict[int, tuple[Definition, ...]]:
        """The definitions that hold each line, outermost first."""
        around: dict[int, tuple[Definition, ...]] = {}
        for definition in self._outline:
            outer = around.get(definition.lines.start, ())
            chain = (*(other for other in outer if other.lines.stop >= definition.lines.stop), definition)
            if len(chain) <= _DEEPEST:
                around.update(dict.fromkeys(definition.lines, chain))
        return around

    def _chains(self, hunk: Hunk) -> list[tuple[Definition, ...]]:
        around = self._definitions_by_line
        if hunk.new:
            return list(dict.fromkeys(around.get(number, ()) for number in hunk.new))
        return [
            tuple(found for found in around.get(hunk.new.start, ()) if found.lines.start < hunk.new.start)
        ]

    def _read(self, hunk: Hunk) -> Clues:
        lines = [*_statements(self.old, hunk.old), *_statements(self.new, hunk.new)]
        terms = all_terms(lines)
        unimported = _imported(self.old, hunk.old) - _imported(self.new, hunk.new)
        chains = self._chains(hunk)
        touched = dict.fromkeys(definition for chain in chains for definition in chain)
        functions = tuple(definition for definition in touched if not definition.is_type)
        owner = next((found for found in reversed(touched) if found.is_type), None)
        # A constructor has no name of its own to look for, so its type's name stands in.
        names = [next((d.name for d in reversed(chain) if terms_in(d.name)), "") for chain in chains]
        subjects = all_terms([*names, *filter(None, map(self.new.declared, lines))] if lines else [])
        return Clues(
            hunk=hunk,
            weight=(len(lines) + 0.1 * bool(unimported)) ** 0.25 * (0.1 if is_supporting(self.path) else 1),
            functions=functions,
            owner=owner,
            subjects=frozenset(subjects),
            supertypes=frozenset(self._supertypes(owner) if owner and lines else ()),
            terms=frozenset(terms | unimported),
            callees=frozenset(self._callees(lines, terms) - subjects),
            nearby_callees=frozenset(self._nearby_callees(hunk, functions) - subjects if lines else ()),
        )

    def _callees(self, lines: list[str], terms: set[str]) -> set[str]:
        if not (language := self.new.language):
            return set()
        words = (term for term in terms if not is_string(term))
        return calls_in(lines) | {word for word in words if language.bare_calls or is_distinctive(word)}

    def _nearby_callees(self, hunk: Hunk, functions: tuple[Definition, ...]) -> set[str]:
        inside = self.old_lines(functions[0].lines) if functions else range(0)
        near = self.old.clip(hunk.old.start - _NEAR, hunk.old.stop + _NEAR)
        return calls_in(_statements(self.old, (number for number in near if number in inside)))

    def _supertypes(self, owner: Definition) -> set[str]:
        """The other capitalised names in a type's header."""
        header = []
        for number in owner.lines[:6]:
            if not (line := self.new[number].strip()).startswith(("@", "[", "#")):
                header.append(line)
                if not line.endswith((",", "(")):
                    break
        return {term for term in terms_in(" ".join(header)) if term[0].isupper()} - {owner.name}


def _statements(source: Source, numbers: Iterable[int]) -> list[str]:
    return [source[n] for n in numbers if source.is_code(source[n]) and n not in source.imports]


def _imported(source: Source, numbers: range) -> set[str]:
    return all_terms(source[number] for number in numbers if number in source.imports)
