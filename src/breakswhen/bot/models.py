"""The bot's use of the models, through `Reviewer`: a review, an answer and a second look."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from breakswhen.actions.assists import AssistKind
from breakswhen.api import ReviewJob
from breakswhen.bot.outbox import Outbox
from breakswhen.bot.spending import RunBudget
from breakswhen.bot.values import Bot
from breakswhen.change import Change
from breakswhen.errors import Refusal, UsageError
from breakswhen.findings import Finding, History, Review, Status
from breakswhen.forges.values import PullRequest
from breakswhen.pull_requests.background import Background
from breakswhen.review.setup import Briefing, Setup
from breakswhen.review.verify import Ruling, refute
from breakswhen.scanners import learn_secrets
from breakswhen.settings import Settings


@dataclass(frozen=True)
class ModelWork:
    """The jobs on one pull request that call a model: reviews, assists and disputes, all within `budget`."""

    bot: Bot
    pull: PullRequest
    settings: Settings
    budget: RunBudget
    background: Callable[[], Background]
    outbox: Outbox

    @contextmanager
    def open_change(self) -> Iterator[Change]:
        with self.bot.forge.reader.open_change(self.pull) as change:
            self.outbox.also_mask(change.head.masker)
            yield change

    def review(self, change: Change, history: History, *, afresh: bool) -> Review:
        background, settings = self.background(), self.settings
        if afresh:
            settings, history = settings.model_copy(update={"cache": False}), history.afresh()
        with self.budget.open(settings) as budget:
            job = self.bot.reviewer.prepare(
                change,
                settings,
                history=replace(history, mutes=(*history.mutes, *background.mutes)),
                budget=budget,
                guidelines={**self.bot.guidelines, **background.guidelines},
                requirements=background.requirements,
                intent=self.bot.intent,
                remarks=background.remarks,
            )
            review = asyncio.run(job.review())
        return self._with_our_reasons(replace(review, notes=(*review.notes, *background.notes)))

    def assist(self, kind: AssistKind, question: str, history: History) -> str:
        with self._job(history) as job:
            return asyncio.run(job.assist(kind, question))

    def look_again(self, finding: Finding, objection: str) -> Ruling:
        with self._job(History()) as job:
            return asyncio.run(self._refute(job, finding, objection))

    async def _refute(self, job: ReviewJob, finding: Finding, objection: str) -> Ruling:
        await learn_secrets(job.change, job.settings, self.bot.reviewer.environ)
        setup = Setup.of(job.change, job.settings, job.gateway, Briefing(), sending=True)
        if not setup.panel.models:
            raise UsageError("there is no model to look again", remedy="`resolve` closes the finding")
        rulings, _ = await refute([finding], setup.panel.models[0], setup.looker, objection=objection)
        return rulings[0]

    @contextmanager
    def _job(self, history: History) -> Iterator[ReviewJob]:
        if why := self.bot.scanners_only:
            raise Refusal(f"no model can be asked now: {why}")
        with self.open_change() as change, self.budget.open(self.settings) as budget:
            yield self.bot.reviewer.prepare(change, self.settings, history=history, budget=budget)

    def _with_our_reasons(self, review: Review) -> Review:
        if (why := self.bot.scanners_only) and review.status != "skipped":
            status: Status = "failed" if review.status == "failed" else "partial"
            return replace(review, status=status, reasons=(f"only scanners ran: {why}", *review.reasons))
        if self.budget.cap_note and review.status in ("partial", "failed"):
            return replace(review, reasons=(*review.reasons, self.budget.cap_note))
        return review
