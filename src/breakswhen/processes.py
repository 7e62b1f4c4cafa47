"""Running other people's programs: a bare environment, a time limit, and nothing left behind."""

import asyncio
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

try:
    import fcntl
except ImportError:  # On Windows.
    fcntl = None  # type: ignore[assignment]

SCRATCH_PREFIX = "breakswhen-scratch-"

_SECONDS_TO_LOCK = 60
"""A run locks its scratch folder just after making it, and before it writes there."""
_SECONDS_OF_ANY_RUN = 24 * 60 * 60
_HARMLESS = (
    *("HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR", "XDG_CONFIG_HOME"),
    *("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA"),
)
NETWORK_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy"),
    *("no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"),
)


def child_environment(environ: Mapping[str, str], *also: str) -> dict[str, str]:
    """The variables that any program needs, and those named in `also`. No key is among the former.

    Its PATH is the `trusted_path`.
    """
    variables = {name: environ[name] for name in (*_HARMLESS, *also) if name in environ}
    return variables | {"PATH": trusted_path(environ)}


def trusted_path(environ: Mapping[str, str], *, distrusting: Path | None = None) -> str:
    """PATH without the relative folders, where a change could put a program.

    Folders in the checkout around `distrusting` go last. They stay because a home folder can be a checkout.
    """
    folders = [folder for folder in environ.get("PATH", "").split(os.pathsep) if Path(folder).is_absolute()]
    around = (here := distrusting.resolve(), *here.parents) if distrusting else ()
    if top := next((folder for folder in around if (folder / ".git").exists()), None):
        folders.sort(
            key=lambda folder: any(top in (p, *p.parents) for p in (Path(folder), Path(folder).resolve()))
        )
    return os.pathsep.join(folders) or os.defpath


def find_program(name: str, environ: Mapping[str, str], *, distrusting: Path | None = None) -> str | None:
    """The program called `name` on the `trusted_path`. A name with a folder in it is taken as it is."""
    if Path(name).name != name:
        return shutil.which(name)
    # Given a bare name, shutil.which() tries the working directory first on Windows.
    endings = ("", *environ.get("PATHEXT", "").lower().split(";"))
    folders = trusted_path(environ, distrusting=distrusting).split(os.pathsep)
    return next(
        filter(shutil.which, (str(Path(folder, name + end)) for folder in folders for end in endings)), None
    )


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder. Its name and its lock let `breakswhen gc` find one that `kill -9` left."""
    with (
        tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, ignore_cleanup_errors=True) as name,
        _folder_lock(Path(name), exclusive=False),
    ):
        yield Path(name).resolve()


def remove_stale_scratch() -> int:
    """Remove the scratch folders of runs that were killed, and count them."""
    removed = 0
    for folder in Path(tempfile.gettempdir()).glob(f"{SCRATCH_PREFIX}*"):
        with suppress(OSError):  # It is in use, or gone, or another user's.
            if _may_be_stale(folder):
                with _folder_lock(folder, exclusive=True):
                    shutil.rmtree(folder)
                removed += 1
    return removed


def _may_be_stale(folder: Path) -> bool:
    status = folder.lstat()
    age = time.time() - status.st_mtime
    if folder.is_symlink() or not folder.is_dir():
        return False
    if not fcntl:
        return age > _SECONDS_OF_ANY_RUN
    return status.st_uid == os.getuid() and (age > _SECONDS_TO_LOCK or any(folder.iterdir()))


@contextmanager
def _folder_lock(folder: Path, *, exclusive: bool) -> Iterator[None]:
    with ExitStack() as stack:
        if fcntl:
            stack.callback(os.close, handle := os.open(folder, os.O_RDONLY))
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB if exclusive else fcntl.LOCK_SH)
        yield


@contextmanager
def locked(file: Path) -> Iterator[None]:
    """Wait for, and hold, the lock that `file` stands for. It ends with the process, on any system."""
    import sqlite3

    with closing(sqlite3.connect(file, timeout=_SECONDS_TO_LOCK, isolation_level=None)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield


@dataclass(frozen=True)
class Finished:
    """A program's exit code and output."""

    code: int
    stdout: str
    stderr: str


async def run_program(
    argv: Sequence[str], *, cwd: Path, env: Mapping[str, str], seconds: float, stdin: str = ""
) -> Finished:
    """Run `argv`, then kill its whole process group. Raises `TimeoutError`, or another `OSError`."""
    # Files instead of pipes: a grandchild that holds a pipe open would keep us waiting.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin.encode())
        given.seek(0)
        # Not asyncio's own: cancelled while it starts a program, that kills the program and not its group.
        process = subprocess.Popen(  # noqa: ASYNC220
            argv, cwd=cwd, env=env, stdin=given, stdout=out, stderr=err, start_new_session=True
        )
        with process, ThreadPoolExecutor(1) as waiter:
            try:
                code = await asyncio.wait_for(asyncio.wrap_future(waiter.submit(process.wait)), seconds)
            finally:
                _kill_with_children(process)
        out.seek(0)
        err.seek(0)
        return Finished(code, out.read().decode(errors="replace"), err.read().decode(errors="replace"))


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    if not hasattr(os, "killpg"):  # Windows has no process groups to kill.
        process.kill()
        return
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
