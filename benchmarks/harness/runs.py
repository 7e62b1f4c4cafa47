"""Running a program with a cleared environment, and measuring what it took."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.model import Call, StandIn

TIMEOUT_SECONDS = 180


@dataclass(frozen=True)
class Run:
    """One run of a program. CPU time includes its children, and memory is that of its largest process."""

    exit_code: int
    output: str
    seconds: float
    cpu_seconds: float
    megabytes: float
    started: float
    calls: tuple[Call, ...]

    @property
    def tokens(self) -> int:
        return sum(call.prompt.tokens for call in self.calls)

    @property
    def seconds_to_first_request(self) -> float:
        return min(call.arrived for call in self.calls) - self.started

    @property
    def serial_calls(self) -> int:
        """The length of the longest chain of calls that do not overlap in time."""
        length, free_at = 0, 0.0
        for call in sorted(self.calls, key=lambda call: call.answered):
            if call.arrived >= free_at:
                length, free_at = length + 1, call.answered
        return length


def measure(command: Sequence[str], cwd: Path, env: Mapping[str, str], model: StandIn) -> Run:
    # GNU time, because a child of this process would start with this process's peak memory as its own.
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as usage:
        timed = [
            "/usr/bin/time",
            "-q",
            "-o",
            usage.name,
            "-f",
            "%U %S %M",
            "timeout",
            "-k5",
            str(TIMEOUT_SECONDS),
        ]
        model.calls, started = [], time.monotonic()
        done = subprocess.run([*timed, *command], cwd=cwd, env=env, input=b"", capture_output=True)
        seconds = time.monotonic() - started
        user, system, kilobytes = map(float, usage.read().split())
    output = (done.stdout + done.stderr).decode(errors="replace")
    return Run(done.returncode, output, seconds, user + system, kilobytes / 1024, started, tuple(model.calls))


def bare_environment(home: Path, *programs: Path) -> dict[str, str]:
    path = ":".join([*map(str, programs), "/usr/bin", "/bin"])
    return {
        "PATH": path,
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "GIT_CONFIG_NOSYSTEM": "1",
        "DO_NOT_TRACK": "1",
    }


def git(repo: Path, *args: str) -> str:
    config = ("user.name=Benchmark", "user.email=benchmark@example.invalid", "gc.auto=0")
    command = ["git", *(word for setting in config for word in ("-c", setting)), *args]
    return subprocess.check_output(command, cwd=repo, env=bare_environment(repo), encoding="utf-8").strip()


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def print_table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print Markdown, each row as soon as it is measured."""
    print(f"\n| {' | '.join(head)} |\n{'|---' * len(head)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
