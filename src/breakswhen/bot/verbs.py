"""What each command other than a review decides. Nothing here posts its reply."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import cast

from breakswhen.actions import assists
from breakswhen.bot import commands
from breakswhen.bot.admission import Order
from breakswhen.bot.commands import Verb
from breakswhen.bot.memory import StateChange
from breakswhen.bot.models import ModelWork
from breakswhen.errors import UsageError
from breakswhen.findings import Finding, Mute
from breakswhen.phrases import shorten
from breakswhen.pull_requests.state import GateOverride, State
from breakswhen.report import markdown, sanitize, wording
from breakswhen.review import prompts

_ASSISTS = ("ask", "describe", "docstrings", "tests")
_BY_AI = "<sub>Written by AI, which can be wrong.</sub>"
_WITHDREW = "Withdrew"
_EARLIER_COMMENTS = 6
_LONGEST_REASON = 300
_HELP = {
    "review": "Review now. It works on a draft, on a fork and while paused.",
    "full review": "Review everything afresh.",
    "ignore 2 REASON": "Mute finding 2 on this pull request. In its thread, leave out the number.",
    "resolve 2 REASON": "Mute it, and close its thread.",
    "pause": "Stop reviewing pushes.",
    "resume": "Review pushes again.",
    "configure KEY=VALUE": "Set `min_severity`, `max_findings` or `verify` here.",
    "configure reset": "Undo that.",
    "describe": "Write a description.",
    "docstrings": "Write the missing docstrings.",
    "tests": "Write tests.",
    "break glass SHA": "Pass the gate for exactly that commit, on the record.",
    "QUESTION": "Answer it from the change.",
}


@dataclass(frozen=True)
class Effect:
    """The reply to a command, and what it does to the state."""

    reply: str
    change: StateChange = lambda state: state
    close: tuple[str, ...] = ()
    """The ids of findings whose threads are to be closed."""


@dataclass(frozen=True)
class Verbs:
    """Works out the effect of `order` on `state`."""

    order: Order
    state: State
    handle: str
    work: ModelWork
    posted_reply: Callable[[], str | None]
    """What an earlier run answered before it was cut short."""
    learn: Callable[[Sequence[tuple[Finding, Mute]]], str]
    """Keeps mutes for later pull requests, and returns a sentence on how that went."""

    @property
    def needs_model(self) -> bool:
        verb = self.order.command.verb
        looks_again = self.work.settings.pull_requests.on_disagreement == "look-again"
        argues = verb == "dispute" and looks_again and self.order.finding_id not in self.state.argued
        return (verb in _ASSISTS or argues) and self.posted_reply() is None

    def decide(self) -> Effect:
        verbs: Mapping[Verb, Callable[[], Effect]] = {
            "help": self._help,
            "pause": self._pause,
            "resume": self._resume,
            "configure": self._configure,
            "break glass": self._break_glass,
            "ignore": self._ignore,
            "resolve": self._resolve,
            "dispute": self._dispute,
        }
        return verbs.get(self.order.command.verb, self._assist)()

    def _say(self, words: str) -> str:
        return commands.say(self.handle, words)

    def _help(self) -> Effect:
        rows = (f"| {self._say(words)} | {effect} |" for words, effect in _HELP.items())
        replies = 'In a finding\'s thread, "won\'t fix" mutes and closes it, and "I disagree" disputes it.'
        return Effect(markdown.join("\n".join(["| Comment | Effect |", "| --- | --- |", *rows]), replies))

    def _pause(self) -> Effect:
        reply = f"Paused. {self._say('review')} still works, and {self._say('resume')} ends the pause."
        return Effect(reply, lambda state: replace(state, paused=True))

    def _resume(self) -> Effect:
        reply = f"Resumed from the next push. {self._say('review')} reviews what is there now."
        return Effect(reply, lambda state: replace(state, paused=False))

    def _configure(self) -> Effect:
        if self.order.command.argument == "reset":
            reply = "The usual settings apply from the next review."
            return Effect(reply, lambda state: replace(state, choices={}))
        chosen = commands.choices(self.order.command.argument)
        reply = f"That applies from the next review, which {self._say('review')} starts now."
        return Effect(reply, lambda state: replace(state, choices={**state.choices, **chosen}, listed=()))

    def _break_glass(self) -> Effect:
        """Pass the gate for the head commit, if the command gives its whole id."""
        # An author can make a commit that shares a short id.
        head, by = self.work.pull.head_commit, self.order.comment.author.login
        if self.order.command.argument != head:
            remedy = f"to pass the head as it is now, comment {self._say(f'break glass {head}')}"
            raise UsageError("that is not the whole id of the head commit", remedy=remedy)
        reply = f"{sanitize.code(by)} broke the glass: the gate passes for {head}, and for no other commit."
        return Effect(reply, lambda state: replace(state, override=GateOverride(head, by)))

    def _ignore(self) -> Effect:
        return self._muting(self._named(), "Muted")

    def _resolve(self) -> Effect:
        return replace(self._ignore(), close=tuple(each.id for each in self._named()))

    def _dispute(self) -> Effect:
        """Answer a disagreement: defend the finding once if it still holds, and otherwise withdraw it."""
        (finding,) = self._named()
        stands, reason = False, ""
        if self.needs_model:
            verdict = self.work.look_again(finding, self.order.comment.body)
            stands, reason = not verdict.refuted, sanitize.inline(shorten(verdict.reason, 4_000))
        elif (posted := self.posted_reply()) is not None:
            stands = not posted.startswith(_WITHDREW)
        if stands:
            last_word = (
                f"If you still disagree, say so or comment {self._say('resolve')}, and it is withdrawn."
            )
            reply = markdown.join(f"I looked again, and the finding stands. {reason}", last_word, _BY_AI)
            return Effect(reply, lambda state: replace(state, argued=(*state.argued, finding.id)))
        effect = self._muting([finding], _WITHDREW)
        return replace(
            effect, reply=markdown.join(effect.reply, reason, reason and _BY_AI), close=(finding.id,)
        )

    def _muting(self, findings: Sequence[Finding], did: str) -> Effect:
        by, at = self.order.comment.author.login, datetime.now(UTC).isoformat(timespec="seconds")
        reason = shorten(self.work.outbox.mask(self.order.command.reason), _LONGEST_REASON)
        mutes = [replace(Mute.of(each, by), reason=reason, at=at) for each in findings]
        names = ", ".join(f"finding {each.number}" for each in findings)
        reply = f"{did} {names}. {self.learn(list(zip(findings, mutes, strict=True)))}".strip()
        return Effect(reply, lambda state: state.muting(mutes, self.work.settings, at[:10]))

    def _named(self) -> list[Finding]:
        if not (numbers := self.order.command.numbers):
            if finding := self.order.finding(self.state):
                return [finding]
            raise UsageError("which open finding?", remedy=f"give its number, as in {self._say('ignore 2')}")
        by_number = {each.number: each for each in self.state.findings}
        if unknown := [number for number in numbers if number not in by_number]:
            raise UsageError(f"no open finding has the number {unknown[0]}", remedy="the summary lists them")
        return [by_number[number] for number in dict.fromkeys(numbers)]

    def _assist(self) -> Effect:
        if not self.needs_model:
            return Effect("")
        kind, outbox = cast(assists.AssistKind, self.order.command.verb), self.work.outbox
        text = self.work.assist(kind, self._question() if kind == "ask" else "", self.state.history)
        outbox.refuse_own_keys(text)
        return Effect(markdown.join(_fitted(outbox.mask(text), outbox.max_body - 500), _BY_AI))

    def _question(self) -> str:
        """The comment and, as data, what came before it in its thread."""
        thread = self.order.thread.comments if self.order.thread else (self.order.comment,)
        earlier = thread[: thread.index(self.order.comment)]
        said = [f"{each.author.login}: {shorten(each.body, 600)}" for each in earlier]
        if finding := self.order.finding(self.state):
            said[0] = f"The reviewer: {finding.claim} ({wording.location(finding)})"
        context = "\n\n".join([*said[:1], *said[1:][-_EARLIER_COMMENTS:]])
        return markdown.join(
            self.order.comment.body, context and prompts.untrusted("the thread so far", context)
        )


def _fitted(text: str, limit: int) -> str:
    """`text` as sanitized Markdown, cut to about `limit` characters with a notice."""
    # It is cut before it is sanitized, which closes any fence that the cut left open.
    notice = ""
    while len(safe := sanitize.markdown(text)) > limit:
        text, notice = text[: len(text) * 3 // 4], "The rest did not fit in a comment."
    return markdown.join(safe, notice)
