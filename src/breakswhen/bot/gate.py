"""What decides a merge: the check run, and approving or requesting changes."""

from dataclasses import replace
from functools import partial
from typing import Literal

from breakswhen.bot import skips
from breakswhen.bot.skips import Skip
from breakswhen.bot.summary import say
from breakswhen.bot.values import Post
from breakswhen.bot.visit import Visit
from breakswhen.findings import Finding, Review, Severity
from breakswhen.github.values import Annotation, Check, Conclusion, Verdict
from breakswhen.report import inert, markdown, wording

_MOST_ANNOTATIONS = 50
_MAX_SUMMARY = 16_000
"""In characters. GitHub counts 65,535 bytes here."""
_STATES: dict[str, Verdict] = {"APPROVED": "APPROVE", "CHANGES_REQUESTED": "REQUEST_CHANGES"}
_BODIES: dict[Verdict, str] = {
    "APPROVE": "The review by AI is complete, and has no important or blocking finding.",
    "REQUEST_CHANGES": "A finding of the review by AI reaches the gate. The summary has the details.",
}


def publish(visit: Visit) -> None:
    """Bring both up to date with the state, if that says anything about the head."""
    if check := _from_state(visit):
        _report(visit, check)
        with visit.outbox.optional("approve, request changes or withdraw"):
            _judge(visit)


def publish_skip(visit: Visit, skip: Skip) -> None:
    """A verdict on this very commit stands, or a label or a draft could clear a failure."""
    if not skip.conclusion:
        publish(visit)  # It changes nothing, unless an earlier attempt failed just here.
    elif visit.settings.github.check:
        with visit.outbox.optional("report the check"):  # A fork's run has a token that only reads.
            latest = _latest(visit)
            judged = latest if latest and latest.conclusion in ("success", "failure") else None
            _report(visit, _from_state(visit) or judged or _from_skip(visit, skip))


def answer_queue(visit: Visit, commit: str) -> Check:
    """Copy the verdict on the pull request's head to the merge queue's `commit`."""
    check = (_latest(visit) if visit.settings.github.check else None) or _from_state(visit)
    check = check or _from_skip(visit, skips.by_rule(visit) or Skip("its head has not been reviewed"))
    _report(visit, replace(check, commit=commit, annotations=()))
    return check


def _from_state(visit: Visit) -> Check | None:
    head = visit.pull.head_commit
    if by := visit.state.broken_by(head):
        return _check(
            visit, "success", f"Passed by {by}, who broke the glass", "It holds for this commit alone."
        )
    if not (review := visit.state.review_of(head)):
        return None
    passes = not review.tripped and review.status in ("complete", "skipped")
    text = markdown.render(review, cost=visit.settings.pull_requests.show_cost, limit=_MAX_SUMMARY)
    check = _check(visit, "success" if passes else "failure", wording.verdict(review), text)
    placed = [each for each in review.findings if each.line][:_MOST_ANNOTATIONS]
    return replace(check, annotations=tuple(_annotation(visit, each) for each in placed))


def _from_skip(visit: Visit, skip: Skip) -> Check:
    text = f"Skipped: {inert.inline(skip.reason)}. A maintainer can comment {say(visit, 'review')}."
    return _check(visit, skip.conclusion or "action_required", "Not reviewed", text)


def _check(visit: Visit, conclusion: Conclusion, title: str, text: str) -> Check:
    return Check(_name(visit), visit.pull.head_commit, conclusion, title, visit.outbox.safe(text))


def _annotation(visit: Visit, finding: Finding) -> Annotation:
    mild: Literal["notice", "warning"] = "notice" if finding.severity == Severity.NIT else "warning"
    message = "\n".join([finding.claim, *(f"{label}: {text}" for label, text in wording.details(finding))])
    return Annotation(
        path=finding.file,
        line=finding.line or 1,
        end_line=finding.end_line or finding.line or 1,
        level="failure" if finding.id in visit.state.blocking else mild,
        title=f"{finding.severity} {finding.number}",
        message=visit.outbox.safe(inert.terminal(message)),
    )


def _name(visit: Visit) -> str:
    return "breakswhen" if visit.tags.instance == "default" else f"breakswhen ({visit.tags.instance})"


def _latest(visit: Visit) -> Check | None:
    return visit.forge.checks.latest(_name(visit), visit.pull.head_commit)


def _report(visit: Visit, check: Check) -> None:
    if not visit.settings.github.check:
        return
    if visit.forge.checks.latest(check.name, check.commit) != replace(check, annotations=()):
        post = Post(f"check: {check.conclusion}", markdown.join(check.title, check.summary))
        visit.outbox.do(partial(visit.forge.checks.publish, check), post)


def _judge(visit: Visit) -> None:
    github, judge, pull = visit.settings.github, visit.forge.judge, visit.pull
    if not judge or not (github.approve or github.request_changes):
        return
    review = None if visit.state.broken_by(pull.head_commit) else visit.state.review
    wanted = review and _verdict(review, approve=github.approve, request_changes=github.request_changes)
    # Until a review is complete, nobody knows whether a request has been met.
    unsure = review is not None and review.status in ("partial", "failed")
    standing = None
    for each in visit.forge.reader.reviews(pull.number):
        if not (verdict := _STATES.get(each.state)) or visit.tags.read("verdict", each) is None:
            continue
        if verdict == wanted or (verdict == "REQUEST_CHANGES" and unsure):
            standing = verdict if verdict == "REQUEST_CHANGES" or each.commit == pull.head_commit else None
        else:
            dismiss = partial(judge.dismiss, pull.number, each)
            visit.outbox.send("withdraw our verdict", dismiss, f"It does not hold for {pull.head_commit}.")
    if wanted and wanted != standing:
        submit = partial(judge.submit, pull.number, pull.head_commit, wanted)
        visit.outbox.send(f"verdict: {wanted}", submit, _BODIES[wanted], tag=visit.tags.write("verdict", 1))


def _verdict(review: Review, *, approve: bool, request_changes: bool) -> Verdict | None:
    if request_changes and review.tripped:
        return "REQUEST_CHANGES"
    return "APPROVE" if approve and review.safe_to_merge and review.models else None
