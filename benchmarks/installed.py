"""Install the last commit from a wheel and from a git URL, and review real commits through each API.

The model is the tests' loopback server, which refuses a request of the wrong shape. It exits 1 unless each
install holds every file of the package, and each review is complete, in one call, with its finding placed.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness.runs import bare_environment, fresh, git, print_table
from peers import COMMITS, check_out

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.model import ModelServer, finding  # noqa: E402
from support.model_providers import KEY, PROVIDERS  # noqa: E402

APIS = ("anthropic", "openai", "google", "openai-compatible")


def install(folder: Path, requirement: str, source: Path) -> Path:
    """The program, in a new environment that has no extra."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", requirement], check=True)
    [packages] = folder.glob("lib/*/site-packages")
    names = git(source / "src", "ls-files").split("\n")
    if lacking := [name for name in names if not (packages / name).is_file()]:
        sys.exit(f"{requirement} lacks {', '.join(lacking)}")
    return folder / "bin/breakswhen"


def installs(work: Path) -> dict[str, Path]:
    source, wheels = work / "source", work / "wheels"
    git(work, "clone", "--quiet", str(ROOT), str(source))
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", wheels, source], check=True
    )
    [wheel] = wheels.glob("*.whl")
    requirements = {"wheel": str(wheel), "git URL": f"git+{source.as_uri()}"}
    return {name: install(work / name, each, source) for name, each in requirements.items()}


def suspicion(repo: Path) -> dict[str, object]:
    """A finding about the longest line of code that the commit adds."""
    added = [
        (path, line)
        for path in git(repo, "diff", "--name-only", "main", "--", "*.py", "*.ts").split("\n")
        for line in re.findall(r"(?m)^\+(?!\+\+)(.*)", git(repo, "diff", "main", "--", path))
    ]
    return finding(*max(added, key=lambda each: len(each[1])))


def review(program: Path, repo: Path, api: str, home: Path) -> str:
    """The input tokens of a review that went as it should."""
    spec, path, variable = PROVIDERS[api]
    with ModelServer() as model:
        model.finds(suspicion(repo))
        command = [program, "--base", "main", "--json", "--model", spec, "--base-url", model.root + path]
        env = bare_environment(fresh(home)) | {variable: KEY}
        done = subprocess.run(command, cwd=repo, env=env, capture_output=True, encoding="utf-8")
    if model.malformed or done.returncode:
        sys.exit("\n".join([f"{api} failed in {repo.name}:", *model.malformed, done.stdout, done.stderr]))
    report = json.loads(done.stdout)
    placed = [each for each in report["findings"] if spec in each["sources"] and each["line"]]
    if (report["status"], len(model.requests), len(placed)) != ("complete", 1, 1):
        sys.exit(f"{api} made {len(model.requests)} calls in {repo.name}:\n{done.stdout}")
    return f"{report['usage']['input_tokens']:,}"


def rows(work: Path, clones: Path) -> Iterator[list[str]]:
    programs = installs(work)
    for project, commit in COMMITS.values():
        check_out(work / commit, clones / project, commit)
        for name, program in programs.items():
            tokens = [review(program, work / commit, api, work / "home") for api in APIS]
            yield [f"{project} {commit}", name, *tokens]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True, help="holds pytest-dev/pytest and vitejs/vite")
    clones = parser.parse_args().clones.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        head = ["Commit", "Installed from", *(f"{api}, tokens in" for api in APIS)]
        print_table(head, rows(Path(scratch), clones))
