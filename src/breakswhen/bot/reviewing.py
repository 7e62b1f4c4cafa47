"""One round of review on a pull request, from the fetch to the last post."""

from dataclasses import dataclass, replace

from breakswhen.bot.memory import Delivery, Memory
from breakswhen.bot.models import ModelWork
from breakswhen.bot.publisher import Publisher
from breakswhen.bot.spending import today
from breakswhen.bot.values import Handled
from breakswhen.change import Change
from breakswhen.findings import Review
from breakswhen.forges.base import Reader
from breakswhen.forges.errors import HeadMoved
from breakswhen.forges.values import PullRequest
from breakswhen.pull_requests.state import State
from breakswhen.report import wording


@dataclass(frozen=True)
class PostedReview:
    """Reviews the head of `pull` and posts the result. `comment` is the job that asked for it, if one did."""

    reader: Reader
    pull: PullRequest
    comment: str | None
    memory: Memory
    work: ModelWork
    publisher: Publisher
    will_retry: bool

    def run(self, *, afresh: bool) -> Handled:
        """Review the head and post the result.

        One that an earlier attempt could not post is reused for free.
        """
        saved = self.publisher.review if self.memory.undelivered(self._job) else None
        self.publisher.check.hold(self.memory.state)
        if not saved and (deferral := self.work.budget.deferral(self.work.settings)):
            return Handled.deferred(deferral)
        try:
            with self.work.open_change() as change:
                if not saved:
                    return self._review(change, afresh=afresh)
                return self._stale() if self._has_moved() else self._post(replace(saved, calls=()), change)
        except HeadMoved:
            return self._stale()

    def give_up(self, reason: str) -> Review:
        """Show a failure, unless there is a result for this head that only needs posting."""
        review = self.publisher.review
        if not review or review.status == "failed":
            self._save(
                review := Review("failed", self.pull.name, (reason,), history=self.memory.state.history)
            )
        self.publisher.publish_review(self._job, None)
        return replace(review, calls=())

    @property
    def _job(self) -> str:
        return self.comment or f"review of {self.pull.head_commit}"

    def _review(self, change: Change, *, afresh: bool) -> Handled:
        review = self.work.review(change, self.memory.state.history, afresh=afresh)
        self.memory.commit(lambda state: state.reusing(review))
        model_failed = review.out_of_quota or (review.status == "failed" and self.work.budget.was_used)
        if self.will_retry and model_failed and review.status != "complete":
            return Handled("; ".join(review.reasons), review, needs_retry=True)
        moved = False
        try:
            moved = self._has_moved()
        finally:  # If the forge is down, the next attempt will find the result.
            if not moved:
                self._save(review)
        return self._stale() if moved else self._post(review, change)

    def _has_moved(self) -> bool:
        """Whether the pull request now has another head or another target branch."""
        now = self.reader.pull_request(self.pull.number)
        return (now.head_commit, now.base_branch) != (self.pull.head_commit, self.pull.base_branch)

    def _save(self, review: Review) -> None:
        pull, settings, day = self.pull, self.work.settings, today()

        def show(state: State) -> State:
            state = state.showing(review, pull.head_commit, pull.base_branch, settings, day)
            return state.having_handled(self.comment) if self.comment and review.status != "failed" else state

        self.memory.commit(show, {self._job: Delivery()})

    def _stale(self) -> Handled:
        """The outcome of a review that a push or a new target has outdated. Only its cost is posted."""
        # Or pushing during each review would get round the cap.
        if self.memory.summary and self.work.budget.was_used:
            self.publisher.summary.publish()
        reason = f"{self.pull.name} was pushed to or retargeted during its review, so nothing was posted"
        return replace(Handled.skipped(reason), stale=True)

    def _post(self, review: Review, change: Change) -> Handled:
        self.publisher.publish_review(self._job, change)
        state, head = self.memory.state, self.pull.head_commit
        shown = replace(state.review or review, calls=review.calls, out_of_quota=review.out_of_quota)
        check = self.publisher.check.of(state) if self.publisher.check.gate else None
        return Handled(
            f"{wording.verdict(shown)}: {wording.tally(shown)}",
            replace(shown, history=state.history),
            commit=head,
            annotations=check.annotations if check else (),
            exit_code=0 if state.overridden_by(head) else shown.exit_code,
        )
