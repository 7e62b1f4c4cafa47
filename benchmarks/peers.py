"""Install breakswhen and four other reviewers, run all five against one stand-in, and print two tables.

This measures cost and plumbing, not the quality of reviews. Tokens are characters / 4.
It needs Linux, micromamba, GNU time, `unshare` and `ip`. The reviewers can reach only loopback.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from statistics import median

from harness.model import Script
from harness.reviewers import REVIEWERS, Reviewer, install
from harness.runs import Run, fresh, git, print_table
from harness.situations import SITUATIONS, Situation, add_remote

COMMITS = {
    "S": ("pytest-dev/pytest", "368d2fca7"),  # 21 lines in 2 files
    "M": ("pytest-dev/pytest", "ff77cd8b6"),  # 194 lines in 5 files
    "L": ("vitejs/vite", "f19c4d72de"),  # 1,410 lines in 14 files
}
SLOW_ENOUGH_TO_OVERLAP = Script(latency=1)


def check_out(repo: Path, clone: Path, commit: str) -> None:
    """The branch `feature` at the commit, and `main` at its parent, with the clone's history behind them."""
    git(fresh(repo), "init", "-q", "-b", "main")
    objects = git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (repo / ".git/objects/info/alternates").write_text(objects, encoding="utf-8")
    git(repo, "checkout", "-qb", "feature", commit)
    git(repo, "branch", "main", "HEAD^")
    add_remote(repo, "main")


def review_commit(reviewer: Reviewer, work: Path, size: str, *, again: bool = False) -> Run:
    repo, home = work / "commits" / size, work / "home"
    if not again:
        git(repo, "clean", "-fdxq")
        fresh(home)
    run = reviewer.run(f"{reviewer.review} {reviewer.branch}", work, repo, home, SLOW_ENOUGH_TO_OVERLAP)
    if run.exit_code or not (run.calls or again):
        sys.exit(f"{reviewer.name} did not review {size} (exit {run.exit_code}):\n{run.output}")
    return run


def costs(reviewer: Reviewer, work: Path, times: int) -> dict[str, str]:
    small, large = review_commit(reviewer, work, "S"), review_commit(reviewer, work, "L")
    runs = [review_commit(reviewer, work, "M") for _ in range(times)]
    again, three = review_commit(reviewer, work, "M", again=True), (small, runs[0], large)
    helps = [reviewer.run("--help", work, work / "home", work / "home", Script()) for _ in range(times)]
    size = subprocess.check_output(["du", "-sm", reviewer.folder(work)], encoding="utf-8").split()[0]
    return {
        "Input tokens, S + M + L": f"{sum(run.tokens for run in three):,}",
        "Calls, S / M / L": " / ".join(str(len(run.calls)) for run in three),
        "Serial calls, S / M / L": " / ".join(str(run.serial_calls) for run in three),
        "Tokens of an identical second run, M": f"{again.tokens:,}",
        "Start to first request, M": f"{median(run.seconds_to_first_request for run in runs):.2f} s",
        "CPU, M": f"{median(run.cpu_seconds for run in runs):.2f} s",
        "Peak memory, M": f"{median(run.megabytes for run in runs):.0f} MB",
        "`--help`": f"{median(run.seconds for run in helps):.2f} s",
        "Installed size": f"{size} MB",
    }


def face(reviewer: Reviewer, work: Path, situation: Situation) -> str:
    repo, home = fresh(work / "situation"), fresh(work / "home")
    situation.build(repo, home)
    arguments = f"{reviewer.review} {reviewer.branch if situation.state == 'committed' else ''}"
    return situation.outcome(reviewer.run(arguments, work, repo, home, situation.script, situation.base))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "work", type=Path, help="a scratch folder, in which installs are kept for the next run"
    )
    parser.add_argument("--clones", type=Path, required=True, help="holds pytest-dev/pytest and vitejs/vite")
    parser.add_argument("--times", type=int, default=5, help="timings are the median of this many runs")
    parser.add_argument("--only", choices=("costs", "situations"), help="print one table")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    work = options.work.resolve()
    if not options.isolated:
        install(work)
        isolate = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        os.execvp("unshare", [*isolate, sys.executable, *sys.argv, "--isolated"])

    head = ["", *(reviewer.name for reviewer in REVIEWERS)]
    if options.only != "situations":
        for size, (name, commit) in COMMITS.items():
            check_out(work / "commits" / size, options.clones / name, commit)
        columns = [costs(reviewer, work, options.times) for reviewer in REVIEWERS]
        print_table(head, ([label, *(column[label] for column in columns)] for label in columns[0]))
    if options.only != "costs":
        rows = (
            [label, *(face(r, work, situation) for r in REVIEWERS)] for label, situation in SITUATIONS.items()
        )
        print_table(head, rows)


if __name__ == "__main__":
    main()
