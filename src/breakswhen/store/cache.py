"""The user's private, bounded store of what has been paid for."""

import hashlib
import json
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

FORMAT = 1
MAX_BYTES = 100_000_000
MAX_ENTRIES = 5_000


def digest(*parts: object) -> str:
    """A key for values that JSON can hold; any other value counts by its `str`."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def write_atomically(path: Path, data: bytes, *, mode: int = 0o600) -> None:
    """Write a file in one step. Readers, other writers and `kill -9` leave the old file or the new one."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".tmp")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
        Path(name).chmod(mode)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


@dataclass(frozen=True)
class Cache:
    """Entries by digest. A cache that cannot be read or written costs a call, and never a review."""

    root: Path

    @property
    def folder(self) -> Path:
        return self.root / f"entries-v{FORMAT}"

    def get(self, key: str) -> bytes | None:
        with suppress(OSError):
            return (self.folder / key).read_bytes()
        return None

    def put(self, key: str, data: bytes) -> bool:
        """Store `data`, and tell whether that worked."""
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            write_atomically(self.folder / key, data)
        except OSError:
            return False
        with suppress(OSError):  # Another run may be evicting the same entries.
            self._evict_oldest()
        return True

    def _evict_oldest(self) -> None:
        entries = sorted(os.scandir(self.folder), key=lambda entry: -entry.stat().st_mtime_ns)
        size = 0
        for count, entry in enumerate(entries, 1):
            size += entry.stat().st_size
            if size > MAX_BYTES or count > MAX_ENTRIES:
                Path(entry.path).unlink(missing_ok=True)
