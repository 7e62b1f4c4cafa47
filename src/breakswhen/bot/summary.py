"""The one summary comment."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from breakswhen.bot.commands import say
from breakswhen.bot.memory import Memory
from breakswhen.bot.outbox import Outbox
from breakswhen.bot.values import Post
from breakswhen.budget import Usage
from breakswhen.errors import UsageError
from breakswhen.findings import Mute
from breakswhen.forges.base import Commenter
from breakswhen.forges.errors import NotFound
from breakswhen.phrases import bounded, dollars, shorten
from breakswhen.pull_requests import marker, stored
from breakswhen.pull_requests.state import State
from breakswhen.pull_requests.tags import Tags
from breakswhen.report import markdown, sanitize, wording

_MOST_MUTES_NAMED = 10


@dataclass(frozen=True)
class SummaryStyle:
    """The settings that the summary's text depends on."""

    handle: str
    show_cost: bool
    report_url: str | None


@dataclass(frozen=True)
class SummaryComment:
    """Keeps the summary of pull request `number`, and the marker in it, up to date with `memory`."""

    commenter: Commenter
    number: int
    tags: Tags
    style: SummaryStyle
    memory: Memory
    outbox: Outbox

    def publish(self) -> None:
        self.memory.catch_up()
        if not self._edit():
            self._create()

    def _edit(self) -> bool:
        """Bring the existing summary up to date. False if there is none."""
        if not (existing := self.memory.summary):
            return False
        if existing.body.rstrip() != (body := self._body()):
            try:
                edit = partial(self.commenter.edit, self.number, existing, body)
                self.outbox.do(edit, Post("summary, edited", body))
            except NotFound:
                return False
            self.memory.posted(replace(existing, body=body, editor=None))
        return True

    def _create(self) -> None:
        body = self._body()
        created = self.outbox.do(partial(self.commenter.comment, self.number, body), Post("summary", body))
        if not created:
            return
        self.memory.posted(created)
        if not self.tags.is_us(author := created.author.login):
            raise UsageError(
                f"the token posts as {author}, not as {self.tags.login}, so no later run finds the summary",
                remedy="correct `bot_login` (the Action's `bot-login`), or leave it unset",
            )
        # A run beside this one may have made one in the same moment. The older stays.
        self.memory.catch_up(relist=True)
        if self.memory.summary and self.memory.summary.id != created.id and self._edit():
            with self.outbox.optional("delete a second summary"):
                delete = partial(self.commenter.delete, self.number, created)
                self.outbox.do(delete, Post("second summary, deleted"))

    def _body(self) -> str:
        state = self.memory.state
        self.outbox.refuse_own_keys(stored.to_json(state).decode())  # Once compressed, a key cannot be seen.
        tag = self.tags.write("summary", marker.encode(state))
        return tag + self.outbox.safe(render(state, self.style, self.outbox.max_body - len(tag)))


def render(state: State, style: SummaryStyle, limit: int) -> str:
    below = markdown.join(*_decisions(state, style.handle), _footer(state, style))
    if not state.review:
        return markdown.join("## breakswhen: Not reviewed yet", below)
    link, room = style.report_url or "", limit - len(below)
    return markdown.join(
        markdown.render(state.review, cost=style.show_cost, limit=room, full_report=link), below
    )


def _decisions(state: State, handle: str) -> Iterator[str]:
    """What people have told the reviewer."""
    if state.warning:
        yield f"**History lost:** {sanitize.inline(state.warning)}."
    if override := state.override:
        yield f"**Break glass:** {sanitize.code(override.by)} passed the gate for {override.commit}."
    if state.paused:
        yield f"**Paused:** pushes are not reviewed until someone comments {say(handle, 'resume')}."
    if state.choices:
        yield f"**Configured:** {sanitize.code(' '.join(map('='.join, state.choices.items())))}"
    mutes = [_mute(each) for each in reversed(state.history.mutes)]
    yield markdown.folded(
        f"{len(mutes):,} muted", "\n".join(f"- {m}" for m in bounded(mutes, _MOST_MUTES_NAMED))
    )


def _mute(mute: Mute) -> str:
    file, quote, by = (sanitize.code(shorten(text.strip(), 120)) for text in (mute.file, mute.quote, mute.by))
    when, why = mute.at and f" on {mute.at[:10]}", mute.reason and f": {sanitize.inline(mute.reason)}"
    return f"{file}: {quote}, by {by}{when}{why}"


def _footer(state: State, style: SummaryStyle) -> str:
    parts = ["Written by AI, which can be wrong"]
    if state.review:
        parts.append(f"commit {state.commit[:12]}")
    calls_on_show = state.review.usage.calls if state.review else 0
    if style.show_cost and state.history.spent.calls > calls_on_show:
        parts.append(f"in all, {wording.spending(state.history.spent)}")
    if style.show_cost and state.reserved:
        held = sum(state.reserved.values(), Usage())
        amount = dollars(held.cost_usd) if held.cost_usd else f"{held.tokens:,} tokens"
        parts.append(f"{sanitize.inline(amount)} set aside for runs that have not finished")
    parts.append(f"{say(style.handle, 'help')} lists the commands")
    return f"<sub>{' · '.join(parts)}</sub>"
