"""What decides a merge: the check, and an approval or a request for changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from breakswhen.bot.commands import say
from breakswhen.bot.outbox import Outbox
from breakswhen.bot.skips import Skip
from breakswhen.bot.values import Post
from breakswhen.findings import Finding, Review
from breakswhen.forges.base import MergeGate, Reader, Verdicts
from breakswhen.forges.errors import Rejected
from breakswhen.forges.values import Annotation, Check, Conclusion, Decision, PullRequest, SubmittedReview
from breakswhen.pull_requests.state import State
from breakswhen.pull_requests.tags import Tags
from breakswhen.report import markdown, sanitize, wording
from breakswhen.review.rank import trips
from breakswhen.settings import Settings
from breakswhen.settings.forges import ForgeSettings

PASSING = ("success", "neutral")
_MAX_SUMMARY = 16_000
_HELD = "Held back by "
"""Starts the title of a check that would pass, but for another pull request with the same head."""
_DECISIONS: dict[str, Decision] = {"APPROVED": "APPROVE", "CHANGES_REQUESTED": "REQUEST_CHANGES"}
_BODIES: dict[Decision, str] = {
    "APPROVE": "The review by AI is complete, and has no important or blocking finding.",
    "REQUEST_CHANGES": "A finding of the review by AI reaches the gate. The summary has the details.",
}


def current_review(state: State, pull: PullRequest, settings: Settings) -> Review | None:
    """The review on show, unless it is of another head or target, or passed a milder gate than today's."""
    review, gate = state.review, settings.fail_on
    if not review or (state.commit, state.target) != (pull.head_commit, pull.base_branch):
        return None
    is_milder = gate and not (review.gate and gate.reaches(review.gate))
    return None if is_milder and review.status == "complete" and not review.tripped else review


@dataclass
class GateCheck:
    """The check on a pull request's head. Without `gate`, it is worked out but not reported."""

    gate: MergeGate | None
    reader: Reader
    pull: PullRequest
    settings: Settings
    table: ForgeSettings
    outbox: Outbox
    _awaits_review: bool = False
    """Whether the next check is the head's first verdict, and so cannot repeat the latest."""

    def publish(self, state: State) -> None:
        """Bring the check up to date with `state`, if that says anything about the head."""
        if self.gate and (check := self.of(state)):
            self._report(check)

    def hold(self, state: State) -> None:
        """Take back a pass that no review stands behind, such as a draft's, or it could merge meanwhile."""
        if self.gate and not self.of(state):
            with self.outbox.optional("hold the check"):
                latest = self._latest()
                # Another pull request's failure can turn into a pass, which ours must then hold back.
                if latest and (latest.conclusion in PASSING or latest.number not in (0, self.pull.number)):
                    text = f"If this stays, a maintainer can comment {say(self.table.handle, 'review')}."
                    self._report(self._check("action_required", "Under review", text))
            self._awaits_review = True

    def publish_skip(self, state: State, skip: Skip) -> None:
        with self.outbox.optional("report the check"):  # A fork's run has a token that only reads.
            self._report(self.of(state) or self._earlier_refusal() or self._of_skip(skip))

    def answer_queue(self, state: State, commit: str, skip: Skip) -> Check:
        """Copy the head's check to the merge queue's `commit`.

        With no verdict, report why, as `skip` says.
        """
        latest = self._latest()
        check = latest if latest and latest.conclusion != "neutral" else self.of(state) or self._of_skip(skip)
        self._report(replace(check, commit=commit, annotations=(), number=self.pull.number))
        return check

    def of(self, state: State) -> Check | None:
        if by := state.overridden_by(self.pull.head_commit):
            return self._check(
                "success", f"Passed by {by}, who broke the glass", "It holds for this commit alone."
            )
        if not (review := current_review(state, self.pull, self.settings)):
            return None
        passes = review.exit_code == 0 and review.status != "partial"
        text = markdown.render(review, cost=self.settings.pull_requests.show_cost, limit=_MAX_SUMMARY)
        check = self._check("success" if passes else "failure", wording.verdict(review), text)
        return replace(
            check, annotations=tuple(self._annotation(each) for each in review.findings if each.line)
        )

    def _earlier_refusal(self) -> Check | None:
        """This pull request's own latest check on the head, if it is one that a skip must not replace."""
        own = next((each for each in self._reported() if each.number in (0, self.pull.number)), None)
        lasting = ("failure", "action_required") if self.pull.draft else ("failure",)
        return own if own and own.conclusion in lasting and not own.title.startswith(_HELD) else None

    def _of_skip(self, skip: Skip) -> Check:
        remedy = f"A maintainer can comment {say(self.table.handle, 'review')}."
        text = f"Skipped: {sanitize.inline(skip.reason)}. {remedy}"
        # A commit status shows only the title.
        return self._check(skip.conclusion or "action_required", f"Not reviewed: {skip.reason}", text)

    def _check(self, conclusion: Conclusion, title: str, text: str) -> Check:
        head, summary = self.pull.head_commit, self.outbox.safe(text)
        return Check(self._name, head, conclusion, title, summary, number=self.pull.number)

    def _annotation(self, finding: Finding) -> Annotation:
        mild: Literal["notice", "warning"] = "warning" if finding.severity.is_serious else "notice"
        message = "\n".join(
            [finding.claim, *(f"{label}: {text}" for label, text in wording.details(finding))]
        )
        return Annotation(
            path=finding.file,
            line=finding.line or 1,
            end_line=finding.end_line or finding.line or 1,
            level="failure" if trips(finding, self.settings) else mild,
            title=f"{finding.severity} {finding.number}",
            message=self.outbox.mask(sanitize.terminal(message)),
        )

    @property
    def _name(self) -> str:
        return "breakswhen" if self.table.instance == "default" else f"breakswhen ({self.table.instance})"

    def _reported(self) -> Sequence[Check]:
        return self.gate.reported(self.pull, self._name, self.pull.head_commit) if self.gate else ()

    def _latest(self) -> Check | None:
        return next(iter(self._reported()), None)

    def _held_back(self, check: Check, reported: Sequence[Check]) -> Check | None:
        """What takes the place of a pass while another open pull request with this head has not passed."""
        newest = {each.number: each for each in reversed(reported) if each.number not in (0, check.number)}
        refusals = {
            number: each.conclusion
            for number, each in newest.items()
            if each.conclusion not in PASSING and not each.title.startswith(_HELD)
        }
        for other in self.reader.open_pull_requests() if refusals else ():
            if other.number in refusals and other.head_commit == check.commit:
                why = f"{other.sigil}{other.number}, which has the same head and has not passed"
                remedy = f"If that one is closed or moves on, comment {say(self.table.handle, 'review')}."
                self.outbox.problems.append(f"the check is held back by {why}")
                return self._check(refusals[other.number], _HELD + why, remedy)
        return None

    def _report(self, check: Check) -> None:
        if not self.gate:
            return
        # A check belongs to a commit, and another pull request's may have come in during our review.
        may_replace_another = check.conclusion in PASSING and self.gate.is_shared(self.pull)
        must_look, self._awaits_review = may_replace_another or not self._awaits_review, False
        reported = self.gate.reported(self.pull, check.name, check.commit) if must_look else ()
        if may_replace_another:
            check = self._held_back(check, reported) or check
        bare = replace(check, annotations=())
        if next(iter(reported), None) not in (bare, replace(bare, summary="")):
            post = Post(f"check: {check.conclusion}", markdown.join(check.title, check.summary))
            try:
                self.outbox.do(partial(self.gate.publish, self.pull, check), post)
            except Rejected as error:
                if check.conclusion not in PASSING:
                    raise
                self.outbox.problems.append(f"could not report the check: {error.in_full}")


@dataclass(frozen=True)
class Approvals:
    """Approves a pull request or requests changes, and takes either back."""

    verdicts: Verdicts
    pull: PullRequest
    table: ForgeSettings
    tags: Tags
    outbox: Outbox

    def publish(self, review: Review | None, *, overridden: bool) -> None:
        """Make our approval or request for changes match `review`, which is that of the head, if any."""
        wanted = self._decision(review) if review and not overridden else None
        # Until a review is complete, nobody knows whether a request has been met.
        unsure = not overridden and (not review or review.status in ("partial", "failed"))
        with self.outbox.optional("approve or request changes"):
            if self._standing(wanted, unsure=unsure) != wanted and wanted:
                submit = partial(self.verdicts.submit, self.pull.number, self.pull.head_commit, wanted)
                self.outbox.send(
                    f"verdict: {wanted}", submit, _BODIES[wanted], tag=self.tags.write("verdict", 1)
                )

    def _decision(self, review: Review) -> Decision | None:
        if self.table.request_changes and review.tripped:
            return "REQUEST_CHANGES"
        was_read = any(each.status == "reviewed" for each in review.coverage)
        return "APPROVE" if self.table.approve and review.safe_to_merge and was_read else None

    def _standing(self, wanted: Decision | None, *, unsure: bool) -> Decision | None:
        """Withdraw our earlier decisions that no longer hold, and return the one that covers the head."""
        standing = None
        for each in self.verdicts.reviews(self.pull.number):
            if not (decision := _DECISIONS.get(each.state)) or self.tags.read("verdict", each) is None:
                continue
            is_request = decision == "REQUEST_CHANGES"
            if decision == wanted or (is_request and unsure):
                standing = decision if is_request or each.commit == self.pull.head_commit else None
            else:
                standing = None
                self._withdraw(each)
        return standing

    def _withdraw(self, review: SubmittedReview) -> None:
        """Dismiss one of our earlier approvals or requests for changes."""
        # A branch rule can forbid it. A new decision still takes the old one's place.
        dismiss, what = partial(self.verdicts.dismiss, self.pull.number, review), "withdraw our verdict"
        with self.outbox.optional(what):
            self.outbox.send(what, dismiss, f"It does not hold for {self.pull.head_commit}.")
