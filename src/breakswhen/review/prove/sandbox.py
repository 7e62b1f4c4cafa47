"""Running a stranger's code inside bubblewrap, with a scratch tree, a toolchain and nothing else."""

import asyncio
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from breakswhen.errors import UsageError
from breakswhen.processes import find_program, scratch_folder
from breakswhen.review.prove.watchdog import KILOBYTE, MEGABYTE, watch
from breakswhen.settings.prove import Proofs

TRIPWIRE = "/sandbox/tripwire"
"""An empty file. Code that makes it longer tells us that it ran."""

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
SYSTEM_FOLDERS = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")))
_SYSTEM_SETTINGS = (Path("/etc/alternatives"), Path("/etc/ld.so.cache"))
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--uid", "1000"),
    *("--gid", "1000", "--hostname", "localhost", "--clearenv", "--new-session", "--die-with-parent"),
)
_ENVIRONMENT = {"PATH": SYSTEM_PATH, "HOME": "/tmp", "LANG": "C.UTF-8", "NO_COLOR": "1"}
_ETC = {"passwd": "proof:x:1000:1000::/tmp:/bin/sh\n", "hosts": "127.0.0.1 localhost\n::1 localhost\n"}
_COPY_THEN_RUN = 'cp -R /sandbox/tree/. . && cp -R /sandbox/extra/. . && exec "$@"'
_REMEDY = (
    "install bubblewrap 0.8 or later (`apt install bubblewrap`, `dnf install bubblewrap`) "
    "on a Linux that lets it make user namespaces, or leave out --prove"
)


@dataclass(frozen=True)
class SandboxJob:
    """A command, with all that it needs besides the tree."""

    argv: Sequence[str]
    env: Mapping[str, str]
    read_only: Sequence[Path]
    files: Mapping[str, bytes]
    """Added to the tree, or put in place of its own."""


@dataclass(frozen=True)
class SandboxRun:
    """How a job ended."""

    code: int
    output: str
    exceeded: str | None
    """The limit at which we stopped it."""
    tripped: bool
    """Whether it touched `TRIPWIRE`."""

    @property
    def passed(self) -> bool:
        return self.code == 0 and not self.exceeded


@dataclass(frozen=True)
class Sandbox:
    """bubblewrap, with the host's limits."""

    program: str
    limits: Proofs
    root: Path
    """Where the scratch tree appears. At the user's own path, editable installs and links lead to it."""

    @classmethod
    def find(cls, limits: Proofs, root: Path, environ: Mapping[str, str]) -> "Sandbox":
        """A sandbox that has been seen to work. Raises `UsageError`."""
        if not (program := find_program("bwrap", environ)):
            raise UsageError(
                "--prove runs code only in a sandbox, and bwrap is not installed", remedy=_REMEDY
            )
        if absent := [path for path in limits.read_only if not path.exists()]:
            raise UsageError(f"`proofs.read_only` names {absent[0]}, which does not exist")
        sandbox = cls(program, limits, root)
        with scratch_folder() as empty, scratch_folder() as kit:
            command = sandbox._command(SandboxJob(["true"], {}, (), {}), empty, kit)
            done = subprocess.run(command, env={}, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode:
            raise UsageError(f"the sandbox for --prove does not work: {done.stderr.strip()}", remedy=_REMEDY)
        return sandbox

    async def run(self, job: SandboxJob, tree: Path) -> SandboxRun:
        """Run `job` in a copy of `tree` that lives in memory, and ends with it."""
        with scratch_folder() as kit, tempfile.TemporaryFile() as output:
            process = await asyncio.create_subprocess_exec(
                *self._command(job, tree, kit), env={}, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
            try:
                exceeded = await watch(process, output, self.limits)
            finally:
                # Its first process dies with bwrap, and the kernel then ends the whole namespace.
                with suppress(ProcessLookupError):
                    process.kill()
                code = await process.wait()
            output.seek(0)
            text = output.read(self.limits.output_kb * KILOBYTE).decode(errors="replace")
            return SandboxRun(code, text, exceeded, tripped=(kit / "tripwire").stat().st_size > 0)

    def _command(self, job: SandboxJob, tree: Path, kit: Path) -> list[str]:
        """Lay out in `kit` the files that go into the sandbox, and say how to start it."""
        (kit / "extra").mkdir()
        files = {f"extra/{path}": data for path, data in job.files.items()} | {"tripwire": b""}
        for path, data in (files | {name: text.encode() for name, text in _ETC.items()}).items():
            (kit / path).parent.mkdir(parents=True, exist_ok=True)
            (kit / path).write_bytes(data)

        memory = self.limits.memory_mb * MEGABYTE
        wanted = [*job.read_only, *self.limits.read_only]
        inside = [path for path in wanted if self.root in path.parents]
        # Mounts hide what was there before. So the tree follows any folder above it, and hides the user's.
        command = [
            *(self.program, *_ISOLATION, "--proc", "/proc", "--dev", "/dev"),
            *_writable(memory, "/tmp", "/dev/shm"),
            *_read_only(
                [*SYSTEM_FOLDERS, *_SYSTEM_SETTINGS, *(path for path in wanted if path not in inside)]
            ),
            *_writable(memory, self.root),
            *_read_only(inside),
            *(part for name in _ETC for part in ("--ro-bind", kit / name, f"/etc/{name}")),
            *("--ro-bind", tree, "/sandbox/tree", "--ro-bind", kit / "extra", "/sandbox/extra"),
            *("--bind", kit / "tripwire", TRIPWIRE, "--remount-ro", "/dev", "--remount-ro", "/"),
            *(part for pair in (_ENVIRONMENT | dict(job.env)).items() for part in ("--setenv", *pair)),
            *("--chdir", self.root, "--", "prlimit", "--core=0", f"--data={memory}", f"--fsize={memory}"),
            *(f"--nproc={self.limits.processes}", "sh", "-c", _COPY_THEN_RUN, "sh", *job.argv),
        ]
        return list(map(str, command))


def _read_only(paths: Iterable[Path]) -> list[object]:
    return [part for path in sorted(set(paths)) for part in ("--ro-bind-try", path, path)]


def _writable(size: int, *paths: object) -> list[object]:
    return [part for path in paths for part in ("--size", size, "--tmpfs", path)]
