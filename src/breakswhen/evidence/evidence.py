"""Gathering what bears on a change, and showing as much of it as is worth its tokens."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from heapq import nlargest
from typing import Protocol

from breakswhen.budget import CHARACTERS_PER_TOKEN
from breakswhen.change import Change, FileChange, Hunk
from breakswhen.evidence.clues import Clues, Edited
from breakswhen.evidence.codebase import Codebase
from breakswhen.evidence.elsewhere import elsewhere
from breakswhen.evidence.fingerprint import Fingerprints
from breakswhen.evidence.languages import is_supporting
from breakswhen.evidence.listing import Excerpt, Listing, Parts, render
from breakswhen.evidence.nearby import nearby
from breakswhen.evidence.selection import Selection
from breakswhen.evidence.source import Source
from breakswhen.evidence.terms import is_distinctive
from breakswhen.store.cache import digest

_DEFAULT_TOKENS = 5_500
_LEAST_DENSITY = 0.00016
"""What a character of related code must be worth beside a change of one line, unless a budget is given."""
_DILUTION = 0.85
"""A larger change has more places to be wrong in, so each needs a better reason to be shown."""

_CONTEXT = 3
_MOST_FOLLOWED = 200
_MOST_REASONS = 3
_MOST_SHARERS = 20
_USUALLY = 0.6


class Evidence(Protocol):
    """The code that bears on a change."""

    def fingerprint(self, file: FileChange, hunk: Hunk) -> str:
        """A digest of the base's code that bears on `hunk`, whatever its line numbers."""

    def related(self, file: FileChange) -> set[str]:
        """The other changed files whose hunks share a name with this file's."""

    def show(self, parts: Parts, tokens: int | None = None) -> Listing:
        """The whole of these hunks with a few lines around each, and related code within `tokens`."""


def gather(
    change: Change, files: Sequence[FileChange], *, context: bool = True, ignore: Sequence[str] = ()
) -> Evidence:
    """Search the repository for what bears on `files`, leaving out what matches the globs in `ignore`."""
    return _RelatedCode(Codebase(change, files, ignore)) if context else _DiffAlone(change)


class _DiffAlone:
    def __init__(self, change: Change) -> None:
        self._change = change

    def fingerprint(self, file: FileChange, hunk: Hunk) -> str:
        return digest(file.old[max(hunk.old.start - 1 - _CONTEXT, 0) : hunk.old.stop - 1 + _CONTEXT])

    def related(self, file: FileChange) -> set[str]:
        return set()

    def show(self, parts: Parts, tokens: int | None = None) -> Listing:
        sources = {Source(file.path, file.new): hunks for file, hunks in parts.items()}
        excerpts = [Excerpt(source, _next_to(hunks, source)) for source, hunks in sources.items()]
        return render(parts, excerpts, self._change.excerpts)


class _RelatedCode:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase

    def fingerprint(self, file: FileChange, hunk: Hunk) -> str:
        return self._fingerprints.of(self._codebase.edited[file.path], hunk)

    def related(self, file: FileChange) -> set[str]:
        groups = (self._sharers[name] for name in _names(self._codebase.edited[file.path]))
        return {path for group in groups if len(group) <= _MOST_SHARERS for path in group} - {file.path}

    def show(self, parts: Parts, tokens: int | None = None) -> Listing:
        codebase, selection = self._codebase, Selection()
        hunks = {codebase.edited[file.path]: its for file, its in parts.items()}
        for edited, its in hunks.items():
            selection.require(edited.new, _next_to(its, edited.new))
        clues = _weightiest(hunks)
        snippets = [snippet for edited, its in clues.items() for snippet in nearby(edited.new, its)]
        snippets += elsewhere(codebase, clues)
        weight = sum(clue.weight for its in clues.values() for clue in its)
        if tokens is None:
            tokens, least_density = _DEFAULT_TOKENS, _LEAST_DENSITY * max(weight, 0.3) ** _DILUTION
        else:
            least_density = 0
        selection.fill(snippets, tokens * CHARACTERS_PER_TOKEN, least_density)
        excerpts = [
            Excerpt(
                source,
                lines,
                tuple(self._notes(source, selection, codebase.edited.get(source.path) in hunks)),
            )
            for source, lines in selection.lines.items()
        ]
        return render(parts, excerpts, codebase.change.excerpts)

    @cached_property
    def _fingerprints(self) -> Fingerprints:
        return Fingerprints(self._codebase)

    @cached_property
    def _sharers(self) -> Mapping[str, list[str]]:
        paths = defaultdict(list)
        for edited in self._codebase.edited.values():
            for name in _names(edited):
                paths[name].append(edited.path)
        return paths

    def _notes(self, source: Source, selection: Selection, is_in_diff: bool) -> Iterator[str]:
        edited = self._codebase.edited.get(source.path)
        if not edited or not is_in_diff:
            yield "changed, reviewed separately" if edited else "unchanged"
            yield from selection.reasons[source][:_MOST_REASONS]
        elif usual := [
            path for path, share in self._codebase.left_behind(edited).items() if share >= _USUALLY
        ]:
            yield f"usually changes with {', '.join(sorted(usual)[:_MOST_REASONS])}, but not this time"


def _next_to(hunks: Sequence[Hunk], source: Source) -> set[int]:
    reach = 1 if is_supporting(source.path) else _CONTEXT
    return {line for hunk in hunks for line in source.clip(hunk.new.start - reach, hunk.new.stop + reach)}


def _weightiest(hunks: Mapping[Edited, Sequence[Hunk]]) -> dict[Edited, list[Clues]]:
    """The clues worth following. No budget could hold related code for more hunks than these."""
    pairs = ((edited, edited.clues(hunk)) for edited, its in hunks.items() for hunk in its)
    clues: dict[Edited, list[Clues]] = {}
    for edited, clue in nlargest(_MOST_FOLLOWED, pairs, key=lambda pair: pair[1].weight):
        if clue.weight:
            clues.setdefault(edited, []).append(clue)
    return clues


def _names(edited: Edited) -> set[str]:
    clues = [edited.clues(hunk) for hunk in edited.file.hunks]
    return {
        name
        for clue in clues
        for name in (*clue.subjects, *clue.callees, *filter(is_distinctive, clue.terms))
    }
