"""Time the Action's review step on a small pull request that, once opened, gets few or many comments.

GitHub and the model are the tests' stand-ins on loopback, and each run gets a runner with an empty cache.
On a real network the time follows the number of requests, which are made one after another.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness.runs import bare_environment, measure, print_table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.bot import BEFORE, EMPTY, FEE, REFUND, ZERO
from support.github import GitHub
from support.github.events import Event
from support.github.world import Pull
from support.model import ModelServer

COMMAND = [sys.executable, "-m", "breakswhen", "action"]
REMARK = "I tried this on staging, and the totals add up. " * 8


def chatter(pull: Pull, comments: int) -> None:
    """Half at the top level, and half in threads of five."""
    for number in range(comments // 2):
        pull.comment(f"person-{number % 9}", REMARK)
    for _ in range(comments // 10):
        thread = pull.start_thread("maintainer", REMARK, "refund.py", 2)
        for _ in range(4):
            thread.reply("author", REMARK)


def events(pull: Pull, comments: int) -> Iterator[tuple[str, Event]]:
    yield "opened", pull.event()
    chatter(pull, comments)
    yield "repeated", pull.event()
    pull.push({"fee.py": FEE})
    yield "pushed", pull.event("synchronize")
    yield "`ignore 1`", pull.comment("maintainer", "@breakswhen ignore 1").event()
    yield "an outsider's command", pull.comment("outsider", "@breakswhen review").event()


def rows(comments: int) -> Iterator[list[str]]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        GitHub(Path(scratch, "github"), validate=False) as github,
        ModelServer() as model,
    ):
        bugs = (ZERO, EMPTY)
        model.answers(
            lambda asked: {"summary": "", "findings": [b for b in bugs if b["quote"] in asked.text]}
        )
        env = bare_environment(Path(scratch)) | {
            "BREAKSWHEN_MODEL": "openai-compatible:scripted",
            "BREAKSWHEN_BASE_URL": model.url,
            "BREAKSWHEN_GITHUB_CHECK": "true",
        }
        pull = github.repository("acme/shop", {"refund.py": BEFORE}).open_pull({"refund.py": REFUND})
        for name, event in events(pull, comments):
            github.requests.clear()
            model.requests.clear()
            run = measure(COMMAND, Path(scratch), env | github.runner(event), model)
            assert run.exit_code in (0, 1), run.output
            counts = (sum(not each.is_git for each in github.requests), len(model.requests))
            figures = (f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}", f"{run.megabytes:.0f}")
            yield [str(comments), name, *figures, *map(str, counts)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comments", nargs="*", type=int, default=[0, 50, 500])
    head = ["Comments", "Event", "Seconds", "CPU seconds", "MB", "API requests", "Model calls"]
    print_table(head, (row for comments in parser.parse_args().comments for row in rows(comments)))
