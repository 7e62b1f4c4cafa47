"""Our folder inside a clone's git folder, for what must outlive the cache."""

import os
from contextlib import AbstractContextManager
from pathlib import Path

from breakswhen.change import Git
from breakswhen.processes import locked

FOLDER = "breakswhen"


def clone_folder(git: Git) -> Path:
    """Our folder in the clone's git folder. All the work trees of a clone share it. It may not exist yet."""
    return git.directory / os.fsdecode(git.run("rev-parse", "--git-common-dir").removesuffix(b"\n")) / FOLDER


def lock_clone(git: Git) -> AbstractContextManager[None]:
    """Make the clone's folder, and keep other writers out of it."""
    folder = clone_folder(git)
    folder.mkdir(exist_ok=True)
    return locked(folder / "lock")
