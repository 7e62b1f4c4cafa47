"""Whether a trigger counts. All that is decided here, before any fetch, write or spend."""

from dataclasses import dataclass

from breakswhen.bot import commands, skips
from breakswhen.bot.commands import Command
from breakswhen.bot.skips import Skip
from breakswhen.bot.values import Bot
from breakswhen.bot.visit import Visit
from breakswhen.findings import Finding
from breakswhen.forges.values import Account, Comment, PullRequest, Thread, Trigger


@dataclass(frozen=True)
class Order:
    """A command from someone who may give it."""

    command: Command
    comment: Comment
    thread: Thread | None = None
    finding: Finding | None = None
    """The open finding that `thread` is about."""

    @property
    def job(self) -> str:
        """Top-level and inline comments are numbered apart."""
        return f"{'r' if self.thread else 'c'}{self.comment.id}"

    def answer(self, visit: Visit) -> str | None:
        """The reply that an earlier run has posted."""
        posts = (*(self.thread.comments if self.thread else ()), *visit.comments)
        replies = (each.body for each in posts if visit.tags.read("reply", each) == self.job)
        return next((body.partition("\n")[2] for body in replies), None)


@dataclass(frozen=True)
class Admitted:
    """A pull request to work on, unless there is a `skip`, which only its check hears of."""

    visit: Visit
    order: Order | None = None
    skip: Skip | None = None


def admit(trigger: Trigger, bot: Bot) -> Admitted | Skip:
    """A bare `Skip` leaves no trace on the pull request."""
    if skip := skips.by_owner(trigger, bot.sources.settings().github):
        return skip
    if not (pull := _pull_request(trigger, bot)):
        return Skip(f"no open pull request has the head {trigger.commit}")
    visit = Visit(bot, pull)
    if trigger.kind in ("requested", "merge_group"):
        return Admitted(visit)
    if not pull.open:
        return Skip("the pull request is closed")
    if trigger.kind == "comment":
        order = _order(trigger, visit)
        if isinstance(order, Skip):
            return order
        return Admitted(visit, order, _repeated(order, visit))
    if trigger.commit not in (None, pull.head_commit):
        return Skip("a newer push has taken the place of this one")
    return Admitted(visit, skip=skips.by_rule(visit))


def _pull_request(trigger: Trigger, bot: Bot) -> PullRequest | None:
    reader = bot.forge.reader
    if trigger.number is not None:
        return reader.pull_request(trigger.number)
    # They share one check, which a draft's skip would pass.
    sharing = (pull for pull in reader.open_pull_requests() if pull.head_commit == trigger.commit)
    return min(sharing, key=lambda pull: pull.draft, default=None)


def _repeated(order: Order, visit: Visit) -> Skip | None:
    """A review that was asked for gets a reply only if it came to nothing."""
    is_done = order.job in visit.state.handled or (order.command.is_review and order.answer(visit))
    if is_done and not visit.memory.undelivered(order.job):
        return Skip("the comment has been acted on")
    return None


def _order(trigger: Trigger, visit: Visit) -> Order | Skip:
    comment, thread = _find(trigger, visit)
    if not comment:
        return Skip("the comment is gone")
    if comment.author.is_bot or _is_our_own(comment, visit):
        return Skip("the comment is a bot's")
    if comment.editor:
        return Skip("the comment was edited")
    # Mail programs quote the message that is answered in many ways, most of which Markdown cannot see.
    own_words = comment.body.strip().partition("\n")[0] if comment.by_email else comment.body
    command = commands.parse(own_words, visit.host_settings.github.handle, inline=trigger.inline)
    if not command:
        return Skip("the comment holds no command")
    if not _may_command(comment.author, visit):
        return Skip(f"{comment.author.login} may not give commands")
    finding_id = thread and visit.tags.read("finding", thread.comments[0])
    finding = next((each for each in visit.state.findings if each.id == finding_id), None)
    if not command.addressed and not finding:
        return Skip("the reply is not about an open finding")
    return Order(command, comment, thread, finding)


def _find(trigger: Trigger, visit: Visit) -> tuple[Comment | None, Thread | None]:
    if not trigger.inline:
        return next((each for each in visit.comments if each.id == trigger.comment), None), None
    replies = ((comment, thread) for thread in visit.threads for comment in thread.comments)
    return next((pair for pair in replies if pair[0].id == trigger.comment), (None, None))


def _is_our_own(comment: Comment, visit: Visit) -> bool:
    """With a personal token we post as a person, who may give commands too."""
    return visit.tags.is_us(comment.author.login) and comment.body.startswith("<!-- breakswhen")


def _may_command(author: Account, visit: Visit) -> bool:
    if author.id in visit.host_settings.github.allowed_ids:
        return True
    return not visit.bot.allowed_ids_only and visit.forge.reader.can_write(author)
