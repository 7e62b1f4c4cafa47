"""Everything that follows from a pull request's state, posted with the powers that its forge has."""

from dataclasses import replace
from functools import partial

from breakswhen.bot.gate import Approvals, GateCheck, current_review
from breakswhen.bot.inline import GONE, InlineComments, ThreadCloser
from breakswhen.bot.memory import Memory
from breakswhen.bot.outbox import Outbox
from breakswhen.bot.skips import Skip
from breakswhen.bot.summary import SummaryComment, SummaryStyle
from breakswhen.bot.values import Post
from breakswhen.change import Change
from breakswhen.findings import Review
from breakswhen.forges.base import Forge
from breakswhen.forges.table import settings_of
from breakswhen.forges.values import PullRequest
from breakswhen.pull_requests import description
from breakswhen.pull_requests.discussion import Discussion
from breakswhen.pull_requests.tags import Tags
from breakswhen.settings import Settings

_MOST_REWRITES = 3


class Publisher:
    """Posts a pull request's summary, comments and gate. A run that failed half way can be repeated."""

    def __init__(
        self,
        forge: Forge,
        pull: PullRequest,
        discussion: Discussion,
        tags: Tags,
        memory: Memory,
        outbox: Outbox,
        settings: Settings,
        report_url: str | None,
    ) -> None:
        table = settings_of(forge.kind, settings)
        self._reader, self._pull, self._tags, self._settings = forge.reader, pull, tags, settings
        self._memory, self._outbox = memory, outbox
        style = SummaryStyle(table.handle, settings.pull_requests.show_cost, report_url)
        self.summary = SummaryComment(forge.commenter, pull.number, tags, style, memory, outbox)
        self.check = GateCheck(
            forge.gate if table.check else None, forge.reader, pull, settings, table, outbox
        )
        self.threads = ThreadCloser(forge.threads, forge.commenter, pull.number, discussion, tags, outbox)
        lines = forge.line_comments if settings.pull_requests.inline else None
        verdicts = forge.verdicts if table.approve or table.request_changes else None
        self._inline = lines and InlineComments(lines, pull, tags, memory, outbox)
        self._approvals = verdicts and Approvals(verdicts, pull, table, tags, outbox)
        self._describer = forge.describer if table.describe else None
        if table.check and not forge.gate:
            outbox.problems.append(f"`{forge.kind}.check` has no effect on this forge")

    @property
    def review(self) -> Review | None:
        """The stored review of the head."""
        return current_review(self._memory.state, self._pull, self._settings)

    def publish_review(self, job: str, change: Change | None) -> None:
        """Post the stored review: summary, inline comments, closed threads, gate and description."""
        # The summary goes first: with its marker in place, any runner can finish the rest for nothing.
        self.summary.publish()
        if review := self.review:
            if change and self._inline:
                self._inline.publish(review, change)
                if self._memory.state.returned:
                    self._memory.commit(lambda state: replace(state, returned=()))
                    self.summary.publish()
            self.threads.close((each.finding.id for each in review.closed if not each.silenced), "Fixed")
            self.threads.close(self._memory.state.gone, GONE)
            self.publish_gate()
            self._describe(review)
        self.finish(job)

    def publish_gate(self) -> None:
        if self.review or self._is_overridden:
            self.check.publish(self._memory.state)
            self._publish_approval()

    def publish_skip(self, skip: Skip) -> None:
        if skip.conclusion:
            self.check.publish_skip(self._memory.state, skip)
            self._publish_approval()
        else:
            self.publish_gate()  # It changes nothing, unless an earlier attempt failed just here.

    def finish(self, job: str) -> None:
        """Restore our changes if a parallel run has written over the summary, and mark `job` as delivered."""
        # No forge has a conditional write.
        for _ in range(_MOST_REWRITES):
            if not self._memory.catch_up():
                break
            self.summary.publish()
            self.publish_gate()
        self._memory.delivered(job)

    @property
    def _is_overridden(self) -> bool:
        return bool(self._memory.state.overridden_by(self._pull.head_commit))

    def _publish_approval(self) -> None:
        if self._approvals:
            self._approvals.publish(self.review, overridden=self._is_overridden)

    def _describe(self, review: Review) -> None:
        if not (self._describer and (text := description.text_of(review))):
            return
        # It is read at the last moment, since someone may have written it during the review.
        latest = self._reader.pull_request(self._pull.number).body
        if body := description.refreshed(latest, self._outbox.safe(text), self._tags):
            with self._outbox.optional("edit the description"):
                describe = partial(self._describer.describe, self._pull.number, body)
                self._outbox.do(describe, Post("description", body))
