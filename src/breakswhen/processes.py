"""Running other people's programs: a bare environment, a time limit, and nothing left behind."""

import asyncio
import fcntl
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

SCRATCH_PREFIX = "breakswhen-scratch-"

_HARMLESS = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR", "XDG_CONFIG_HOME")
NETWORK_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy"),
    *("no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"),
)


def child_environment(environ: Mapping[str, str], *also: str) -> dict[str, str]:
    """The variables that any program needs, and those named in `also`. No key is among the former."""
    return {name: environ[name] for name in (*_HARMLESS, *also) if name in environ}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder. Its name and its lock let `breakswhen gc` find one that `kill -9` left."""
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, ignore_cleanup_errors=True) as name:
        handle = os.open(name, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_SH)
            yield Path(name).resolve()
        finally:
            os.close(handle)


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
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        out.seek(0)
        err.seek(0)
        return Finished(code, out.read().decode(errors="replace"), err.read().decode(errors="replace"))
