"""Gathering what bears on a change, and showing as much of it as is worth its tokens."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest

from breakswhen.budget import CHARACTERS_PER_TOKEN
from breakswhen.change import Change, FileChange, Hunk
from breakswhen.evidence.clues import Clues, Edited
from breakswhen.evidence.codebase import Codebase
from breakswhen.evidence.elsewhere import elsewhere
from breakswhen.evidence.languages import is_supporting
from breakswhen.evidence.listing import Excerpt, Listing, Parts, around, diff_alone, render
from breakswhen.evidence.nearby import nearby
from breakswhen.evidence.selection import Selection
from breakswhen.evidence.source import Source

_DEFAULT_TOKENS = 5_500
_LEAST_DENSITY = 0.00016
"""What a character of related code must be worth beside a change of one line, unless a budget is given."""
_DILUTION = 0.85
"""A larger change has more places to be wrong in, so each needs a better reason to be shown."""

_MOST_STUDIED_LINES = 50_000
"""Where the changed files are longer in all, only shipped code is studied. Tests and prose get their diff."""
_MOST_FOLLOWED = 100
_MOST_ECHOES = 320
"""Of lines in a unit's own files that share a term with its hunks. No budget could show more."""
_MOST_REASONS = 3
_USUALLY = 0.6


@dataclass(frozen=True)
class Evidence:
    """The code that bears on a change. With no `codebase`, that is the diff alone."""

    change: Change
    codebase: Codebase | None

    def show(self, parts: Parts, tokens: int | None = None) -> Listing:
        """The whole of these hunks with a few lines around each, and related code within `tokens`."""
        if not (codebase := self.codebase):
            return diff_alone(self.change, parts)
        selection = _select(codebase, parts, tokens)
        in_diff = {file.path for file in parts}
        excerpts = [
            Excerpt(source, lines, tuple(_notes(codebase, source, selection, source.path in in_diff)))
            for source, lines in selection.lines.items()
        ]
        return render(parts, excerpts, self.change.excerpts)


def gather(
    change: Change, files: Sequence[FileChange], *, context: bool = True, ignore: Sequence[str] = ()
) -> Evidence:
    """Search the repository for what bears on `files`, leaving out what matches the globs in `ignore`."""
    if not context:
        return Evidence(change, None)
    if sum(len(file.new) for file in files) > _MOST_STUDIED_LINES:
        files = [file for file in files if not is_supporting(file.path)]
    return Evidence(change, Codebase(change, files, ignore))


def _select(codebase: Codebase, parts: Parts, tokens: int | None) -> Selection:
    selection, hunks = Selection(), {}
    for file, its in parts.items():
        if edited := codebase.edited.get(file.path):
            hunks[edited] = its
        source = edited.new if edited else Source(file.path, file.new)
        selection.require(source, around(its, source, 1 if is_supporting(file.path) else 3))
    clues = _weightiest(hunks)
    share = _MOST_ECHOES // max(len(clues), 1)
    snippets = [snippet for edited, its in clues.items() for snippet in nearby(edited.new, its, share)]
    snippets += elsewhere(codebase, clues)
    weight = sum(clue.weight for its in clues.values() for clue in its)
    if tokens is None:
        tokens, least_density = _DEFAULT_TOKENS, _LEAST_DENSITY * max(weight, 0.3) ** _DILUTION
    else:
        least_density = 0
    selection.fill(snippets, tokens * CHARACTERS_PER_TOKEN, least_density)
    return selection


def _notes(codebase: Codebase, source: Source, selection: Selection, is_in_diff: bool) -> Iterator[str]:
    edited = codebase.edited.get(source.path)
    if not is_in_diff:
        yield "changed, reviewed separately" if edited else "unchanged"
        yield from selection.reasons[source][:_MOST_REASONS]
    elif edited and (usual := [p for p, share in codebase.left_behind(edited).items() if share >= _USUALLY]):
        yield f"usually changes with {', '.join(sorted(usual)[:_MOST_REASONS])}, but not this time"


def _weightiest(hunks: Mapping[Edited, Sequence[Hunk]]) -> dict[Edited, list[Clues]]:
    """The clues worth following. No budget could hold related code for more hunks than these."""
    pairs = ((edited, edited.clues(hunk)) for edited, its in hunks.items() for hunk in its)
    clues: dict[Edited, list[Clues]] = {}
    for edited, clue in nlargest(_MOST_FOLLOWED, pairs, key=lambda pair: pair[1].weight):
        if clue.weight:
            clues.setdefault(edited, []).append(clue)
    return clues
