"""Write docs/example-review.md from what the Action posts to the stand-in for GitHub that the tests use."""

import json
import os
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.bot import BEFORE, EMPTY, FEE, REFUND, ZERO, summary  # noqa: E402
from support.github import GitHub  # noqa: E402
from support.model import ModelServer  # noqa: E402
from support.model_apis import Said  # noqa: E402
from support.repo import Repo  # noqa: E402

PAGE = """\
<!-- Written by scripts/example_review.py. -->

# An example of a posted review

This is what the Action posted on a small pull request, less the hidden markers. GitHub was the tests'
stand-in and the model's reply was scripted, so it shows the layout, and says nothing of any model's skill.

# The summary comment

{summary}

# The comment on `{thread.path}`, line {thread.line}

{comment}
"""
REPLY = {
    "summary": "Lets a caller ask for part of a refund, and spreads the fee over an order's items.",
    "risk": "high",
    "effort": 2,
    "walkthrough": [
        {"file": "refund.py", "change": "Pays back the requested amount"},
        {"file": "fee.py", "change": "Works out the fee for one item"},
    ],
    "findings": [
        ZERO,
        EMPTY | {"claim": "An order with no items crashes", "breaks_when": "fee(0, []) divides by zero"},
    ],
}


def page(folder: Path) -> str:
    with GitHub(folder / "github", validate=False) as github, ModelServer() as model:
        github.now = lambda: 1_800_000_000  # The same commits on every run.
        shop = github.repository("acme/shop", {"refund.py": BEFORE})
        pull = shop.open_pull({"refund.py": REFUND, "fee.py": FEE, "uv.lock": "version = 1\n"})
        model.replies_with(Said(json.dumps(REPLY), input_tokens=2_000, output_tokens=300))
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "BREAKSWHEN_MODEL": "openai-compatible:scripted",
            "BREAKSWHEN_BASE_URL": model.url,
            "BREAKSWHEN_SCAN": "false",
        }
        run = Repo(folder, env).run("action", env=github.runner(pull.event()))
        assert run.exit_code == 0, run.stderr
    thread = pull.threads[0]
    return PAGE.format(summary=summary(pull), thread=thread, comment=thread.body.partition("\n")[2])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (ROOT / "docs/example-review.md").write_text(page(Path(scratch)), encoding="utf-8")
