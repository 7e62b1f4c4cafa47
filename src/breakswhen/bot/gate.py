"""The check run that decides a merge."""

from dataclasses import replace
from functools import partial
from typing import Literal

from breakswhen.bot import skips, verdicts
from breakswhen.bot.skips import Skip
from breakswhen.bot.summary import say
from breakswhen.bot.values import Post
from breakswhen.bot.visit import Visit
from breakswhen.findings import Finding, Severity
from breakswhen.forges.values import Annotation, Check, Conclusion
from breakswhen.report import markdown, sanitize, wording

PASSING = ("success", "neutral")
_MAX_SUMMARY = 16_000
"""In characters. GitHub counts 65,535 bytes here."""


def publish(visit: Visit) -> None:
    """Bring the check and our verdict up to date with the state, if that says anything about the head."""
    if check := _from_state(visit):
        _report(visit, check)
        verdicts.publish(visit)


def hold(visit: Visit) -> None:
    """Take back a pass that no review stands behind, such as a draft's, or it could merge during this one."""
    if visit.settings.github.check and not _from_state(visit):
        with visit.outbox.optional("hold the check"):
            if (latest := _latest(visit)) and latest.conclusion in PASSING:
                text = f"If this stays, a maintainer can comment {say(visit, 'review')}."
                _report(visit, _check(visit, "action_required", "Under review", text))


def publish_skip(visit: Visit, skip: Skip) -> None:
    if not skip.conclusion:
        publish(visit)  # It changes nothing, unless an earlier attempt failed just here.
        return
    if visit.settings.github.check:
        with visit.outbox.optional("report the check"):  # A fork's run has a token that only reads.
            _report(visit, _from_state(visit) or _refusal(visit) or _from_skip(visit, skip))
    verdicts.publish(visit)


def answer_queue(visit: Visit, commit: str) -> Check:
    """Copy the verdict on the pull request's head to the merge queue's `commit`. A skip is judged anew."""
    latest = _latest(visit) if visit.settings.github.check else None
    check = latest if latest and latest.conclusion != "neutral" else _from_state(visit)
    check = check or _from_skip(visit, skips.by_rule(visit) or Skip("its head has not been reviewed"))
    _report(visit, replace(check, commit=commit, annotations=()))
    return check


def _refusal(visit: Visit) -> Check | None:
    """A check is of a commit, so a draft with the same head could otherwise clear another pull request."""
    latest, lasting = _latest(visit), ("failure", "action_required") if visit.pull.draft else ("failure",)
    return latest if latest and latest.conclusion in lasting else None


def _from_state(visit: Visit) -> Check | None:
    if by := visit.state.broken_by(visit.pull.head_commit):
        return _check(
            visit, "success", f"Passed by {by}, who broke the glass", "It holds for this commit alone."
        )
    if not (review := visit.review):
        return None
    passes = not review.tripped and review.status in ("complete", "skipped")
    text = markdown.render(review, cost=visit.settings.pull_requests.show_cost, limit=_MAX_SUMMARY)
    check = _check(visit, "success" if passes else "failure", wording.verdict(review), text)
    placed = [each for each in review.findings if each.line]
    return replace(check, annotations=tuple(_annotation(visit, each) for each in placed))


def _from_skip(visit: Visit, skip: Skip) -> Check:
    text = f"Skipped: {sanitize.inline(skip.reason)}. A maintainer can comment {say(visit, 'review')}."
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
        message=visit.outbox.safe(sanitize.terminal(message)),
    )


def _name(visit: Visit) -> str:
    return "breakswhen" if visit.tags.instance == "default" else f"breakswhen ({visit.tags.instance})"


def _latest(visit: Visit) -> Check | None:
    return visit.forge.gate.latest(visit.pull, _name(visit), visit.pull.head_commit)


def _report(visit: Visit, check: Check) -> None:
    if not visit.settings.github.check:
        return
    if visit.forge.gate.latest(visit.pull, check.name, check.commit) not in (
        replace(check, annotations=()),
        replace(check, annotations=(), summary=""),
    ):
        post = Post(f"check: {check.conclusion}", markdown.join(check.title, check.summary))
        visit.outbox.do(partial(visit.forge.gate.publish, visit.pull, check), post)
