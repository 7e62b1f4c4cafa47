import json
from dataclasses import dataclass

import pytest

from support.repo import Repo

START = """\
def mean(values):
    if not values:
        return 0
    return sum(values) / len(values)


def label(order):
    return order.name


def weight(order):
    return order.grams
"""


@dataclass
class Shop:
    """A history with a harmless commit, a regression, and the fix that blames it."""

    repo: Repo
    start: str
    harmless: str
    regression: str
    fix: str

    @property
    def buggy(self):
        sites = [{"path": "shop.py", "start": 2, "end": 2}]
        return {
            "id": "buggy",
            "base": self.harmless,
            "head": self.regression,
            "fix": self.fix,
            "sites": sites,
        }

    @property
    def clean(self):
        return {"id": "clean", "base": self.start, "head": self.harmless}

    def evaluate(self, *args, cases=None):
        file = self.repo.path.parent / "cases.jsonl"
        file.write_text("".join(json.dumps(case) + "\n" for case in cases or [self.buggy, self.clean]))
        return self.repo.run("eval", file, *args)


@pytest.fixture
def shop(repo):
    start = repo.commit({"shop.py": START})
    titled = START.replace("order.name", "order.name.title()")
    harmless = repo.commit({"shop.py": titled}, "Capitalise labels")
    broken = titled.replace("if not values:", "if values is None:")
    regression = repo.commit({"shop.py": broken}, "Accept a missing list")
    fixed = broken.replace("is None:", "is None or len(values) == 0:")
    fix = repo.commit(
        {"shop.py": fixed}, f"Fix the mean of an empty order\n\nRegression from {regression[:9]}."
    )
    return Shop(repo, start, harmless, regression, fix)
