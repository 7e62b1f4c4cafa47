"""Reviewing every case with every contender, side by side and under one budget."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from breakswhen.api import Reviewer, ReviewJob
from breakswhen.budget import Budget, Need, Usage
from breakswhen.change import Change
from breakswhen.engines import Model
from breakswhen.errors import Error
from breakswhen.evaluate.audit import audit
from breakswhen.evaluate.cases import Case
from breakswhen.evaluate.hindsight import Hindsight, latest_of
from breakswhen.evaluate.judge import judge
from breakswhen.evaluate.opening import Opener
from breakswhen.evaluate.results import CaseResult, by_location
from breakswhen.findings import Review
from breakswhen.review import prompts
from breakswhen.scanners import learn_secrets
from breakswhen.settings import Settings
from breakswhen.store.cache import digest
from breakswhen.trace import Trace

# One review then gives the figures of every floor.
_UNFILTERED = {"min_confidence": 0, "only_proved": False, "fail_on": None}


@dataclass(frozen=True)
class Contender:
    """A model or an ensemble, with the built-in brief or another."""

    name: str
    model: tuple[str, ...]
    brief: str | None = None

    @property
    def prompts(self) -> str:
        """A hash of the prompts that this contender is given."""
        built_in = prompts.fingerprint()
        return built_in if self.brief is None else digest(built_in, self.brief)[: len(built_in)]


@dataclass(frozen=True)
class Graders:
    """The models that grade reviews: a judge matches findings to known bugs, an auditor checks the rest."""

    judge: Model | None = None
    auditor: Model | None = None
    judge_is_optional: bool = False
    """Whether a case whose judging fails is matched by location, and not failed."""


@dataclass(frozen=True)
class Runner:
    """Reviews cases as every other front door does, and has them graded."""

    opener: Opener
    reviewer: Reviewer
    budget: Budget
    contenders: Sequence[Contender]
    graders: Graders

    async def estimate(self, case: Case) -> Need:
        """What `case` would typically use if no reply were stored, and the most that a call must reserve."""
        own, total, reservations = self._for(case), Usage(), [Usage()]
        # A case that cannot be planned costs nothing, and its review will say why.
        with suppress(Error), own.opener.open_case(case) as change:
            for contender in self.contenders:
                planned = await own._job(change, contender).plan()
                total += planned.estimate
                models = planned.setup.panel.models
                reservations += [
                    model.least_reservation(each) for model in models for each in planned.requests
                ]
            # A judge reads about what a review starts with, and an auditor looks about as much as one.
            for request in planned.requests[:1]:
                if self.graders.judge and case.bugs:
                    total += self.graders.judge.estimate(replace(request, looker=None))
                if self.graders.auditor:
                    total += self.graders.auditor.estimate(request)
        return Need(total, max(reservations, key=lambda call: (call.cost_usd or 0, call.tokens)))

    async def run(
        self, cases: Sequence[Case], jobs: int, show_done: Callable[[int], None]
    ) -> list[list[CaseResult]]:
        """For each case, the result of each contender. `jobs` cases are open at once."""
        open_cases = asyncio.Semaphore(jobs)

        async def run_one(case: Case) -> list[CaseResult]:
            async with open_cases:
                try:
                    return await self._for(case)._run_case(case)
                except Error as error:
                    return [_result(case, _failed(error))] * len(self.contenders)

        tasks = [asyncio.create_task(run_one(case)) for case in cases]
        for done, task in enumerate(asyncio.as_completed(tasks)):
            show_done(done)
            await task
        return [task.result() for task in tasks]

    async def _run_case(self, case: Case) -> list[CaseResult]:
        with self.opener.open_case(case) as change:
            case = replace(case, day=case.day or _day(change))
            results = await asyncio.gather(*(self._review(case, change, each) for each in self.contenders))
            results = await self._judged(case, change, results)
            return await self._audited(change, results)

    async def _review(self, case: Case, change: Change, contender: Contender) -> CaseResult:
        job = self._job(change, contender)
        try:
            review = await job.review()
        except Error as error:
            review = _failed(error)
        result = _result(case, replace(review, calls=(*job.gateway.calls, *job.gateway.reused)))
        return replace(result, looks=tuple(tuple(map(str, each)) for each in job.gateway.look_rounds))

    async def _judged(self, case: Case, change: Change, results: list[CaseResult]) -> list[CaseResult]:
        if not (self.graders.judge and case.bugs) or _all_failed(results):
            return results
        try:
            return await judge(self.graders.judge, self.opener, case, change, self._settings(change), results)
        except Error as error:
            reason = f"the judge failed: {error.in_full}"
            if self.graders.judge_is_optional:
                return [replace(result, notes=(f"Matched by location, as {reason}",)) for result in results]
            return [replace(r, status="failed", reasons=(*r.reasons, reason)) for r in results]

    async def _audited(self, change: Change, results: list[CaseResult]) -> list[CaseResult]:
        if not self.graders.auditor or _all_failed(results):
            return results
        try:
            settings, hindsight = self._settings(change), None
            if any(result.outside_key for result in results) and (latest := latest_of(change)):
                await learn_secrets(latest, settings, self.opener.environ)
                hindsight = Hindsight(change, latest, (*settings.ignore, *self._settings(latest).ignore))
            return await audit(self.graders.auditor, change, settings, hindsight, results)
        except Error as error:
            reason = f"the audit failed: {error.in_full}"
            return [
                r if r.status == "failed" else replace(r, status="partial", reasons=(*r.reasons, reason))
                for r in results
            ]

    def _job(self, change: Change, contender: Contender) -> ReviewJob:
        settings = self._settings(change)
        # No other model may answer, or its figures would stand under the contender's name.
        routes = tuple(route.model_copy(update={"model": None}) for route in settings.routes)
        alone = {"model": contender.model, "routes": routes, "fallback_models": ()}
        settings = settings.model_copy(update=_UNFILTERED | alone)
        job = self.reviewer.prepare(change, settings, budget=self.budget, brief=contender.brief)
        return job.without_overview()

    def _for(self, case: Case) -> "Runner":
        """A reviewer for one case.

        With a masker of its own: what one case teaches a masker must not alter the prompts of another.
        """
        shared = self.reviewer

        def log(event: str, fields: Mapping[str, object]) -> None:
            if event != "stage":  # The progress shown is that of the whole run.
                shared.trace(event, **{"case": case.id, **fields})

        own = Reviewer(shared.directory, shared.sources, environ=shared.environ, trace=Trace((log,)))
        return replace(self, reviewer=own, opener=replace(self.opener, masker=own.masker))

    def _settings(self, change: Change) -> Settings:
        return self.reviewer.sources.settings(change.repository_settings())


def _day(change: Change) -> date | None:
    if not change.head_commit:
        return None
    return date.fromisoformat(change.git.text("log", "-1", "--format=%cs", change.head_commit, "--"))


def _all_failed(results: Sequence[CaseResult]) -> bool:
    return all(result.status == "failed" for result in results)


def _failed(error: Error) -> Review:
    return Review("failed", reasons=(error.in_full,))


def _result(case: Case, review: Review) -> CaseResult:
    catches = by_location(case.bugs, review.findings)
    return CaseResult(
        case.id, case.day, review.status, review.reasons, review.findings, catches, review.usage, case.commit
    )
