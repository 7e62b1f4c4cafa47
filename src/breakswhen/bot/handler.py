"""The one handler behind `--post`, the Action and the daemon."""

from breakswhen.bot.trigger import Trigger
from breakswhen.bot.values import Bot, Outcome


def why_skipped(trigger: Trigger, bot: Bot) -> str | None:
    """Why `handle` would do no work, by a few reads of the API: no fetch, no write and no spend."""
    raise NotImplementedError


def handle(trigger: Trigger, bot: Bot) -> Outcome:
    """Act on `trigger`. After a `ForgeError`, calling again finishes the job without paying again."""
    raise NotImplementedError


def give_up(trigger: Trigger, bot: Bot, reason: str) -> Outcome:
    """Say on the pull request that `trigger` will not be served, and fail the check. It fetches nothing."""
    raise NotImplementedError
