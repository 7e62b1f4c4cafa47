"""Our folder inside a clone's git folder, for what must outlive the cache."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from breakswhen.change import Git
from breakswhen.errors import Error

FOLDER = "breakswhen"
_LOCK_SECONDS = 10


def clone_folder(git: Git) -> Path:
    """All the work trees of a clone share it. It may not exist yet."""
    return git.directory / os.fsdecode(git.run("rev-parse", "--git-common-dir").removesuffix(b"\n")) / FOLDER


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make `folder`, and keep other writers out of it."""
    folder.mkdir(exist_ok=True)
    try:
        # SQLite's lock works on every system, and ends with the process that holds it.
        with closing(sqlite3.connect(folder / "lock", timeout=_LOCK_SECONDS)) as database:
            database.execute("BEGIN IMMEDIATE")
            yield
    except sqlite3.Error as error:
        raise Error(f"cannot lock {folder / 'lock'}: {error}") from error
