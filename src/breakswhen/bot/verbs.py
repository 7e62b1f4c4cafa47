"""What each command other than a review decides. Nothing here posts its reply."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from breakswhen.actions import assists
from breakswhen.bot import commands, learning
from breakswhen.bot.admission import Order
from breakswhen.bot.commands import Verb
from breakswhen.bot.outbox import MAX_BODY
from breakswhen.bot.state import Glass, State
from breakswhen.bot.summary import say
from breakswhen.bot.visit import Visit
from breakswhen.engines import Gateway
from breakswhen.errors import Refusal, UsageError
from breakswhen.findings import Finding, Mute
from breakswhen.report import markdown, sanitize, wording
from breakswhen.review import prompts
from breakswhen.review.verify import Verdict, verify

_BY_AI = "<sub>Written by AI, which can be wrong.</sub>"
_WITHDREW = "Withdrew"
_EARLIER_COMMENTS = 6
_HELP = {
    "review": "Review what is new. It works on a draft, on a fork and while paused.",
    "full review": "Review everything afresh.",
    "ignore 2": "Mute finding 2 on this pull request. In its thread, leave out the number.",
    "resolve 2": "Mute it, and close its thread.",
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
    change: Callable[[State], State] = lambda state: state
    close: tuple[str, ...] = ()
    """The ids of findings whose threads are to be closed."""


def decide(visit: Visit, order: Order) -> Effect:
    return _VERBS[order.command.verb](visit, order)


def _help(visit: Visit, order: Order) -> Effect:
    rows = (f"| {say(visit, words)} | {effect} |" for words, effect in _HELP.items())
    replies = 'In a finding\'s thread, "won\'t fix" mutes and closes it, and "I disagree" disputes it.'
    return Effect(markdown.join("\n".join(["| Comment | Effect |", "| --- | --- |", *rows]), replies))


def _pause(visit: Visit, order: Order) -> Effect:
    reply = f"Paused. {say(visit, 'review')} still works, and {say(visit, 'resume')} ends the pause."
    return Effect(reply, lambda state: replace(state, paused=True))


def _resume(visit: Visit, order: Order) -> Effect:
    reply = f"Resumed from the next push. {say(visit, 'review')} reviews what is there now."
    return Effect(reply, lambda state: replace(state, paused=False))


def _configure(visit: Visit, order: Order) -> Effect:
    if order.command.argument == "reset":
        return Effect(
            "The usual settings apply from the next review.", lambda state: replace(state, choices={})
        )
    chosen = commands.choices(order.command.argument)
    reply = f"That applies from the next review, which {say(visit, 'review')} starts now."
    return Effect(reply, lambda state: replace(state, choices={**state.choices, **chosen}, listed=()))


def _break_glass(visit: Visit, order: Order) -> Effect:
    """The whole id is needed, because an author can make a commit that shares a short one."""
    head, by = visit.pull.head_commit, order.comment.author.login
    if order.command.argument != head:
        remedy = f"to pass the head as it is now, comment {say(visit, f'break glass {head}')}"
        raise UsageError("that is not the whole id of the head commit", remedy=remedy)
    reply = f"{sanitize.code(by)} broke the glass: the gate passes for {head}, and for no other commit."
    return Effect(reply, lambda state: replace(state, glass=Glass(head, by)))


def _ignore(visit: Visit, order: Order) -> Effect:
    return _muting(visit, _named(visit, order), order.comment.author.login, "Muted")


def _resolve(visit: Visit, order: Order) -> Effect:
    return replace(_ignore(visit, order), close=tuple(each.id for each in _named(visit, order)))


def _dispute(visit: Visit, order: Order) -> Effect:
    """The maintainer has the last word: a finding that has been defended once is withdrawn."""
    (finding,) = _named(visit, order)
    may_argue = finding.id not in visit.state.argued
    stands, reason = False, ""
    if (posted := order.answer(visit)) is not None:  # That run ended before it could write the summary.
        stands = not posted.startswith(_WITHDREW)
    elif may_argue and visit.settings.pull_requests.on_disagreement == "look-again":
        verdict = _look_again(visit, finding, order.comment.body)
        stands, reason = not verdict.refuted, sanitize.inline(wording.shorten(verdict.reason, 4_000))
    if stands:
        last_word = f"If you still disagree, say so or comment {say(visit, 'resolve')}, and it is withdrawn."
        reply = markdown.join(f"I looked again, and the finding stands. {reason}", last_word, _BY_AI)
        return Effect(reply, lambda state: replace(state, argued=(*state.argued, finding.id)))
    effect = _muting(visit, [finding], order.comment.author.login, _WITHDREW)
    return replace(effect, reply=markdown.join(effect.reply, reason, reason and _BY_AI), close=(finding.id,))


def _look_again(visit: Visit, finding: Finding, objection: str) -> Verdict:
    with visit.open_change() as change:
        if not (models := _gateway(visit).panel(visit.settings.model).models):
            raise UsageError("there is no model to look again", remedy=f"{say(visit, 'resolve')} closes it")
        return asyncio.run(verify([finding], change, models[0], objection=objection))[0]


def _muting(visit: Visit, findings: Sequence[Finding], by: str, did: str) -> Effect:
    names = ", ".join(f"finding {each.number}" for each in findings)
    reply = f"{did} {names}. {learning.remember(visit, findings, by)}".strip()
    return Effect(reply, lambda state: state.muting(Mute.of(each, by) for each in findings))


def _named(visit: Visit, order: Order) -> list[Finding]:
    if not (numbers := order.command.numbers):
        if not order.finding:
            raise UsageError("which open finding?", remedy=f"give its number, as in {say(visit, 'ignore 2')}")
        return [order.finding]
    by_number = {each.number: each for each in visit.state.findings}
    if unknown := [number for number in numbers if number not in by_number]:
        raise UsageError(f"no open finding has the number {unknown[0]}", remedy="the summary lists them")
    return [by_number[number] for number in dict.fromkeys(numbers)]


def _assist(visit: Visit, order: Order) -> Effect:
    kind = cast(assists.Kind, order.command.verb)
    question = _question(order) if kind == "ask" else ""
    with visit.open_change() as change:
        gateway, history = _gateway(visit), visit.state.history
        text = asyncio.run(
            assists.assist(kind, change, visit.settings, gateway, question=question, history=history)
        )
    return Effect(markdown.join(_fitted(visit.outbox.safe(text)), _BY_AI))


def _question(order: Order) -> str:
    """The comment and, as data, what came before it in its thread."""
    thread = order.thread.comments if order.thread else (order.comment,)
    earlier = thread[: thread.index(order.comment)]
    said = [f"{each.author.login}: {wording.shorten(each.body, 600)}" for each in earlier]
    if order.finding:
        said[0] = f"The reviewer: {order.finding.claim} ({wording.location(order.finding)})"
    context = "\n\n".join([*said[:1], *said[1:][-_EARLIER_COMMENTS:]])
    return markdown.join(order.comment.body, context and prompts.untrusted("the thread so far", context))


def _fitted(text: str) -> str:
    """Cut before it is made inert, which closes any fence that the cut left open."""
    notice = ""
    while len(safe := sanitize.markdown(text)) > MAX_BODY - 500:
        text, notice = text[: len(text) * 3 // 4], "The rest did not fit in a comment."
    return markdown.join(safe, notice)


def _gateway(visit: Visit) -> Gateway:
    if why := visit.bot.scanners_only:
        raise Refusal(f"no model can be asked now: {why}")
    return visit.open_gateway(visit.settings)


_VERBS: Mapping[Verb, Callable[[Visit, Order], Effect]] = {
    "help": _help,
    "pause": _pause,
    "resume": _resume,
    "configure": _configure,
    "break glass": _break_glass,
    "ignore": _ignore,
    "resolve": _resolve,
    "dispute": _dispute,
    "describe": _assist,
    "docstrings": _assist,
    "tests": _assist,
    "ask": _assist,
}
