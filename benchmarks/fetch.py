"""Time fetching a pull request of each given git repository from the stand-in for GitHub, on loopback.

CPU time includes the server's, most of which goes into making packs.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness.runs import print_table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.github import GitHub
from support.github_fixture import connect


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*.pack")) / 1e6


def rows(source: Path, scratch: Path) -> Iterator[list[str]]:
    mirrors, environ = scratch / "mirrors", {"PATH": os.environ["PATH"]}
    with (
        GitHub(scratch / "github", validate=False) as github,
        connect(github, environ, mirrors) as connection,
    ):
        repository = github.repository(source=source)
        pull, reader = repository.open_pull({"new.py": "x = 1\n"}), connection.forge(repository.name).reader
        for when in "empty mirror", "after a push":
            size, started, cpu = megabytes(mirrors), time.monotonic(), sum(os.times()[:4])
            with reader.open_change(reader.pull_request(pull.number)) as change:
                figures = (time.monotonic() - started, sum(os.times()[:4]) - cpu, megabytes(mirrors) - size)
                files = len(change.head.entries)
            yield [
                str(source),
                f"{files:,}",
                f"{megabytes(source):.0f}",
                when,
                *(f"{each:.1f}" for each in figures),
            ]
            repository.commit({"other.py": f"# {when}\n"})
            pull.push({"new.py": f"# {when}\n"})


def measured(sources: list[Path]) -> Iterator[list[str]]:
    for source in sources:
        with tempfile.TemporaryDirectory() as scratch:
            yield from rows(source.resolve(), Path(scratch))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path)
    head = ["Repository", "Files", "All history, MB", "Fetch", "Seconds", "CPU seconds", "Fetched, MB"]
    print_table(head, measured(parser.parse_args().repositories))
