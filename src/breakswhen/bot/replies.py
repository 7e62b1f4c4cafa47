"""Answering the author of a command."""

from dataclasses import dataclass
from functools import partial

from breakswhen.bot.admission import Order
from breakswhen.bot.outbox import Outbox
from breakswhen.bot.values import Post
from breakswhen.errors import Error
from breakswhen.forges.base import Forge
from breakswhen.forges.values import Reaction
from breakswhen.phrases import shorten
from breakswhen.pull_requests.discussion import Discussion
from breakswhen.pull_requests.tags import Tags
from breakswhen.report import markdown, sanitize


@dataclass(frozen=True)
class Replies:
    """Reacts to `order`, and replies to it once."""

    order: Order
    forge: Forge
    number: int
    discussion: Discussion
    tags: Tags
    outbox: Outbox

    def posted(self) -> str | None:
        """The reply that an earlier run has posted."""
        posts = (*(self.order.thread.comments if self.order.thread else ()), *self.discussion.comments())
        replies = (each.body for each in posts if self.tags.read("reply", each) == self.order.job)
        return next((body.partition("\n")[2] for body in replies), None)

    def reply(self, text: str) -> None:
        """Answer in the command's thread or, failing that, at the top level."""
        if self.posted() is not None:
            return
        tag = self.tags.write("reply", self.order.job)
        if self.order.thread and self.forge.threads:
            with self.outbox.optional("reply in the thread"):
                reply = partial(self.forge.threads.reply, self.number, self.order.thread)
                self.outbox.send("reply", reply, text, tag=tag)
                return
        self.outbox.send("reply", partial(self.forge.commenter.comment, self.number), text, tag=tag)

    def react(self, reaction: Reaction) -> None:
        if self.forge.reactions:
            with self.outbox.optional("react"):
                react = partial(self.forge.reactions.react, self.number, self.order.comment, reaction)
                self.outbox.do(react, Post(f"react: {reaction}"))

    def apology(self, error: Error, remedy: str | None = None) -> str:
        texts = (str(error), remedy or error.remedy or "")
        cause, help_ = (sanitize.inline(shorten(self.outbox.mask(text), 1_000)) for text in texts)
        return markdown.join(f"**Not done:** {cause}", help_ and f"**Help:** {help_}")
