"""`breakswhen gc`: remove what we keep, and what a killed run left, and nothing else."""

import fcntl
import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from breakswhen.cli.host import open_host
from breakswhen.cli.options import host_options
from breakswhen.forges import mirrors
from breakswhen.phrases import count
from breakswhen.processes import SCRATCH_PREFIX
from breakswhen.report import sanitize
from breakswhen.store.cache import Cache

_SECONDS_TO_LOCK = 60
"""A run locks its scratch folder just after making it, and before it writes there."""


@click.command("gc")
@host_options
def command(**options: Any) -> None:
    """Clear stored rounds, replies and mirrors, and the scratch folders of runs that were killed.

    Mirrors and scratch folders that are in use stay.
    """
    with open_host(options) as host:
        root = host.sources.settings().cache_dir
    stored = sum(_clear(Cache(folder)) for folder in (root, root / "pull-requests"))
    idle = len(mirrors.remove_idle(root / "mirrors", seconds=0))
    stale = sum(map(_remove_if_stale, Path(tempfile.gettempdir()).glob(f"{SCRATCH_PREFIX}*")))
    kept = f"{count(stored, 'stored result')} and {count(idle, 'mirror')} from {sanitize.line(str(root))}"
    click.echo(f"Removed {kept}, and {count(stale, 'stale scratch folder')}.")


def _clear(cache: Cache) -> int:
    entries = [] if cache.folder.is_symlink() else [each for each in cache.folder.glob("*") if each.is_file()]
    for entry in entries:
        entry.unlink(missing_ok=True)
    return len(entries)


def _remove_if_stale(folder: Path) -> bool:
    with suppress(OSError):  # It is in use, or gone, or a link, or another user's.
        handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            status = os.fstat(handle)
            is_new = time.time() - status.st_mtime < _SECONDS_TO_LOCK and not any(folder.iterdir())
            if status.st_uid == os.getuid() and not is_new:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)
                return True
        finally:
            os.close(handle)
    return False
