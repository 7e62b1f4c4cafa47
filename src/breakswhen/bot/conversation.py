"""Answering a command: each once, and none paid for twice."""

from functools import partial

from breakswhen.bot import gate, reviewing, summary, threads, verbs
from breakswhen.bot.admission import Order
from breakswhen.bot.memory import Delivery
from breakswhen.bot.values import Post
from breakswhen.bot.verbs import Effect
from breakswhen.bot.visit import Visit
from breakswhen.engines import ModelError
from breakswhen.errors import Error, Refusal, UsageError
from breakswhen.forges.errors import HeadMoved
from breakswhen.forges.values import Reaction
from breakswhen.report import markdown, sanitize, wording

_ONLY_A_REPLY = ("ask", "describe", "docstrings", "tests")


def obey(visit: Visit, order: Order) -> Error | None:
    """Carry out a command that is not a review. If it fails, its author is told and the error returned."""
    failure = None
    if not visit.memory.undelivered(order.job):
        try:
            is_answered = order.command.verb in _ONLY_A_REPLY and order.answer(visit) is not None
            _save(visit, order, Effect("") if is_answered else verbs.decide(visit, order), "+1")
        except (HeadMoved, ModelError, Refusal, UsageError) as error:
            failure = error
            _save(visit, order, Effect(apology(visit, error)), "confused")
    _deliver(visit, order)
    return failure


def give_up(visit: Visit, order: Order, reason: str) -> None:
    if not visit.memory.undelivered(order.job):
        _save(visit, order, Effect(apology(visit, Error(reason))), "confused")
    _deliver(visit, order)


def apology(visit: Visit, error: Error) -> str:
    cap = visit.cap_note if isinstance(error, Refusal) else None
    cause, remedy = (
        wording.shorten(visit.bot.masker.mask(text), 1_000)
        for text in (str(error), cap or error.remedy or "")
    )
    return markdown.join(
        f"**Not done:** {sanitize.inline(cause)}", remedy and f"**Help:** {sanitize.inline(remedy)}"
    )


def react(visit: Visit, order: Order, reaction: Reaction) -> None:
    with visit.outbox.optional("react"):
        visit.outbox.do(
            partial(visit.forge.reactions.react, visit.pull.number, order.comment, reaction),
            Post(f"react: {reaction}"),
        )


def reply(visit: Visit, order: Order, text: str) -> None:
    """Answer where the command was given, unless an earlier attempt has."""
    if order.answer(visit) is not None:
        return
    commenter, number, tag = visit.forge.commenter, visit.pull.number, visit.tags.write("reply", order.job)
    if order.thread:
        # It is refused while our account has a pending review.
        with visit.outbox.optional("reply in the thread"):
            visit.outbox.send(
                "reply", partial(visit.forge.threads.reply, number, order.thread), text, tag=tag
            )
            return
    visit.outbox.send("reply", partial(commenter.comment, number), text, tag=tag)


def _save(visit: Visit, order: Order, effect: Effect, reaction: Reaction) -> None:
    visit.memory.commit(
        lambda state: effect.change(state).spending(visit.usage).having_handled(order.job),
        {order.job: Delivery(effect.reply, effect.close, reaction)},
    )


def _deliver(visit: Visit, order: Order) -> None:
    """The reply goes before the summary, whose marker tells every runner that the command has had one."""
    delivery = visit.memory.undelivered(order.job) or Delivery()
    reply(visit, order, delivery.reply)
    threads.close(visit, delivery.close, "Closed")
    if visit.memory.summary or order.command.verb != "help":
        summary.publish(visit)
    gate.publish(visit)
    react(visit, order, delivery.reaction)
    reviewing.finish(visit, order.job)
