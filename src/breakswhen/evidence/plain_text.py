"""A tree's unmasked text, which tells quickly which files may match a pattern. None of it is shown."""

import os
import tempfile
import threading
import weakref
from bisect import bisect_right
from collections.abc import Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import IO, Any

from breakswhen.change import Tree
from breakswhen.change.content import is_notebook, text_of
from breakswhen.evidence.offline import blobs_at_hand

_LARGEST_FILE = 10_000_000
_CHUNK_BYTES = 2_000_000
_READERS = 3


@dataclass(frozen=True)
class _Chunk:
    """Some files that stand one after another in the scratch file, from `offset` on."""

    paths: Sequence[str]
    offset: int
    ends: Sequence[int]


class PlainText:
    """Kept in a nameless scratch file, so that git unpacks each file once and memory stays small."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._lock, self._writing = threading.Lock(), threading.Lock()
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
        with ThreadPoolExecutor(_READERS) as pool:
            self._chunks += pool.map(self._stored, batches.values())
        self.loaded.update(wanted)

    def _stored(self, paths: list[str]) -> _Chunk:
        content = self._tree.git.blobs([self._blobs[path] for path in paths])
        texts = [_plain(path, content.get(self._blobs[path], b"")) for path in paths]
        with self._writing:
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(b"".join(texts))
        return _Chunk(paths, offset, list(accumulate(map(len, texts))))

    @cached_property
    def _blobs(self) -> dict[str, str]:
        return blobs_at_hand(self._tree)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


def _plain(path: str, data: bytes) -> bytes:
    if not data.isascii() or b"\0" in data or is_notebook(path):
        data = (text_of(path, data) or "").encode(errors="replace")
    # The empty line stands for those that take the place of a notebook's outputs.
    return data.replace(b"\r\n", b"\n") + b"\n\n"
