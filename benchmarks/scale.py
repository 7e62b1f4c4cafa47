"""Time the installed breakswhen on the latest changes of real clones, beside an earlier release.

The stand-in for a model answers at once, after ten looks in two rounds. Each figure is the median of several
runs, and tokens are characters / 4. It needs GNU time.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from harness import replies
from harness.model import Script, StandIn, serve
from harness.runs import Run, bare_environment, fresh, git, measure, print_table

PROGRAM = Path(sys.executable).with_name("breakswhen")
ORDINARY, MEDIUM, LARGE = 200, 2_200, 22_000
"""Changed lines."""
THINKING_SECONDS = 4
"""How long the stand-in takes over a call when looks are timed, since the tree is unpacked meanwhile."""
THROUGH_THE_API = """
import asyncio, os, sys
from breakswhen import Reviewer
settings = {"model": os.environ["BREAKSWHEN_MODEL"], "base_url": os.environ["BREAKSWHEN_BASE_URL"]}
asyncio.run(Reviewer(".", settings).review(base=sys.argv[1]))
"""
THROUGH_MCP = """
import asyncio, os, sys
from mcp import Client, StdioServerParameters
async def main():
    server = StdioServerParameters(command=sys.argv[1], args=["mcp"], env=dict(os.environ))
    async with Client(server) as client:
        result = await client.call_tool("review", {"repository": os.getcwd(), "base": sys.argv[2]})
    return result.is_error
sys.exit(asyncio.run(main()))
"""

Row = list[str]


@dataclass(frozen=True)
class Project:
    """A checkout of a clone's tip, and the program to run there."""

    root: Path
    model: StandIn
    times: int
    program: Path = PROGRAM

    @property
    def repo(self) -> Path:
        return self.root / "repo"

    def base_for(self, lines: int) -> tuple[str, int]:
        """The latest commit from which the tip differs by at least `lines`, and by how many it does."""

        def changed(back: int) -> int:
            counts = git(self.repo, "diff", "--shortstat", f"HEAD~{back}", "HEAD")
            return sum(map(int, re.findall(r"(\d+) (?:insertion|deletion)", counts)))

        near, far = 0, 1
        while changed(far) < lines:
            near, far = far, 2 * far
        while far - near > 1:
            middle = (near + far) // 2
            near, far = (middle, far) if changed(middle) < lines else (near, middle)
        return f"HEAD~{far}", changed(far)

    def run(self, *arguments: str, remembering: bool = False) -> Run:
        home = self.root / "home"
        env = bare_environment(home if remembering else fresh(home))
        env |= {
            "BREAKSWHEN_MODEL": "openai-compatible:stand-in",
            "BREAKSWHEN_BASE_URL": f"{self.model.url}/v1",
        }
        env["BREAKSWHEN_MAX_TOKENS"] = "20000000"
        return measure([str(self.program), *arguments], self.repo, env, self.model)

    def time(self, *arguments: str, remembering: bool = False, before: Callable[[], object] = tuple) -> str:
        runs = []
        for _ in range(self.times):
            before()
            runs.append(self.run(*arguments, remembering=remembering))
        seconds, cpu = median(run.seconds for run in runs), median(run.cpu_seconds for run in runs)
        calls, code = len(runs[0].calls), runs[0].exit_code
        megabytes = median(run.megabytes for run in runs)
        spent = f", {calls} calls ({runs[0].serial_calls} serial)" if calls else ""
        return f"{seconds:.2f} s, {cpu:.2f} s CPU, {megabytes:.0f} MB{spent}" + (
            f", exit {code}" if code else ""
        )

    def edit(self, base: str) -> None:
        """Add a line to the first file that the change modifies, in its second half by name."""
        paths = git(self.repo, "diff", "--name-only", "--diff-filter=M", base).split("\n")
        with (self.repo / paths[len(paths) // 2]).open("a", encoding="utf-8") as file:
            file.write("\nedited\n")

    def restore(self) -> None:
        git(self.repo, "reset", "-q", "--hard")
        git(self.repo, "clean", "-fdq")
        # Until the index is newer than the files, git reads them all again on every run.
        time.sleep(1)
        git(self.repo, "status")


def reviews(now: Project, release: Project) -> Iterator[Row]:
    for size in (ORDINARY, MEDIUM, LARGE):
        base, lines = now.base_for(size)
        label, target = f"{lines:,} lines", ("--base", base)
        yield [f"Review, {label}", now.time(*target), release.time(*target)]
        if size == MEDIUM:
            continue
        yield [f"`--quick`, {label}", now.time(*target, "--quick"), ""]
        repeats, edits = [], []
        for project in (now, release):
            project.run(*target)
            repeats.append(project.time(*target, remembering=True))
            edits.append(project.time(*target, remembering=True, before=lambda base=base: now.edit(base)))
            project.restore()
        yield [f"A repeat, {label}", *repeats]
        yield [f"After one edit, {label}", *edits]


def one_round_of_looks(now: Project) -> Iterator[Row]:
    usual, now.model.replier = now.model.replier, replies.looking(10, 10)
    now.model.script = Script(latency=THINKING_SECONDS)
    runs = [now.run("--base", now.base_for(ORDINARY)[0]).calls for _ in range(now.times)]
    now.model.replier, now.model.script = usual, Script()
    for index, label in enumerate((f"after a call of {THINKING_SECONDS} s", "second round")):
        seconds = median(calls[index + 1].arrived - calls[index].answered for calls in runs)
        yield [f"Ten looks, {label}", f"{seconds:.2f} s", ""]


def other_doors(now: Project, release: Project) -> Iterator[Row]:
    base, python = now.base_for(ORDINARY)[0], replace(now, program=Path(sys.executable))
    yield ["`--help`", now.time("--help"), release.time("--help")]
    for command in (["--show-prompt"], ["ask", "What can break?"], ["describe"], ["docstrings"], ["tests"]):
        yield [f"`{command[0]}`", *(each.time(*command, "--base", base) for each in (now, release))]
    for command in ("doctor", "gc"):
        yield [f"`{command}`", now.time(command), release.time(command)]
    yield ["`Reviewer.review`", python.time("-c", THROUGH_THE_API, base), ""]
    yield ["`mcp`: start and review, with the client", python.time("-c", THROUGH_MCP, str(PROGRAM), base), ""]


def acting(now: Project) -> Iterator[Row]:
    def review() -> None:
        (now.repo / "planted.py").write_text(f"{replies.BUG}\n", encoding="utf-8")
        fresh(now.repo / ".git/breakswhen")
        now.run()

    now.model.script = Script(bug=replies.Place("planted.py", 1))
    yield ["`dismiss`", now.time("dismiss", "1", "--reason", "Planted", remembering=True, before=review), ""]
    yield ["`fix`", now.time("fix", "1", remembering=True, before=review), ""]
    yield ["`stats`", now.time("stats", remembering=True), ""]
    now.model.script = Script()
    event = json.dumps({"session_id": "benchmark", "cwd": str(now.repo), "stop_hook_active": False})
    shell, hook = (
        replace(now, program=Path("/bin/sh")),
        ("-c", 'echo "$1" | "$0" hook stop', str(PROGRAM), event),
    )
    shell.run(*hook)
    yield ["`hook stop`, idle", shell.time(*hook, remembering=True), ""]
    now.restore()


def refusals(now: Project, release: Project) -> Iterator[Row]:
    for number in range(30_000):
        (folder := now.repo / f"output_{number // 100}").mkdir(exist_ok=True)
        (folder / f"{number}.py").write_text(f"limit = {number}\n", encoding="utf-8")
    yield ["Refusing 30,000 untracked files", now.time(), release.time()]
    now.restore()
    (now.repo / "added.py").write_text("limit = 1\n" * 1_000_000, encoding="utf-8")
    yield ["Refusing 1,000,000 lines", now.time(), release.time()]
    now.restore()


def measurements(now: Project, release: Project, only: str | None) -> Iterator[Row]:
    groups = {
        "reviews": reviews(now, release),
        "looks": one_round_of_looks(now),
        "doors": other_doors(now, release),
        "acting": acting(now),
        "refusals": refusals(now, release),
    }
    for name, rows in groups.items():
        yield from rows if only is None or name in only.split(",") else ()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clones", type=Path, nargs="+", metavar="CLONE")
    parser.add_argument("--release", type=Path, required=True, help="the program of an earlier release")
    parser.add_argument("--times", type=int, default=3, help="runs for each figure")
    parser.add_argument("--only", help="some of reviews,looks,doors,acting,refusals")
    options = parser.parse_args()
    for clone in options.clones:
        with tempfile.TemporaryDirectory() as folder, serve(replies.looking(5, 5)) as model:
            now = Project(Path(folder), model, options.times)
            git(now.root, "clone", "-q", "--shared", str(clone.resolve()), "repo")
            now.restore()
            title = f"{clone.name}, {len(git(now.repo, 'ls-files').splitlines()):,} files"
            release = replace(now, program=options.release.absolute())
            print_table([title, "Now", "Release"], measurements(now, release, options.only))


if __name__ == "__main__":
    main()
