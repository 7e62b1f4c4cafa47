"""One run of the handler on one pull request."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property

from breakswhen.bot import description
from breakswhen.bot.memory import Memory
from breakswhen.bot.outbox import Outbox
from breakswhen.bot.state import State
from breakswhen.bot.tags import Tags
from breakswhen.bot.values import Bot
from breakswhen.budget import Budget, Usage
from breakswhen.change import Change
from breakswhen.engines import Gateway
from breakswhen.findings import Review, Severity
from breakswhen.forges.base import Forge
from breakswhen.forges.values import Comment, PullRequest, Thread
from breakswhen.settings import REPOSITORY_FILE, Settings
from breakswhen.store.cache import Cache, digest


class Visit:
    """What each step needs. Nothing is read, fetched or reserved until a step asks for it."""

    def __init__(self, bot: Bot, pull: PullRequest) -> None:
        self.bot = bot
        self.pull = pull
        self.host_settings = bot.sources.settings()
        self.outbox = Outbox(bot.masker, dry_run=bot.dry_run)
        self.cap_note: str | None = None
        """Set if the pull request's own cap left this run less than a run may have."""
        self._budget = Budget(0, 0)

    @property
    def forge(self) -> Forge:
        return self.bot.forge

    @property
    def state(self) -> State:
        return self.memory.state

    @property
    def review(self) -> Review | None:
        """The one on show, unless it is of another head or target, or passed a milder gate than ours."""
        review, gate = self.state.review_of(self.pull.head_commit), self.settings.fail_on
        if not review or self.state.target != self.pull.base_branch:
            return None
        is_milder = gate and not (review.gate and gate.reaches(review.gate))
        return None if is_milder and review.status == "complete" and not review.tripped else review

    @cached_property
    def settings(self) -> Settings:
        """With the file of the target branch, which the pull request cannot change, and with `configure`."""
        sources = self.bot.sources
        flags = {**sources.flags, **self.state.choices} | (
            {"model": "none"} if self.bot.scanners_only else {}
        )
        file = self.forge.reader.read_file(REPOSITORY_FILE, self.pull.base_branch)
        settings = replace(sources, flags=flags).settings(file)
        needs_a_gate = (settings.github.check or settings.github.request_changes) and not settings.fail_on
        return settings.model_copy(update={"fail_on": Severity.BLOCKING}) if needs_a_gate else settings

    @cached_property
    def tags(self) -> Tags:
        github = self.host_settings.github
        return Tags(github.bot_login or self.forge.reader.login(), github.instance)

    @cached_property
    def comments(self) -> Sequence[Comment]:
        return list(self._latest_comments())

    @cached_property
    def threads(self) -> Sequence[Thread]:
        return self.forge.line_comments.threads(self.pull.number)

    @cached_property
    def finding_threads(self) -> Mapping[str, Thread]:
        """The threads that we started, by the id of their finding."""
        tagged = (
            (self.tags.read("finding", each.comments[0]), each) for each in self.threads if each.comments
        )
        return {finding: thread for finding, thread in tagged if finding}

    @cached_property
    def memory(self) -> Memory:
        store = self.bot.records or Cache(self.host_settings.cache_dir / "pull-requests")
        key = digest(self.pull.url, self.tags)
        return Memory(self.tags, self._latest_comments(), store, key, saves=not self.bot.dry_run)

    @property
    def usage(self) -> Usage:
        return self._budget.spent

    @property
    def as_written(self) -> PullRequest:
        """The pull request without our own block in its description."""
        return replace(self.pull, body=description.without_block(self.pull.body, self.tags))

    def open_change(self) -> AbstractContextManager[Change]:
        return self.forge.reader.open_change(self.as_written)

    def open_gateway(self, settings: Settings) -> Gateway:
        """This run's one gateway, with no more than what is left of the pull request's caps."""
        gateway = self.bot.gateway(settings)
        self._budget, github, spent = gateway.budget, settings.github, self.state.history.spent
        cost = max(0, github.max_pull_request_cost - (spent.cost_usd or 0))
        tokens = max(0, github.max_pull_request_tokens - spent.tokens)
        if cost < self._budget.max_cost:
            self._budget.max_cost = cost
            self.cap_note = f"this pull request had ${cost:.2f} left of github.max_pull_request_cost"
        if tokens < self._budget.max_tokens:
            self._budget.max_tokens = tokens
            self.cap_note = f"this pull request had {tokens:,} tokens left of github.max_pull_request_tokens"
        return gateway

    def catch_up(self) -> bool:
        return self.memory.catch_up(self._latest_comments())

    def _latest_comments(self) -> Iterator[Comment]:
        return self.forge.reader.comments(self.pull.number)
