"""Make docs/review.svg: a real run of the command line on a made-up repository, with a scripted model.

Run it as `python scripts/screenshot.py`, in an environment that has the `dev` extra.
"""

import io
import os
import pty
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from support.model import ModelServer, finding  # noqa: E402
from support.repo import Repo  # noqa: E402

WIDTH = 100
BEFORE = """\
def refund(order):
    amount = order.total
    order.gateway.pay_back(amount)
    order.refunded = amount
"""
AFTER = """\
def refund(order, requested=None):
    amount = requested or order.total
    if amount > order.total:
        raise ValueError("more than was paid")
    order.gateway.pay_back(amount)
    order.refunded += amount
"""
FINDINGS = (
    finding(
        "billing/refund.py",
        "    amount = requested or order.total",
        line=2,
        severity="blocking",
        confidence=0.95,
        claim="A refund of zero is treated as a full refund",
        breaks_when="refund(order, requested=0) pays back the whole total",
        fix="    amount = order.total if requested is None else requested",
    ),
    finding(
        "billing/refund.py",
        "    if amount > order.total:",
        line=3,
        confidence=0.85,
        claim="Partial refunds can add up to more than was paid",
        breaks_when="refund(order, 60) is called twice on an order of 100",
        fix="    if amount > order.total - order.refunded:",
    ),
)
HOST = """\
model = "scripted"

[models.scripted]
model = "openai-compatible:scripted"
base_url = "{url}"
price = {{ input = 4, output = 20 }}
"""


def review_at_a_terminal(home: Path) -> str:
    identity = {
        f"GIT_{who}_{what}": "example" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    env = {"PATH": os.defpath, "HOME": str(home), "XDG_CONFIG_HOME": str(home), "COLUMNS": str(WIDTH)}
    repo = Repo.create(home / "shop", env | identity)
    repo.commit({"billing/refund.py": BEFORE})
    repo.edit("billing/refund.py", AFTER)
    with ModelServer() as model:
        model.finds(*FINDINGS, summary="Lets a caller refund part of an order.", risk="high", effort=2)
        repo.configure_host(HOST.format(url=model.url))
        screen, terminal = pty.openpty()
        process = repo.spawn("--no-scan", stdout=terminal)
        os.close(terminal)
        output = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(screen, 4_096):
                output += chunk
        if process.wait():
            sys.exit(process.stderr.read())
    return output.decode().replace("\r\n", "\n").rstrip()


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        output = review_at_a_terminal(Path(home))
    console = Console(record=True, width=WIDTH, file=io.StringIO())
    console.print(Text.from_ansi(f"$ breakswhen --no-scan\n{output}"))
    picture = console.export_svg(title="breakswhen", theme=MONOKAI, unique_id="review")
    # The picture should load nothing, so it does without the web fonts.
    picture = re.sub(r"(?s)\s*@font-face \{.*?\}", "", picture).replace("Fira Code", "Menlo, Consolas")
    (ROOT / "docs/review.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main()
