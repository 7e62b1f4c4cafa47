"""The one handler behind `--post`, the Action and the daemon."""

from dataclasses import replace

from breakswhen.bot import conversation, gate, reviewing
from breakswhen.bot.admission import Order, admit
from breakswhen.bot.skips import Skip
from breakswhen.bot.values import Bot, Outcome
from breakswhen.bot.visit import Visit
from breakswhen.errors import Error, UsageError
from breakswhen.findings import Review
from breakswhen.forges.errors import HeadMoved
from breakswhen.forges.values import Trigger
from breakswhen.report import wording


def handle(trigger: Trigger, bot: Bot) -> Outcome:
    """Act on `trigger`. After a `ForgeError`, calling again finishes the job without paying again."""
    admitted = admit(trigger, bot)
    if isinstance(admitted, Skip):
        return _skipped(admitted.reason)
    visit, order = admitted.visit, admitted.order
    if admitted.skip:
        gate.publish_skip(visit, admitted.skip)
        outcome = _skipped(admitted.skip.reason)
    elif trigger.kind == "merge_group":
        outcome = _queued(visit, trigger.commit or visit.pull.head_commit)
    elif order:
        outcome = _commanded(visit, order)
    else:
        outcome = _reviewed(visit, None, afresh=trigger.kind == "requested" and not visit.settings.cache)
    return _completed(visit, outcome)


def give_up(trigger: Trigger, bot: Bot, reason: str) -> Outcome:
    """Say on the pull request that `trigger` will not be served, and fail the check. It fetches nothing."""
    admitted = admit(trigger, bot)
    if isinstance(admitted, Skip) or admitted.skip:
        return handle(trigger, bot)
    visit, order, review = admitted.visit, admitted.order, None
    if not order or order.command.is_review:
        review = reviewing.give_up(visit, order, reason)
    if order:
        conversation.give_up(visit, order, reason)
    return _completed(visit, Outcome(f"gave up: {reason}", review, exit_code=Error.exit_code))


def _skipped(reason: str) -> Outcome:
    return Outcome(f"skipped: {reason}", Review("skipped", reasons=(reason,)))


def _queued(visit: Visit, commit: str) -> Outcome:
    check = gate.answer_queue(visit, commit)
    passes = check.conclusion in gate.PASSING or not visit.settings.fail_on
    return Outcome(f"merge queue: {check.conclusion}: {check.title}", exit_code=0 if passes else 1)


def _commanded(visit: Visit, order: Order) -> Outcome:
    verb = order.command.verb
    conversation.react(visit, order, "eyes")
    if not order.command.is_review:
        if error := conversation.obey(visit, order):
            # A slip in a comment is no failure of the run.
            code = 0 if isinstance(error, UsageError) else error.exit_code
            return Outcome(f"{verb}: not done: {error}", error=error, exit_code=code)
        return Outcome(f"{verb}: done")
    try:
        outcome = _reviewed(visit, order, afresh=verb == "full review")
    except UsageError as error:
        conversation.reply(visit, order, conversation.apology(visit, error))
        conversation.react(visit, order, "confused")
        raise
    if outcome.stale:
        conversation.reply(visit, order, "The head moved during the review, so it was not posted. Ask again.")
    failed = outcome.stale or (outcome.review is not None and outcome.review.status == "failed")
    conversation.react(visit, order, "confused" if failed else "+1")
    return outcome


def _reviewed(visit: Visit, order: Order | None, *, afresh: bool) -> Outcome:
    head = visit.pull.head_commit
    try:
        review = reviewing.run(visit, order, afresh=afresh)
    except HeadMoved as error:
        return replace(_skipped(f"{error}, so nothing was posted"), stale=True)
    message = f"{wording.verdict(review)}: {wording.tally(review)}"
    return Outcome(
        message, review, commit=head, exit_code=0 if visit.state.broken_by(head) else review.exit_code
    )


def _completed(visit: Visit, outcome: Outcome) -> Outcome:
    """With what was posted and spent, and what the forge would not take."""
    problems, review = tuple(visit.outbox.problems), outcome.review
    return replace(
        outcome,
        message="; ".join([outcome.message, *problems]),
        review=review and replace(review, target=visit.pull.name, notes=(*review.notes, *problems)),
        posts=tuple(visit.outbox.posts),
        usage=visit.usage,
    )
