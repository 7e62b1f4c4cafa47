"""Carrying out a command: each once, and none paid for twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from breakswhen.bot.memory import Delivery, Memory
from breakswhen.bot.outbox import Outbox
from breakswhen.bot.publisher import Publisher
from breakswhen.bot.replies import Replies
from breakswhen.bot.reviewing import PostedReview
from breakswhen.bot.values import Handled
from breakswhen.bot.verbs import Effect, Verbs
from breakswhen.engines import ModelError
from breakswhen.errors import Error, Refusal, UsageError
from breakswhen.findings import Finding, Mute
from breakswhen.forges.base import Tracker
from breakswhen.forges.errors import ForgeError, HeadMoved
from breakswhen.forges.values import Reaction
from breakswhen.pull_requests import learning
from breakswhen.pull_requests.tags import Tags


@dataclass(frozen=True)
class CommandHandler:
    """Carries out one comment's command: reacts, saves its effect, replies and updates the summary."""

    replies: Replies
    memory: Memory
    publisher: Publisher

    def is_over(self) -> bool:
        """Whether an earlier run has acted on it. A review gets a reply only if it came to nothing."""
        order = self.replies.order
        is_done = order.job in self.memory.state.handled or (
            order.command.is_review and self.replies.posted()
        )
        return bool(is_done) and not self.memory.undelivered(order.job)

    def review(self, review: PostedReview) -> Handled:
        self.replies.react("eyes")
        handled = review.run(afresh=self.replies.order.command.verb == "full review")
        if handled.stale:
            self.replies.reply(
                "The head or the target moved during the review, so it was not posted. Ask again."
            )
        if not (handled.deferral or handled.needs_retry):
            failed = handled.stale or (handled.review is not None and handled.review.status == "failed")
            self.replies.react("confused" if failed else "+1")
        return handled

    def obey(self, verbs: Verbs) -> Handled:
        """Carry out a command other than a review. If it fails, its author is told."""
        verb, budget = self.replies.order.command.verb, verbs.work.budget
        self.replies.react("eyes")
        handled = Handled(f"{verb}: done")
        if not self.memory.undelivered(self.replies.order.job):
            if verbs.needs_model and (deferral := budget.deferral(verbs.work.settings)):
                return Handled.deferred(deferral)
            try:
                self._save(verbs.decide(), "+1")
            except (HeadMoved, ModelError, Refusal, UsageError) as error:
                remedy = budget.cap_note if isinstance(error, Refusal) else None
                self._save(Effect(self.replies.apology(error, remedy)), "confused")
                # A slip in a comment is no failure of the run.
                code = 0 if isinstance(error, UsageError) else error.exit_code
                handled = Handled(f"{verb}: not done: {error}", error=error, exit_code=code)
        self._deliver()
        return handled

    def give_up(self, reason: str) -> None:
        if not self.memory.undelivered(self.replies.order.job):
            self._save(Effect(self.replies.apology(Error(reason))), "confused")
        self._deliver()

    def _save(self, effect: Effect, reaction: Reaction) -> None:
        job = self.replies.order.job
        delivery = Delivery(effect.reply, effect.close, reaction)
        self.memory.commit(lambda state: effect.change(state).having_handled(job), {job: delivery})

    def _deliver(self) -> None:
        """Post what was saved for the command: its reply, closed threads, the summary and the gate."""
        # The reply goes before the summary, whose marker tells every runner that the command has had one.
        order = self.replies.order
        delivery = self.memory.undelivered(order.job) or Delivery()
        self.replies.reply(delivery.reply)
        self.publisher.threads.close(delivery.close, "Closed")
        if self.memory.summary or order.command.verb != "help":
            self.publisher.summary.publish()
        self.publisher.publish_gate()
        self.replies.react(delivery.reaction)
        self.publisher.finish(order.job)


def learn(
    tracker: Tracker | None, tags: Tags, outbox: Outbox, number: int, muted: Sequence[tuple[Finding, Mute]]
) -> str:
    """Add mutes of pull request `number` to the tracking issue, and return a sentence on how that went."""
    lines = [
        learning.line(mute, number, with_claim=finding.is_leak or bool(mute.reason))
        for finding, mute in muted
        if learning.can_name(finding)
    ]
    if not tracker or not lines:
        return ""
    try:
        issue = next(iter(learning.issues(tracker, tags)), None)
        if text := learning.extended(issue.body if issue else "", lines, outbox.max_body):
            write = partial(tracker.edit, issue) if issue else partial(tracker.create, learning.TITLE)
            outbox.send("tracking issue", write, text, tag=tags.write("mutes", 1))
    except (ForgeError, Refusal):
        return "Later pull requests will not know, because the tracking issue could not be written."
    return "That holds for later pull requests too."
