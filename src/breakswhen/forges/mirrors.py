"""Private bare repositories that keep what was fetched, shared by runs that may overlap or be killed."""

import fcntl
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from breakswhen.errors import Error


@contextmanager
def using(mirrors: Path, host: str, repository: str) -> Iterator[Path]:
    """A repository's folder, which `remove_idle` leaves alone meanwhile."""
    folder = mirrors / f"{host}/{repository}.git".lower().replace("/", "+").replace(":", "+")
    try:
        mirrors.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        mirrors.mkdir(mode=0o700, exist_ok=True)
        folder.with_suffix(".used").touch(mode=0o600)
    except OSError as error:
        raise Error(
            f"cannot keep a mirror in {mirrors}: {error.strerror}", remedy="set `cache_dir`"
        ) from error
    with _locked(folder.with_suffix(".used"), fcntl.LOCK_SH):
        folder.mkdir(mode=0o700, exist_ok=True)
        yield folder


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Be the only writer. Any lock file of git's that is still there was left by a run that was killed."""
    with _locked(folder / "writer", fcntl.LOCK_EX):
        for stale in [*folder.glob("*.lock"), *folder.glob("refs/**/*.lock")]:
            stale.unlink()
        yield


def remove_idle(mirrors: Path, seconds: float) -> list[Path]:
    """Delete the mirrors that no run has used for `seconds`, and return their folders."""
    removed = []
    for folder in sorted(mirrors.glob("*.git")):
        used = folder.with_suffix(".used")
        with suppress(BlockingIOError, FileNotFoundError), _locked(used, fcntl.LOCK_EX | fcntl.LOCK_NB):
            if time.time() - used.stat().st_mtime >= seconds:
                # Renamed first, so that an interruption cannot leave half a repository in use.
                doomed = folder.with_suffix(".removed")
                shutil.rmtree(doomed, ignore_errors=True)
                shutil.rmtree(folder.rename(doomed))
                removed.append(folder)
    return removed


@contextmanager
def _locked(path: Path, mode: int) -> Iterator[None]:
    with path.open("a") as file:
        fcntl.flock(file, mode)
        yield
