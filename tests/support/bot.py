"""A pull request with one defect, and the reviewer that runs on it."""

import tempfile
from pathlib import Path

import pytest

from support.model import finding

BEFORE = "def refund(order, requested=None):\n    amount = order.total\n    return order.pay_back(amount)\n"
FAULTY = "    amount = requested or order.total"
MENDED = "    amount = order.total if requested is None else requested"
REFUND = BEFORE.replace("    amount = order.total", FAULTY)
ZERO = finding(
    "refund.py",
    FAULTY,
    line=2,
    severity="blocking",
    claim="A refund of zero is treated as a full refund",
    breaks_when="refund(order, requested=0) pays back order.total",
    fix=MENDED,
)
FEE = "def fee(total, items):\n    return total / len(items)\n"
EMPTY = finding("fee.py", "    return total / len(items)", line=2, claim="An empty order has no fee")


def summaries(pull):
    return [
        each for each in pull.comments if " summary " in each.body.partition("\n")[0] and each.author.is_bot
    ]


def summary(pull):
    """The visible text of the one summary."""
    (comment,) = summaries(pull)
    return comment.body.partition("\n")[2]


def state_of(pull):
    """What the marker in the one summary holds."""
    from breakswhen.pull_requests import marker

    (comment,) = summaries(pull)
    return marker.decode(comment.body.split()[3])


class Reviewer:
    def __init__(self, github, repo):
        self.github, self.repo = github, repo
        self.variables = {}

    def configure(self, **github):
        """Set keys of the host's `[github]` table."""
        self.variables |= {f"BREAKSWHEN_GITHUB_{key.upper()}": str(value) for key, value in github.items()}

    def act(self, event):
        """Run the Action on a fresh runner."""
        return self.repo.run("action", env=self.github.runner(event) | self.variables)

    def is_told(self, place, words, by="maintainer"):
        """Comment on a pull request or in a thread, and run the Action. Return the reply, if any."""
        comment = place.reply(by, words) if hasattr(place, "reply") else place.comment(by, words)
        run = self.act(comment.event())
        assert run.exit_code in (0, 1), run.stderr
        replies = [
            each.body for each in place.comments if f"{comment.id} -->" in each.body.partition("\n")[0]
        ]
        return "".join(replies).partition("\n")[2]

    def handle(self, pull, comment=None, *, give_up=None, fresh=False, forge=lambda it: it, **fields):
        """Call the handler as a host with a lasting disk does or, if `fresh`, one with an empty disk.

        `forge` may take powers away.
        """
        from breakswhen import api
        from breakswhen.bot.handler import handle
        from breakswhen.bot.values import Bot
        from breakswhen.forges.github.events import from_event
        from breakswhen.forges.values import Trigger
        from breakswhen.settings import Sources
        from support.github_fixture import connect

        environ, name = self.repo.env | self.variables, pull.repository.name
        cache = Path(tempfile.mkdtemp(dir=environ["HOME"]) if fresh else environ["XDG_CACHE_HOME"])
        sources = Sources.read(environ, {"cache_dir": cache, "cache": False}, self._host_file())
        event = comment and comment.event()
        trigger = from_event(event.name, event.payload) if event else Trigger("automatic", name, pull.number)
        with connect(self.github, environ, cache / "mirrors") as connection:
            bot = Bot(forge(connection.forge(name)), api.Reviewer(cache, sources, environ=environ), **fields)
            return handle(trigger, bot, give_up=give_up)

    def _host_file(self):
        file = Path(self.repo.env["XDG_CONFIG_HOME"], "breakswhen", "config.toml")
        if not file.exists():
            self.repo.configure_host("")
        return file


@pytest.fixture
def reviewer(github, repo, model):
    return Reviewer(github, repo)


@pytest.fixture
def refund_pull(github):
    """A pull request that brings in `ZERO`."""
    return github.repository("acme/shop", {"refund.py": BEFORE}).open_pull({"refund.py": REFUND})
