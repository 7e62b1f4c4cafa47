"""Searching a tree with a regular expression, so that no answer depends on a masked value."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any, NamedTuple

import re2

from breakswhen.change import Tree
from breakswhen.change.exclusions import kind_by_name
from breakswhen.errors import Error
from breakswhen.evidence.languages import is_supporting
from breakswhen.evidence.listing import visible
from breakswhen.evidence.source import Source
from breakswhen.evidence.unpacked import UnpackedTree
from breakswhen.secrets import MASK

_MOST_COUNTED = 200
_MOST_FILES_COUNTED = 25
_MOST_SHOWN = 30
_FEWEST_SHOWN_OF_A_FILE = 3
_MOST_NAMED = 12
_WIDTH = 160
_READERS = 3
_MEMORY_OF_A_PASS = 32 << 20
_SECONDS_OF_GRACE = 1
_FEWEST_BYTES_A_SECOND = 10_000_000
"""An ordinary pattern is fifty times as fast, and one such as `[a-m].{40}x` can be ten times as slow."""

_SINGLE_LINE_FLAG = re.compile(r"\(\?[a-zA-Z]*-[a-zA-Z]*m")

_Hits = dict[str, list[int]]


class PatternError(Error):
    """A pattern cannot be used. The message tells the model why."""


class Query(NamedTuple):
    """A pattern that RE2 accepts, and the files to search."""

    pattern: bytes
    paths: frozenset[str]

    @classmethod
    def of(cls, pattern: str, paths: frozenset[str]) -> "Query":
        # A file is searched as one text, so an anchor must mean the end of a line.
        if _SINGLE_LINE_FLAG.search(pattern):
            raise PatternError("That is not an RE2 pattern: the flag `m` cannot be turned off")
        by_line = re.sub(r"\\.", lambda match: {r"\A": "^", r"\z": "$"}.get(match[0], match[0]), pattern)
        try:
            return cls(re2.compile(f"(?m){by_line}".encode(errors="replace"), _options()).pattern, paths)
        except re2.error as error:
            raise PatternError(
                f"That is not an RE2 pattern: {error.args[0].decode(errors='replace')}"
            ) from error


class Searcher:
    """Runs searches over the masked tree.

    Masking a whole tree would take seconds, so its unmasked text says which files are worth masking.
    """

    def __init__(self, tree: Tree) -> None:
        self._files = UnpackedTree(tree)
        self._lock = threading.Lock()
        self._expected: list[Query] = []
        self._candidates: dict[Query, list[str] | None] = {}
        """None for a pattern that is too slow."""

    def prepare(self, paths: frozenset[str], stop: threading.Event) -> None:
        """Unpack `paths` before they are searched, until `stop` is set."""
        with self._lock:
            batches = self._files.batches(paths)
        for batch in batches:
            with self._lock:
                if stop.is_set():
                    return
                self._files.unpack(batch)

    def expect(self, query: Query) -> None:
        """Have the next pass over the files serve `query` too. A pass takes as long for one as for many."""
        self._expected.append(query)

    def search(self, query: Query) -> list[str]:
        """The rows that show the matching lines, with shipped code first."""
        with self._lock:
            if query not in self._candidates:
                expected = [self._expected.pop() for _ in range(len(self._expected))]
                self._find_candidates({query, *expected}.difference(self._candidates))
            skipped = len(query.paths - self._files.paths)
        if (candidates := self._candidates[query]) is None:
            raise PatternError("That pattern is too slow. Leave out its long repeats, or narrow the path.")
        regex = re2.compile(query.pattern, _options())
        rows = list(_rows(self._hits(regex, candidates), regex, self._source))
        if skipped:
            rows.append(f"... {skipped} files were not searched: too large, or missing from this clone")
        return rows

    def _find_candidates(self, queries: Set[Query]) -> None:
        paths = frozenset[str]().union(*{query.paths for query in queries})
        with ThreadPoolExecutor(_READERS) as pool:
            list(pool.map(self._files.unpack, self._files.batches(paths)))
        if (found := _matching_files(list(queries), self._files.unmasked(paths))) is not None:
            self._candidates.update(found)
        elif len(queries) == 1:
            self._candidates.update(dict.fromkeys(queries))
        else:  # One slow pattern must not take the others with it.
            for query in queries:
                self._find_candidates({query})

    def _hits(self, regex: Any, candidates: list[str]) -> _Hits:
        """The matches of a search in masked text.

        Even the number of `candidates` tells of unmasked text, so only confirmed hits are counted.
        """
        hits: _Hits = {}
        room = _MOST_COUNTED
        for path in sorted(candidates, key=_rank):
            if found := list(_matching_lines(regex, self._files.masked(path), room)):
                hits[path] = found
                if not (room := room - len(found)) or len(hits) == _MOST_FILES_COUNTED:
                    break
        return hits

    def _source(self, path: str) -> Source:
        return Source(path, self._files.masked(path).decode().split("\n")[:-1])


def _rank(path: str) -> tuple[bool, bool, str]:
    return bool(kind_by_name(path)), is_supporting(path), path


def _options() -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = options.never_nl = True
    return options


def _matching_files(
    queries: Sequence[Query], files: Iterable[tuple[str, bytes]]
) -> dict[Query, list[str]] | None:
    """The files whose text matches, or None if finding them takes too long."""
    found: dict[Query, list[str]] = {query: [] for query in queries}
    may_match, deadline = _sieve(queries), time.thread_time() + _SECONDS_OF_GRACE
    for path, text in files:
        deadline += len(text) / _FEWEST_BYTES_A_SECOND
        for query in may_match(text):
            if path in query.paths:
                found[query].append(path)
        if time.thread_time() > deadline:
            return None
    return found


def _sieve(queries: Sequence[Query]) -> Callable[[bytes], Sequence[Query]]:
    """Tells which of `queries` match a text. Where RE2 runs out of memory, any of them may."""
    options = _options()
    options.max_mem = _MEMORY_OF_A_PASS
    patterns = re2.Set.SearchSet(options)
    try:
        # RE2 reports a failure as "no match", which a last pattern that matches every text gives away.
        for pattern in (*(query.pattern for query in queries), rb"\A"):
            patterns.Add(pattern)
        patterns.Compile()
    except re2.error:
        return lambda _: queries

    def may_match(text: bytes) -> Sequence[Query]:
        indexes = patterns.Match(text)
        return [queries[index] for index in indexes if index < len(queries)] if indexes else queries

    return may_match


def _matching_lines(regex: Any, text: bytes, most: int) -> Iterator[int]:
    position = number = 0
    while most and (match := regex.search(text, position)) and (at := match.start()) < len(text):
        start, end = text.rfind(b"\n", 0, at) + 1, text.index(b"\n", at)
        number, position = number + text.count(b"\n", position, start) + 1, end + 1
        if _matches_between_masks(regex, text[start:end]):
            most -= 1
            yield number


def _matches_between_masks(regex: Any, line: bytes) -> bool:
    """Whether `line` matches whatever its masks hide. Else `MASK|guess` would show if the guess is right."""
    pieces = line.split(MASK.encode())
    unknown = (b"a", b"-")  # A word boundary tells these two apart, and nothing else sees past a piece.
    for index, piece in enumerate(pieces):
        edges = product(unknown if index else (b"",), unknown if index < len(pieces) - 1 else (b"",))
        if all(regex.search(left + piece + right, len(left), len(left + piece)) for left, right in edges):
            return True
    return False


def _rows(hits: _Hits, regex: Any, source_of: Callable[[str], Source]) -> Iterator[str]:
    """Each file shows a few hits before any shows many."""
    total = sum(map(len, hits.values()))
    shares = range(_MOST_SHOWN, _FEWEST_SHOWN_OF_A_FILE, -1)
    fitting = (n for n in shares if sum(min(len(lines), n) for lines in hits.values()) <= _MOST_SHOWN)
    share, room, unshown = next(fitting, _FEWEST_SHOWN_OF_A_FILE), _MOST_SHOWN, []
    for path, lines in hits.items():
        if shown := lines[: min(share, room)]:
            room -= len(shown)
            more = f" ({len(lines) - len(shown)} more)" if shown != lines else ""
            yield visible(f"in {path}{more}:")
            yield from _file_rows(source_of(path), shown, regex)
        else:
            unshown.append(f"{path} ({len(lines)})")
    if not total:
        yield "No match."
    elif rest := total - _MOST_SHOWN + room:
        count = f"{rest} or more" if total == _MOST_COUNTED or len(hits) == _MOST_FILES_COUNTED else rest
        names = f", also in {', '.join(unshown[:_MOST_NAMED])}" if unshown else ""
        yield visible(f"... {count} matches are not shown{names}. Narrow the pattern or the path.")


def _file_rows(source: Source, numbers: list[int], regex: Any) -> Iterator[str]:
    previous = None
    for number in numbers:
        owner = source.owner(number)
        is_news = owner != previous and owner not in numbers
        name = f"  [in {source.declared(source[owner])}]" if owner and is_news else ""
        previous = owner
        yield f"{number} {visible(_near_match(source[number], regex))}{name}"


def _near_match(line: str, regex: Any) -> str:
    if len(text := line.strip()) <= _WIDTH:
        return text
    data = line.encode(errors="replace")
    start = max(match.start() - _WIDTH // 3, 0) if (match := regex.search(data)) else 0
    return f"{data[start : start + _WIDTH].decode(errors='ignore').strip()} [line cut]"
