"""One round of review on a pull request, from the fetch to the last post."""

import asyncio
from dataclasses import replace
from functools import partial

from breakswhen.bot import description, gate, guidelines, learning, links, summary, threads
from breakswhen.bot.admission import Order
from breakswhen.bot.memory import Delivery
from breakswhen.bot.state import State
from breakswhen.bot.values import Post
from breakswhen.bot.visit import Visit
from breakswhen.change import Change
from breakswhen.findings import Review, Status
from breakswhen.forges.errors import HeadMoved
from breakswhen.review.rank import muting, trips

_MOST_REWRITES = 3


def run(visit: Visit, order: Order | None, *, afresh: bool) -> Review:
    """Review the head and post the result, or post the one that was saved. Raises `HeadMoved`."""
    saved = _saved(visit, order)
    gate.hold(visit)
    with visit.open_change() as change:
        review = saved or _review(visit, change, afresh=afresh)
        if not saved:
            _save(visit, review, order)
        if visit.forge.reader.pull_request(visit.pull.number).head_commit != visit.pull.head_commit:
            if not saved:
                _withhold(visit, review, _job(visit, order))
            raise HeadMoved(f"{visit.pull.name} was pushed to during its review")
        _publish(visit, order, change)
    return replace(visit.state.review or review, calls=review.calls, history=visit.state.history)


def give_up(visit: Visit, order: Order | None, reason: str) -> Review:
    """Show a failure, unless there is a result for this head that only needs posting."""
    review = visit.review
    if not review or review.status == "failed":
        review = Review("failed", visit.pull.name, (reason,), history=visit.state.history)
        _save(visit, review, order)
    _publish(visit, order, None)
    return replace(review, calls=())


def _job(visit: Visit, order: Order | None) -> str:
    return order.job if order else f"review of {visit.pull.head_commit}"


def _saved(visit: Visit, order: Order | None) -> Review | None:
    review = visit.review
    return replace(review, calls=()) if review and visit.memory.undelivered(_job(visit, order)) else None


def _review(visit: Visit, change: Change, *, afresh: bool) -> Review:
    bot, settings, history = visit.bot, visit.settings, visit.state.history
    if afresh:
        settings = settings.model_copy(update={"cache": False})
        history = replace(history, key="", trees="")
    learned, learning_notes = learning.recall(visit)
    organisation, guideline_notes = guidelines.load(settings.github.guidelines)
    requirements, link_notes = (
        links.requirements(visit.as_written, visit.forge.tracker)
        if settings.github.linked_issues
        else ("", ())
    )
    review = asyncio.run(
        bot.review(
            change,
            settings,
            visit.open_gateway(settings),
            history=replace(history, mutes=(*history.mutes, *learned)),
            requirements=requirements,
            guidelines={**bot.guidelines, **organisation},
        )
    )
    notes = (*review.notes, *visit.memory.notes, *learning_notes, *guideline_notes, *link_notes)
    return _with_our_reasons(visit, replace(review, notes=notes))


def _with_our_reasons(visit: Visit, review: Review) -> Review:
    if (why := visit.bot.scanners_only) and review.status != "skipped":
        status: Status = "failed" if review.status == "failed" else "partial"
        return replace(review, status=status, reasons=(f"only scanners ran: {why}", *review.reasons))
    if visit.cap_note and review.status in ("partial", "failed"):
        return replace(review, reasons=(*review.reasons, visit.cap_note))
    return review


def _save(visit: Visit, review: Review, order: Order | None) -> None:
    unmuted = [each for each in review.history.findings if not muting(each, review.history.mutes)]
    blocking = [each.id for each in unmuted if trips(each, visit.settings)]

    def show(state: State) -> State:
        state = state.showing(review, visit.pull.head_commit, blocking).spending(visit.usage)
        state = replace(state, target=visit.pull.base_branch)
        return state.having_handled(order.job) if order and review.status != "failed" else state

    visit.memory.commit(show, {_job(visit, order): Delivery()})


def _withhold(visit: Visit, review: Review, job: str) -> None:
    """Keep what a stale review cost, or pushing during each review would get round the cap."""
    visit.memory.undo(job)
    known = visit.state.history.trees

    def keep(state: State) -> State:
        is_overtaken = state.history.trees != known
        return (state if is_overtaken else state.knowing(review)).spending(visit.usage)

    visit.memory.commit(keep, {})
    if visit.memory.summary:
        summary.publish(visit)


def _publish(visit: Visit, order: Order | None, change: Change | None) -> None:
    """The summary goes first: with its marker in place, any runner can finish the rest for nothing."""
    summary.publish(visit)
    if review := visit.review:
        if change and visit.settings.pull_requests.inline:
            threads.publish(visit, review, change)
        threads.close(visit, (each.finding.id for each in review.closed if not each.silenced), "Fixed")
        gate.publish(visit)
        _describe(visit, review)
    finish(visit, _job(visit, order))


def finish(visit: Visit, job: str) -> None:
    """GitHub has no conditional write, so see whether a run beside this one has written over it."""
    for _ in range(_MOST_REWRITES):
        if not visit.catch_up():
            break
        summary.publish(visit)
        gate.publish(visit)
    visit.memory.delivered(job)


def _describe(visit: Visit, review: Review) -> None:
    describer, number = visit.forge.describer, visit.pull.number
    if not (describer and visit.settings.github.describe and (text := description.text_of(review))):
        return
    # It is read at the last moment, since someone may have written it during the review.
    latest = visit.forge.reader.pull_request(number).body
    if body := description.refreshed(latest, visit.outbox.safe(text), visit.tags):
        with visit.outbox.optional("edit the description"):
            visit.outbox.do(partial(describer.describe, number, body), Post("description", body))
