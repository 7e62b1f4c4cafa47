"""The daemon under failure, at rest and at scale: `python benchmarks/daemon.py [chaos] [idle] [scaling]`.

Workers, git and PostgreSQL are real. GitHub and the model are the tests' stand-ins, served by this process.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.daemon import BUG, CLAIM, Fleet, open_pull, ours
from support.github import GitHub
from support.model import ModelServer, finding
from support.model_apis import Said
from support.postgres import Postgres

TOKENS = 10_000
"""What the model bills for each call."""
PATIENCE = 3_600


@contextmanager
def world(repositories, database=None):
    reply = json.dumps({"summary": "", "findings": [finding("app.py", BUG, claim=CLAIM)]})
    with (
        tempfile.TemporaryDirectory() as folder,
        GitHub(Path(folder, "github"), validate=False) as github,
        ModelServer() as model,
    ):
        github.limit = github.remaining = 10**6
        model.answers(lambda _: Said(reply, input_tokens=TOKENS - 1_000, output_tokens=1_000))
        for number in range(repositories):
            github.repository(f"acme/r{number}", {"app.py": f"share = 1\nrepository = {number}\n"})
        env = {"PATH": os.defpath, "HOME": folder, "TMPDIR": folder, **github.variables}
        env |= {"BREAKSWHEN_MODEL": "openai-compatible:scripted", "BREAKSWHEN_BASE_URL": model.url}
        with Fleet(Path(folder, "fleet"), env, github, database) as fleet:
            yield fleet, list(github.repositories.values()), model


def ask(repository, *, by_mention):
    """A pull request with one job."""
    pull = open_pull(repository, author="stranger" if by_mention else "author")
    if by_mention:
        pull.comment("maintainer", "@breakswhen review")
    return pull


def chaos(scale):
    """The allowance runs out on the way, and mentions, which are served past 85%, take it to its edge."""
    count, kills, names, dice = round(500 * scale), round(20 * scale), ["a", "b", "c"], random.Random(1)
    limit, cap = round(0.7 * count) * TOKENS, 3 * TOKENS
    with Postgres() as postgres, world(round(50 * scale), postgres.new_database()) as (fleet, repos, model):
        fleet.settings |= {
            "max_tokens": cap,
            "daemon.allowance.day.tokens": limit,
            "daemon.takeover_seconds": 10,
        }
        fleet.settings |= {"daemon.polling.fastest_seconds": 2, "daemon.polling.slowest_seconds": 10}
        model.delay, began, peak = 0.5, time.monotonic(), 0
        fleet.start(*names)
        pulls = [ask(repos[number % len(repos)], by_mention=dice.random() < 0.5) for number in range(count)]

        def ended():
            nonlocal peak
            sql = "SELECT sum(CASE WHEN ended IS NULL THEN held_tokens ELSE tokens END) FROM runs"
            peak = max(peak, int(fleet.query(sql)[0][0] or 0))
            return fleet.ended()

        for kill in range(kills):
            fleet.wait(lambda kill=kill: ended() >= (kill + 1) * count // (kills + 1), PATIENCE)
            time.sleep(dice.random())
            fleet.kill(victim := dice.choice(names))
            # Half come back as themselves, and half are replaced by a worker with nothing on its disk.
            names[names.index(victim)] = successor = victim if kill % 2 else f"new{kill}"
            fleet.spawn(successor)
            if kill == kills // 2:
                fleet.wait(lambda name=successor: fleet.events("started", name))
                postgres.crash()
                time.sleep(5)
                postgres.start()
        fleet.wait(lambda: ended() == count, PATIENCE)
        reviewed = [pull for pull in pulls if CLAIM in "".join(ours(pull)) and pull.threads]
        scanned = [pull for pull in pulls if "only scanners ran" in "".join(ours(pull))]
        return {
            "pull requests": count,
            "kills": kills,
            "runs": Counter(outcome for (outcome,) in fleet.query("SELECT outcome FROM runs")),
            "reviewed by the model": len(reviewed),
            "reviewed by scanners alone": len(scanned),
            "lost": count - len({*reviewed, *scanned}),
            "posted twice": sum(max(map(len, (ours(p), p.reviews, p.threads))) > 1 for p in pulls),
            "model calls": len(model.requests),
            "token limit": limit,
            "tokens billed by the model": len(model.requests) * TOKENS,
            "most tokens spent and reserved": peak,
            "seconds": round(time.monotonic() - began),
        }


def idle(scale):
    with world(round(1_000 * scale)) as (fleet, repos, _):
        github, one_pass = fleet.github, 3 * len(repos)
        worker = fleet.spawn()
        fleet.wait(lambda: len(fleet.events("watching")) == len(repos), PATIENCE)
        first_pass, asked = github.counted, len(github.requests)
        fleet.wait(lambda: len(github.requests) >= asked + 3 * one_pass, PATIENCE)
        memory = Path(f"/proc/{worker.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        return {
            "repositories": len(repos),
            "rate limit used by the first pass": first_pass,
            "requests after it": len(github.requests) - asked,
            "repositories asked again": len({each.path.split("/")[3] for each in github.requests[asked:]}),
            "rate limit used by them": github.counted - first_pass,
            "peak resident MB": round(int(memory) * 1024 / 1e6),
        }


def scaling(scale):
    one, four = (throughput(workers, round(25 * scale) * workers) for workers in (1, 4))
    return {
        "reviews a minute, 1 worker": round(one, 1),
        "4 workers": round(four, 1),
        "ratio": round(four / one, 2),
    }


def throughput(workers, count):
    """From the first review's start to the last one's end, after a batch that warms the workers up."""
    with Postgres() as postgres, world(10, postgres.new_database()) as (fleet, repos, model):
        fleet.settings |= {"daemon.concurrency": 1, "daemon.takeover_seconds": 60}
        fleet.settings |= {"daemon.polling.fastest_seconds": 2, "daemon.polling.slowest_seconds": 2}
        model.delay = 2
        fleet.start(*(f"w{number}" for number in range(workers)))
        for batch in (2 * workers, count):
            before = len(fleet.audit)
            for number in range(batch):
                open_pull(repos[number % len(repos)])
            fleet.wait(lambda total=before + batch: len(fleet.audit) >= total, PATIENCE)
        runs = fleet.audit[before:]
        assert {run["status"] for run in runs} == {"complete"}
        assert len(model.requests) == 2 * workers + count
        times = [datetime.fromisoformat(run[edge]) for run in runs for edge in ("started", "ended")]
        return 60 * count / (max(times) - min(times)).total_seconds()


def main():
    benchmarks = {each.__name__: each for each in (chaos, idle, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"of {', '.join(benchmarks)}; all by default"
    )
    parser.add_argument("--scale", type=float, default=1, help="a fraction of the full size")
    arguments = parser.parse_args()
    for name in arguments.names or benchmarks:
        load = os.getloadavg()[0]
        figures = benchmarks[name](arguments.scale)
        machine = {
            "cores": os.cpu_count(),
            "load before, after": [round(load, 1), round(os.getloadavg()[0], 1)],
        }
        print(json.dumps({name: figures | machine}, indent=2), flush=True)


if __name__ == "__main__":
    main()
