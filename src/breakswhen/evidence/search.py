"""Searching a tree with a regular expression, so that no answer depends on a masked value."""

import tempfile
import threading
import weakref
from bisect import bisect_right
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, product
from typing import IO, Any

import re2

from breakswhen.change import Tree
from breakswhen.change.content import text_of
from breakswhen.evidence.listing import visible
from breakswhen.evidence.offline import blobs_at_hand
from breakswhen.evidence.source import Source
from breakswhen.secrets import MASK

_MOST_COUNTED = 200
_MOST_SHOWN = 30
_FEWEST_SHOWN_OF_A_FILE = 3
_MOST_NAMED = 12
_WIDTH = 160
_LARGEST_FILE = 10_000_000
_CHUNK_BYTES = 4_000_000
_FILES_AT_ONCE = 20

_Hits = dict[Source, list[int]]


class PatternError(Exception):
    """RE2 refuses a pattern."""


class Searcher:
    """Masking a whole tree would take seconds, so its plain text says which files are worth masking."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._text = _PlainText(tree)

    def search(self, pattern: str, paths: Sequence[str]) -> list[str]:
        """The rows that show the matching lines of `paths`, in their order."""
        regex = _compiled(pattern)
        matching = self._text.matching(regex, set(paths))
        rows = list(_rows(self._hits(regex, [path for path in paths if path in matching]), regex))
        if skipped := sum(path not in self._text.loaded for path in paths):
            rows.append(f"... {skipped} files were not searched: too large, or missing from this clone")
        return rows

    def _hits(self, regex: Any, candidates: list[str]) -> _Hits:
        """Even the number of `candidates` tells of unmasked text, so only confirmed hits are counted."""
        hits: _Hits = {}
        room = _MOST_COUNTED
        for start in range(0, len(candidates), _FILES_AT_ONCE):
            for path, lines in self._tree.read(candidates[start : start + _FILES_AT_ONCE]).items():
                if found := list(_matching_lines(regex, lines, room)):
                    hits[Source(path, lines)] = found
                    if not (room := room - len(found)):
                        return hits
        return hits


def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = options.never_nl = True
    # A file is searched as a whole, and these would mean its ends instead of a line's.
    by_line = re2.sub(r"\\.", lambda match: {r"\A": "^", r"\z": "$"}.get(match[0], match[0]), pattern)
    try:
        return re2.compile(f"(?m){by_line}".encode(errors="replace"), options)
    except re2.error as error:
        raise PatternError(error.args[0].decode(errors="replace")) from error


def _matching_lines(regex: Any, lines: Sequence[str], most: int) -> Iterator[int]:
    text, position, number = "\n".join([*lines, ""]).encode(errors="replace"), 0, 0
    while most and (match := regex.search(text, position)) and match.start() < len(text):
        end = text.index(b"\n", match.start()) + 1
        number, position = number + text.count(b"\n", position, end), end
        if MASK not in lines[number - 1] or _matches_between_masks(regex, lines[number - 1]):
            most -= 1
            yield number


def _matches_between_masks(regex: Any, line: str) -> bool:
    """Whether `line` matches whatever its masks hide. Else `MASK|guess` would show if the guess is right."""
    pieces = line.encode(errors="replace").split(MASK.encode())
    unknown = (b"a", b"-")  # A word boundary tells these two apart, and nothing else sees past a piece.
    for index, piece in enumerate(pieces):
        edges = product(unknown if index else (b"",), unknown if index < len(pieces) - 1 else (b"",))
        if all(regex.search(left + piece + right, len(left), len(left + piece)) for left, right in edges):
            return True
    return False


def _rows(hits: _Hits, regex: Any) -> Iterator[str]:
    """Each file shows a few hits before any shows many."""
    total = sum(map(len, hits.values()))
    shares = range(_MOST_SHOWN, _FEWEST_SHOWN_OF_A_FILE, -1)
    fitting = (n for n in shares if sum(min(len(lines), n) for lines in hits.values()) <= _MOST_SHOWN)
    share, room, unshown = next(fitting, _FEWEST_SHOWN_OF_A_FILE), _MOST_SHOWN, []
    for source, lines in hits.items():
        if shown := lines[: min(share, room)]:
            room -= len(shown)
            more = f" ({len(lines) - len(shown)} more)" if shown != lines else ""
            yield visible(f"in {source.path}{more}:")
            yield from _file_rows(source, shown, regex)
        else:
            unshown.append(f"{source.path} ({len(lines)})")
    if not total:
        yield "No match."
    elif rest := total - _MOST_SHOWN + room:
        count = f"{rest} or more" if total == _MOST_COUNTED else rest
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
    start = max(regex.search(data).start() - _WIDTH // 3, 0)
    return f"{data[start : start + _WIDTH].decode(errors='ignore').strip()} [line cut]"


@dataclass(frozen=True)
class _Chunk:
    """Some files that stand one after another in the scratch file, from `offset` on."""

    paths: Sequence[str]
    offset: int
    ends: Sequence[int]


class _PlainText:
    """A tree's unmasked text in a nameless scratch file, so git unpacks it once and memory stays small."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._lock = threading.Lock()
        self._chunks: list[_Chunk] = []
        self.loaded: set[str] = set()

    def matching(self, regex: Any, paths: Set[str]) -> set[str]:
        with self._lock:
            self._load(sorted(paths - self.loaded))
            chunks = [chunk for chunk in self._chunks if not paths.isdisjoint(chunk.paths)]
            return {path for chunk in chunks for path in self._matching_in(chunk, regex)}

    def _matching_in(self, chunk: _Chunk, regex: Any) -> Iterator[str]:
        self._file.seek(chunk.offset)
        text, position = self._file.read(chunk.ends[-1]), 0
        while (match := regex.search(text, position)) and match.start() < len(text):
            index = bisect_right(chunk.ends, match.start())
            position = chunk.ends[index]
            yield chunk.paths[index]

    def _load(self, paths: list[str]) -> None:
        blobs = {path: self._blobs[path] for path in paths if path in self._blobs}
        sizes = self._tree.git.sizes(list(blobs.values()))
        wanted = {path: size for path, oid in blobs.items() if (size := sizes.get(oid, 0)) <= _LARGEST_FILE}
        batches: dict[int, list[str]] = {}
        for path, total in zip(wanted, accumulate(wanted.values()), strict=True):
            batches.setdefault(total // _CHUNK_BYTES, []).append(path)
        for batch in batches.values():
            content = self._tree.git.blobs([blobs[path] for path in batch])
            texts = [_plain(path, content.get(blobs[path], b"")) for path in batch]
            self._chunks.append(_Chunk(batch, self._file.seek(0, 2), list(accumulate(map(len, texts)))))
            self._file.writelines(texts)
        self.loaded.update(wanted)

    @cached_property
    def _blobs(self) -> dict[str, str]:
        return blobs_at_hand(self._tree)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


def _plain(path: str, data: bytes) -> bytes:
    text = text_of(path, data) or ""
    return text.replace("\r\n", "\n").encode(errors="replace") + b"\n"
