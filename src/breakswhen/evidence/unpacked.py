"""A tree's text files in scratch files, so that each is unpacked and masked once and memory stays small."""

import os
import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cached_property
from typing import IO

from breakswhen.change import Tree
from breakswhen.change.content import encoding_of, is_binary, is_notebook, text_of
from breakswhen.evidence.offline import blobs_at_hand

_LARGEST_FILE = 10_000_000
_BATCH_BYTES = 2_000_000
_BUFFER_BYTES = 64_000


class _TextsOnDisk:
    """Bytes by path, in a nameless file. Several threads may share one."""

    def __init__(self) -> None:
        self._places: dict[str, tuple[int, int]] = {}
        self._lock = threading.Lock()

    def __contains__(self, path: str) -> bool:
        return path in self._places

    def __getitem__(self, path: str) -> bytes:
        offset, size = self._places[path]
        with self._lock:
            self._file.seek(offset)
            return self._file.read(size)

    def __setitem__(self, path: str, data: bytes) -> None:
        with self._lock:
            self._places[path] = self._file.seek(0, os.SEEK_END), self._file.write(data)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(buffering=_BUFFER_BYTES)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


class UnpackedTree:
    """A tree's unmasked text, kept ready for searching.

    Several threads may share one, if no two of them unpack the same file at once.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._raw, self._decoded, self._masked = _TextsOnDisk(), _TextsOnDisk(), _TextsOnDisk()
        self.paths: set[str] = set()
        """Those unpacked so far. A file that is too large, or missing from the clone, never is."""

    def batches(self, paths: Set[str]) -> list[list[str]]:
        """Those of `paths` that are yet to be unpacked, in groups that are small enough to hold in memory."""
        blobs = {path: self._blobs[path] for path in sorted(paths - self.paths) if path in self._blobs}
        sizes, batches, total = self._tree.git.sizes(list(blobs.values())), defaultdict(list), 0
        for path, oid in blobs.items():
            if (size := sizes.get(oid, 0)) <= _LARGEST_FILE:
                total += size
                batches[total // _BATCH_BYTES].append(path)
        return list(batches.values())

    def unpack(self, batch: Iterable[str]) -> None:
        blobs = {path: self._blobs[path] for path in batch if path not in self.paths}
        content = self._tree.git.blobs(list(blobs.values()))
        for path, oid in blobs.items():
            if (data := content.get(oid)) is None:
                continue
            if not is_binary(data):
                if (text := _decoded(path, data)) != data:
                    self._decoded[path] = text
                self._raw[path] = data
            self.paths.add(path)

    def unmasked(self, paths: Set[str]) -> Iterator[tuple[str, bytes]]:
        """Each text file in UTF-8, to tell quickly which may match a pattern. None of it may be shown."""
        for path in self._blobs:  # In the order of the scratch file.
            if path in paths and path in self._raw:
                yield path, (self._decoded if path in self._decoded else self._raw)[path]

    def masked(self, path: str) -> bytes:
        """The lines that a model may see of a text file, each with a line break."""
        if path not in self._masked:
            lines = self._tree.lines_from(path, self._raw[path], keep=False)
            self._masked[path] = "\n".join([*lines, ""]).encode(errors="replace")
        return self._masked[path]

    @cached_property
    def _blobs(self) -> dict[str, str]:
        return blobs_at_hand(self._tree)


def _decoded(path: str, data: bytes) -> bytes:
    if is_notebook(path):  # The empty line stands for those that take the place of its outputs.
        data = f"{text_of(path, data)}\n\n".encode(errors="replace")
    elif not data.isascii() or encoding_of(path, data) != "utf-8":
        data = (text_of(path, data) or "").encode(errors="replace")
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data
