"""A small change with one bug, and a model's finding about it."""

import pytest

from support.model import finding

BEFORE = "def total(prices):\n    if not prices:\n        return 0\n    return sum(prices) / len(prices)\n"
AFTER = "def total(prices):\n    return sum(prices) // len(prices)\n"
QUOTE = "    return sum(prices) // len(prices)"


def the_bug(**overrides):
    return finding("orders.py", QUOTE, line=2) | overrides


def aws_key():
    return "AKIA" + "Q7R2T9W4" + "ZX5CV8BN"


@pytest.fixture
def buggy(repo):
    """A repository whose uncommitted work divides by zero, on line 2 of orders.py."""
    repo.commit({"orders.py": BEFORE})
    repo.edit("orders.py", AFTER)
    return repo
