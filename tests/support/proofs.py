"""A model that raises one finding and writes scripts for it, and the real sandbox to run them in."""

import sys
from pathlib import Path

import pytest

from support.model import finding
from support.programs import program

RIGHT = "def refund(total, requested=None):\n    return total if requested is None else requested\n"
WRONG = "def refund(total, requested=None):\n    return requested or total\n"
SHOWS_IT = "from shop import refund\nassert refund(50, 0) == 0, 'refunded in full'\n"


def zero_refund(file="shop.py", quote="return requested or total", **overrides):
    words = {"claim": "A refund of zero is a full refund", "breaks_when": "refund(50, 0) returns 50"}
    return finding(file, quote, **{"line": 2} | words | overrides)


def draft(script, fails_with="refunded in full", runtime="python", number=1):
    return {"finding": number, "runtime": runtime, "script": script, "fails_with": fails_with}


class Prover:
    def __init__(self, repo, model):
        self.repo = repo
        self.model = model

    def review(self, *drafts, about=None, flags=(), env=None):
        """Review with --prove. The first draft answers the call for scripts, and a second the repair."""
        self.model.finds(about or zero_refund())
        for each in drafts:
            self.model.replies_with({"proofs": [each]})
        return self.repo.run("review", "--prove", "--no-scan", "--json", *flags, env=env)

    def proof(self, *drafts, **options):
        (only,) = self.review(*drafts, **options).json["findings"]
        return only["proof"]


@pytest.fixture
def prover(repo, model, env):
    env["PATH"] += f":{program('bwrap').parent}"
    env["BREAKSWHEN_PROOFS_PYTHON"] = str(Path(sys.executable).resolve())  # Outside our own environment.
    return Prover(repo, model)


@pytest.fixture
def shop(repo):
    """A repository whose uncommitted work takes a refund of zero for a full one."""
    repo.commit({"shop.py": RIGHT})
    repo.edit("shop.py", WRONG)
    return repo
