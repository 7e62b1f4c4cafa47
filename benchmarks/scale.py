"""Time the installed breakswhen on generated repositories, small and huge, against a stand-in for a model.

Each row is the median of several runs. Tokens are characters / 4. It needs GNU time.
"""

import argparse
import random
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness import replies
from harness.model import StandIn, serve
from harness.runs import Run, bare_environment, fresh, git, measure, print_table

PROGRAM = Path(sys.executable).with_name("breakswhen")
FUNCTIONS = 10
"""In each generated module. Editing one changes two lines: one goes and one comes."""

Row = list[str]


def module(number: int, modules: int) -> str:
    """Functions that each call into another module, so that a change has callers and callees to find."""
    others = random.Random(number).choices(range(modules), k=FUNCTIONS)
    return "\n\n".join(
        f"def settle_{number}_{index}(order):\n"
        f"    if not order.lines:\n"
        f"        return settle_{other}_{index}(order.parent)\n"
        f"    return order.total_{number}_{index} + 1\n"
        for index, other in enumerate(others)
    )


@dataclass(frozen=True)
class Project:
    """A repository of generated modules, with one commit."""

    root: Path
    model: StandIn
    times: int

    @property
    def repo(self) -> Path:
        return self.root / "repo"

    def generate(self, modules: int) -> None:
        git(fresh(self.repo), "init", "-q")
        for number in range(modules):
            self.file(number).parent.mkdir(exist_ok=True)
            self.file(number).write_text(module(number, modules), encoding="utf-8")
        git(self.repo, "add", "-A")
        git(self.repo, "commit", "-qm", "Start")
        git(self.repo, "gc", "-q")

    def file(self, number: int) -> Path:
        return self.repo / f"package_{number // 100}" / f"module_{number}.py"

    def change(self, files: int, functions: int = FUNCTIONS) -> None:
        """Start again from the commit, and edit this many functions in each of this many files."""
        git(self.repo, "reset", "-q", "--hard")
        git(self.repo, "clean", "-fdq")
        for number in range(files):
            self.edit(number, " + 1\n", " + 2\n", functions)

    def edit(self, number: int, old: str, new: str, count: int) -> None:
        text = self.file(number).read_text(encoding="utf-8")
        self.file(number).write_text(text.replace(old, new, count), encoding="utf-8")

    def add(self, text: str) -> None:
        self.change(0)
        (self.repo / "added.py").write_text(text, encoding="utf-8")

    def run(self, *arguments: str, remembering: bool = False) -> Run:
        home = self.root / "home"
        env = bare_environment(home if remembering else fresh(home))
        env |= {
            "BREAKSWHEN_MODEL": "openai-compatible:stand-in",
            "BREAKSWHEN_BASE_URL": f"{self.model.url}/v1",
        }
        return measure([str(PROGRAM), *arguments], self.repo, env, self.model)

    def time(self, label: str, *arguments: str, remembering: bool = False) -> Row:
        return row(label, [self.run(*arguments, remembering=remembering) for _ in range(self.times)])


def row(label: str, runs: list[Run]) -> Row:
    return [
        label,
        f"{median(run.seconds for run in runs):.2f} s",
        f"{median(run.cpu_seconds for run in runs):.2f} s",
        f"{median(run.megabytes for run in runs):.0f} MB",
        str(len(runs[0].calls)),
        f"{runs[0].tokens:,}",
        str(runs[0].exit_code),
    ]


def everyday(project: Project) -> Iterator[Row]:
    yield project.time("`--help`", "--help")
    project.change(files=10)
    yield project.time("`--show-prompt`, 200 lines, 5,000 files", "review", "--show-prompt")
    project.change(files=14)
    yield project.time("Review, 14 changed files", "review")
    yield project.time("The same again", "review", remembering=True)
    project.edit(0, " + 2\n", " + 3\n", FUNCTIONS)
    yield row("After editing one of the 14", [project.run("review", remembering=True)])


def other_commands(project: Project) -> Iterator[Row]:
    project.change(files=10)
    yield project.time("`ask`, 200 lines", "ask", "What can break?")
    for command in ("describe", "docstrings", "tests"):
        yield project.time(f"`{command}`, 200 lines", command)
    yield project.time("`doctor`", "doctor")
    yield project.time("`eval`, the 12 built-in cases", "eval")
    yield project.time("`init`", "init", "--force")
    yield project.time("`gc`", "gc")


def growing(project: Project) -> Iterator[Row]:
    for lines in (20, 400, 4_000, 40_000):
        project.change(files=lines // (2 * FUNCTIONS))
        yield project.time(f"Review, {lines:,} lines", "review")
    for lines in (4_000, 40_000):
        project.add("".join(f"limit_{number} = {number}\n" for number in range(lines)))
        yield project.time(f"Review, one new file of {lines:,} lines", "review")
    for megabytes in (0.5, 5):
        project.add(f"table = [{'1234567890' * int(megabytes * 100_000)!r}]\n")
        yield project.time(f"Review, one line of {megabytes} MB", "review")


def refusals(project: Project) -> Iterator[Row]:
    project.change(files=3_001, functions=1)
    yield project.time("Refusal, 3,001 changed files", "review")
    project.add("limit = 1\n" * 1_000_000)
    yield project.time("Refusal, 1,000,000 changed lines", "review")
    project.change(files=10)
    yield project.time("Refusal, `--max-tokens 100`", "review", "--max-tokens", "100")


def measurements(project: Project) -> Iterator[Row]:
    project.generate(5_000)
    yield from everyday(project)
    yield from other_commands(project)
    yield from growing(project)
    yield from refusals(project)
    project.generate(50_000)
    project.change(files=10)
    yield project.time("`--show-prompt`, 200 lines, 50,000 files", "review", "--show-prompt")
    yield project.time("Review, 200 lines, 50,000 files", "review")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--times", type=int, default=3, help="runs for each row")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, serve(replies.breakswhen) as model:
        head = ["", "Time", "CPU", "Peak memory", "Calls", "Input tokens", "Exit"]
        print_table(head, measurements(Project(Path(folder), model, options.times)))


if __name__ == "__main__":
    main()
