"""Candidates in a changed file: the code around each hunk, and other code that handles the same things."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import nlargest
from math import sqrt

from breakswhen.evidence.clues import Clues, strongest
from breakswhen.evidence.snippet import LONGEST_PASSAGE, Reaches, Snippet, Worth
from breakswhen.evidence.source import Source
from breakswhen.evidence.terms import is_distinctive, is_type, members_in

_LONGEST_FUNCTION = 200
_LONGEST_FILE = 400
_LONGEST_MERGED = 60
_MOST_MENTIONS = 30
_MOST_ECHOES = 80


def nearby(source: Source, clues: Sequence[Clues], most_echoes: int) -> Iterator[Snippet]:
    functions = strongest(clues, lambda clue: (function.lines for function in clue.functions))
    for clue in clues:
        yield from _windows(source, clue)
    for lines, weight in functions.items():
        if len(lines) <= _LONGEST_FUNCTION:
            whole = range(source.definition(lines.start, 1).start, lines.stop)
            yield Snippet(source, whole, Worth.FUNCTION * weight / (len(whole) + 20))
    yield from whole_file(source, Worth.FILE * max((clue.weight for clue in clues), default=0))

    terms = strongest(clues, lambda clue: clue.terms)
    inside = {line for lines in functions for line in lines}
    scores: defaultdict[int, float] = defaultdict(float)
    for line, score in mentions(source, terms):
        scores[line] += score * (Worth.ECHO_IN_FUNCTION if line in inside else Worth.ECHO)
    for lines, weight in functions.items():
        state = _state(source, lines) - terms.keys()
        for line, score in mentions(source, {term: weight / sqrt(len(state)) for term in sorted(state)}):
            scores[line] += score * Worth.SHARED_STATE * (line not in lines)
    changed = {line for clue in clues for line in clue.hunk.new}
    best = nlargest(most_echoes, sorted(scores.keys() - changed), key=scores.__getitem__)
    yield from passages(source, {line: scores[line] for line in best})


def whole_file(source: Source, value: float, reason: str = "") -> Iterator[Snippet]:
    if len(source.lines) <= _LONGEST_FILE:
        yield Snippet(source, source.clip(1, _LONGEST_FILE + 1), value / (len(source.lines) + 20), reason)


def mentions(source: Source, weights: Mapping[str, float]) -> Iterator[tuple[int, float]]:
    """Each line that holds one of the terms, with its share of that term's weight."""
    for term, weight in weights.items():
        if len(lines := source.mentions.get(term, ())) <= _MOST_MENTIONS:
            share = weight / (len(lines) + 2) * (Worth.TYPE_FACTOR if is_type(term) else 1)
            yield from ((line, share) for line in lines)


def passages(source: Source, scores: Mapping[int, float], reason: str = "") -> Iterator[Snippet]:
    for line in nlargest(_MOST_ECHOES, sorted(scores), key=scores.__getitem__):
        passage = source.passage(line, LONGEST_PASSAGE)
        yield Snippet(source, passage, scores[line] / len(passage), reason)
        # Worth nothing of its own, this lets several passages of one function be shown as that function.
        yield Snippet(source, source.passage(line, _LONGEST_MERGED), 0, reason)


def _windows(source: Source, clue: Clues) -> Iterable[Snippet]:
    """Ever more lines above and below a hunk, ending where a paragraph does."""
    new = clue.hunk.new
    scopes: list[tuple[range, Reaches]] = [(source.clip(1, len(source.lines) + 1), Worth.LINE_NEARBY)]
    if clue.functions:
        bottom = max(function.lines.stop for function in clue.functions)
        scopes.append((range(clue.functions[0].lines.start, bottom), Worth.LINE_IN_FUNCTION))
    for scope, reaches in scopes:
        for reach, worth in reaches:
            first = max(scope.start, source.paragraph_edge(new.start - reach, -1))
            last = min(scope.stop - 1, source.paragraph_edge(new.stop + reach - 1, 1))
            yield Snippet(source, range(first, new.start), worth * clue.weight)
            yield Snippet(source, range(new.stop, last + 1), worth * clue.weight)


def _state(source: Source, function: range) -> set[str]:
    """The fields, globals and helpers that a function touches. Other code that does so may rely on it."""
    body = [line for line in function if line in source.terms]
    terms = set().union(*(source.terms[line] for line in body))
    return members_in(source[line] for line in body) | {
        t for t in terms if is_distinctive(t) and not is_type(t)
    }
