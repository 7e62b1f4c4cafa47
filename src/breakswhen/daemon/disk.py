"""The worker's own folders."""

import fcntl
import logging
import secrets
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from breakswhen.errors import UsageError
from breakswhen.forges import mirrors
from breakswhen.settings import Settings

log = logging.getLogger(__name__)

_DAY = 86_400


def make_private(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the folder {folder}: {error.strerror}") from error


@contextmanager
def owning(cache: Path) -> Iterator[str]:
    """Be the only worker that uses `cache`, and get the name of whoever does.

    The name outlives the process, so a worker that is restarted resumes its jobs at once.
    """
    make_private(cache)
    try:
        file = (cache / "worker").open("a+", encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot use the cache folder {cache}: {error.strerror}") from error
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            remedy = "give each worker a `cache_dir` of its own"
            raise UsageError(f"another daemon owns the cache folder {cache}", remedy=remedy) from None
        if not file.tell():
            file.write(secrets.token_hex(4))
        file.seek(0)
        yield f"{socket.gethostname()}-{file.read()}"


def mirror_folder(settings: Settings) -> Path:
    return settings.cache_dir / "mirrors"


def remove_old_mirrors(settings: Settings) -> None:
    _remove_mirrors(settings, _DAY * settings.daemon.mirror_days)


def make_room(settings: Settings) -> bool:
    """Tell whether the floor on free disk holds, if need be once the mirrors not in use are gone."""

    def enough() -> bool:
        return shutil.disk_usage(settings.cache_dir).free >= settings.daemon.min_free_mb * 1_000_000

    if not enough():
        _remove_mirrors(settings, 0)
    return enough()


def _remove_mirrors(settings: Settings, idle_seconds: float) -> None:
    for folder in mirrors.remove_idle(mirror_folder(settings), idle_seconds):
        log.info("mirror removed", {"mirror": folder.name})
