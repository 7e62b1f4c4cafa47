"""Which pull request a trigger is about, and whether a comment is a command. Nothing here writes."""

from dataclasses import dataclass

from breakswhen.bot import commands
from breakswhen.bot.commands import BotCommand
from breakswhen.bot.skips import Skip
from breakswhen.findings import Finding
from breakswhen.forges.base import Reader
from breakswhen.forges.values import Comment, PullRequest, Thread, Trigger
from breakswhen.pull_requests.background import Trust
from breakswhen.pull_requests.discussion import Discussion
from breakswhen.pull_requests.state import State
from breakswhen.pull_requests.tags import Tags


@dataclass(frozen=True)
class Order:
    """A command from someone who may give it."""

    command: BotCommand
    comment: Comment
    thread: Thread | None = None
    finding_id: str | None = None
    """Of the finding that `thread` is about."""

    @property
    def job(self) -> str:
        """The command's id among a pull request's jobs, such as `c12`, or `r12` in a thread."""
        # Top-level and inline comments are numbered apart.
        return f"{'r' if self.thread else 'c'}{self.comment.id}"

    def finding(self, state: State) -> Finding | None:
        return next((each for each in state.findings if each.id == self.finding_id), None)


def find_pull_request(trigger: Trigger, reader: Reader) -> PullRequest | Skip:
    if trigger.number is not None:
        pull = reader.pull_request(trigger.number)
    elif sharing := [each for each in reader.open_pull_requests() if each.head_commit == trigger.commit]:
        pull = min(sharing, key=lambda each: each.draft)  # They share one check, which a draft would pass.
    else:
        return Skip(f"no open pull request has the head {trigger.commit}")
    if trigger.kind in ("automatic", "retarget", "comment") and not pull.open:
        return Skip("the pull request is closed")
    if trigger.kind == "automatic" and trigger.commit not in (None, pull.head_commit):
        return Skip("a newer push has taken the place of this one")
    return pull


def find_order(
    trigger: Trigger, discussion: Discussion, tags: Tags, handle: str, trust: Trust
) -> Order | Skip:
    comment, thread = _find_comment(trigger, discussion)
    if not comment:
        return Skip("the comment is gone")
    # With a personal token we post as a person, who may give commands too.
    if comment.author.is_bot or (
        tags.is_us(comment.author.login) and comment.body.startswith("<!-- breakswhen")
    ):
        return Skip("the comment is a bot's")
    if comment.editor:
        return Skip("the comment was edited")
    # Mail programs quote the message that is answered in many ways, most of which Markdown cannot see.
    own_words = comment.body.strip().partition("\n")[0] if comment.by_email else comment.body
    if not (command := commands.parse(own_words, handle, inline=thread is not None)):
        return Skip("the comment holds no command")
    if not trust(comment.author):
        return Skip(f"{comment.author.login} may not give commands")
    return Order(command, comment, thread, tags.read("finding", thread.comments[0]) if thread else None)


def _find_comment(trigger: Trigger, discussion: Discussion) -> tuple[Comment | None, Thread | None]:
    if not trigger.inline:
        found = next((each for each in discussion.comments() if each.id == trigger.comment), None)
        if found or trigger.inline is False:
            return found, None
    replies = ((comment, thread) for thread in discussion.threads for comment in thread.comments)
    return next((pair for pair in replies if pair[0].id == trigger.comment), (None, None))
