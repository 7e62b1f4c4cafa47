"""Approving and requesting changes, and taking either back."""

from functools import partial

from breakswhen.bot.visit import Visit
from breakswhen.findings import Review
from breakswhen.forges.base import Verdicts
from breakswhen.forges.values import Decision as Verdict
from breakswhen.forges.values import SubmittedReview

_STATES: dict[str, Verdict] = {"APPROVED": "APPROVE", "CHANGES_REQUESTED": "REQUEST_CHANGES"}
_BODIES: dict[Verdict, str] = {
    "APPROVE": "The review by AI is complete, and has no important or blocking finding.",
    "REQUEST_CHANGES": "A finding of the review by AI reaches the gate. The summary has the details.",
}


def publish(visit: Visit) -> None:
    github = visit.settings.github
    if visit.forge.verdicts and (github.approve or github.request_changes):
        with visit.outbox.optional("approve or request changes"):
            _judge(visit, visit.forge.verdicts)


def _judge(visit: Visit, judge: Verdicts) -> None:
    pull, review = visit.pull, visit.review
    overruled = visit.state.broken_by(pull.head_commit)
    wanted = _verdict(visit, review) if review and not overruled else None
    # Until a review is complete, nobody knows whether a request has been met.
    unsure = not overruled and (not review or review.status in ("partial", "failed"))
    standing = None
    for each in judge.reviews(pull.number):
        if not (verdict := _STATES.get(each.state)) or visit.tags.read("verdict", each) is None:
            continue
        if verdict == wanted or (verdict == "REQUEST_CHANGES" and unsure):
            standing = verdict if verdict == "REQUEST_CHANGES" or each.commit == pull.head_commit else None
        else:
            standing = None
            _withdraw(visit, judge, each)
    if wanted and wanted != standing:
        submit = partial(judge.submit, pull.number, pull.head_commit, wanted)
        visit.outbox.send(f"verdict: {wanted}", submit, _BODIES[wanted], tag=visit.tags.write("verdict", 1))


def _withdraw(visit: Visit, judge: Verdicts, review: SubmittedReview) -> None:
    """A branch rule can forbid it. A new verdict still takes the old one's place."""
    dismiss, what = partial(judge.dismiss, visit.pull.number, review), "withdraw our verdict"
    with visit.outbox.optional(what):
        visit.outbox.send(what, dismiss, f"It does not hold for {visit.pull.head_commit}.")


def _verdict(visit: Visit, review: Review) -> Verdict | None:
    github = visit.settings.github
    if github.request_changes and review.tripped:
        return "REQUEST_CHANGES"
    was_read = review.models and any(each.status == "reviewed" for each in review.coverage)
    return "APPROVE" if github.approve and was_read and review.safe_to_merge else None
