"""Time a review with and without scanners: `python benchmarks/scanners.py`, with the scanners on PATH."""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 5
PROGRAMS = ("ruff", "eslint", "semgrep")
RULES = "rules: [{id: shell, languages: [python], severity: ERROR, message: shell, pattern: os.system(...)}]"


def make_change(repository: Path) -> None:
    """Ten Python and ten JavaScript files of 200 lines, each with one line added."""
    repository.mkdir()
    subprocess.run(["git", "init", "-q"], cwd=repository, check=True)
    forms = {"py": "value_{0} = {0}\n", "js": "export const value{0} = {0};\n"}
    for lines in (200, 201):
        for number in range(10):
            for suffix, form in forms.items():
                (repository / f"part{number}.{suffix}").write_text("".join(map(form.format, range(lines))))
        if lines == 200:
            identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
            subprocess.run(["git", "add", "."], cwd=repository, check=True)
            subprocess.run(["git", *identity, "commit", "-qm", "Start"], cwd=repository, check=True)


def measure(home: Path, wanted: list[str], *flags: str, path: str = os.environ["PATH"]) -> str:
    switches = {
        f"BREAKSWHEN_SCANNERS_{name.upper()}": "false" for name in PROGRAMS if wanted and name not in wanted
    }
    env = {"PATH": path, "HOME": str(home), "BREAKSWHEN_SCANNERS_SEMGREP_RULES": str(home / "rules.yml")}
    command = [
        sys.executable,
        "-m",
        "breakswhen",
        "review",
        "--model",
        "none",
        "--no-cache",
        "--json",
        *flags,
    ]
    walls, cpus = [], []
    for _ in range(RUNS):
        wall, cpu = time.perf_counter(), cpu_seconds()
        done = subprocess.run(command, cwd=home / "repo", env=env | switches, capture_output=True, check=True)
        walls.append(time.perf_counter() - wall)
        cpus.append(cpu_seconds() - cpu)
        ran = {scan["scanner"] for scan in json.loads(done.stdout)["scans"] if scan["status"] == "ran"}
        if not ran >= set(wanted):
            sys.exit(f"did not run: {', '.join(set(wanted) - ran)}")
    return f"{statistics.median(walls):.2f} s | {statistics.median(cpus):.2f} s"


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        make_change(home / "repo")
        (home / "rules.yml").write_text(RULES)
        (home / "git").symlink_to(shutil.which("git"))
        print("| Scanners | Wall | CPU |\n|---|---|---|")
        print(f"| `--no-scan` | {measure(home, [], '--no-scan')} |")
        print(f"| None installed | {measure(home, [], path=name)} |")
        for wanted in (*([name] for name in PROGRAMS), list(PROGRAMS)):
            print(f"| {', '.join(wanted)} | {measure(home, wanted)} |")


if __name__ == "__main__":
    main()
