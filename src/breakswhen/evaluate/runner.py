"""Reviewing every case with every contender, side by side and under one budget."""

import asyncio
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from breakswhen.budget import Usage
from breakswhen.change import Change
from breakswhen.engines import Gateway, Model
from breakswhen.errors import Error
from breakswhen.evaluate.cases import Case
from breakswhen.evaluate.judge import judge
from breakswhen.evaluate.opening import Opener
from breakswhen.evaluate.results import Result, by_location
from breakswhen.findings import Review
from breakswhen.review import prompts
from breakswhen.review.pipeline import review
from breakswhen.review.plan import plan
from breakswhen.settings import Settings, Sources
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
        """A hash of the words that it is given."""
        built_in = prompts.fingerprint()
        return built_in if self.brief is None else digest(built_in, self.brief)[: len(built_in)]


@dataclass(frozen=True)
class Runner:
    """Runs the one pipeline on cases. Each review has a gateway of its own, so that its calls are known."""

    opener: Opener
    sources: Sources
    gateway: Gateway
    """That of the whole run, which holds its budget."""
    contenders: Sequence[Contender]
    judge: Model | None = None

    async def estimate(self, case: Case) -> Usage:
        """What the reviews of `case` would typically use, if no reply were stored."""
        total = Usage()
        # A case that cannot be planned costs nothing, and its review will say why.
        with suppress(Error), self.opener.open_case(case) as change:
            for contender in self.contenders:
                settings = self._settings(change, contender)
                total += (await plan(change, settings, Gateway(settings, self.gateway.environ))).estimate
        return total

    async def run(
        self, cases: Sequence[Case], jobs: int, show_done: Callable[[int], None]
    ) -> list[list[Result]]:
        """For each case, the result of each contender. `jobs` cases may be waiting for a model at once."""
        open_cases, processors = asyncio.Semaphore(jobs), asyncio.Semaphore(os.cpu_count() or 1)

        async def run_one(case: Case) -> list[Result]:
            async with open_cases:
                try:
                    return await self._run_case(case, processors)
                except Error as error:
                    return [_result(case, _failed(error))] * len(self.contenders)

        tasks = [asyncio.create_task(run_one(case)) for case in cases]
        for done, task in enumerate(asyncio.as_completed(tasks)):
            show_done(done)
            await task
        return [task.result() for task in tasks]

    async def _run_case(self, case: Case, processors: asyncio.Semaphore) -> list[Result]:
        with self.opener.open_case(case) as change:
            case = replace(case, day=case.day or _day(change))
            results = await asyncio.gather(
                *(self._review(case, change, c, processors) for c in self.contenders)
            )
            if not (self.judge and case.bugs) or all(result.status == "failed" for result in results):
                return results
            try:
                settings = self.sources.settings(change.repository_settings())
                return await judge(self.judge, self.opener, case, change, settings, results)
            except Error as error:
                reason = f"the judge failed: {error.in_full}"
                return [replace(r, status="failed", reasons=(*r.reasons, reason)) for r in results]

    async def _review(
        self, case: Case, change: Change, contender: Contender, processors: asyncio.Semaphore
    ) -> Result:
        settings, waiting = self._settings(change, contender), asyncio.Event()

        def notice(event: str, fields: Mapping[str, object]) -> None:
            if event == "request":
                waiting.set()
            if event != "stage":  # The progress shown is that of the whole run.
                self.gateway.trace(event, **{"case": case.id, **fields})

        gateway = Gateway(settings, self.gateway.environ, Trace((notice,)), self.gateway.budget)
        # Gathering evidence takes a processor, and waiting for a model does not.
        async with processors:
            task = asyncio.create_task(review(change, settings, gateway, brief=contender.brief))
            task.add_done_callback(lambda _: waiting.set())
            await waiting.wait()
        try:
            done = await task
        except Error as error:
            done = _failed(error)
        return _result(case, replace(done, calls=(*gateway.calls, *gateway.reused)))

    def _settings(self, change: Change, contender: Contender) -> Settings:
        settings = self.sources.settings(change.repository_settings())
        # No other model may answer, or its figures would stand under the contender's name.
        routes = tuple(route.model_copy(update={"model": None}) for route in settings.routes)
        alone = {"model": contender.model, "routes": routes, "fallback_models": ()}
        return settings.model_copy(update=_UNFILTERED | alone)


def _day(change: Change) -> date | None:
    if not change.head_commit:
        return None
    return date.fromisoformat(change.git.text("log", "-1", "--format=%cs", change.head_commit, "--"))


def _failed(error: Error) -> Review:
    return Review("failed", reasons=(error.in_full,))


def _result(case: Case, done: Review) -> Result:
    catches = by_location(case.bugs, done.findings)
    return Result(case.id, case.day, done.status, done.reasons, done.findings, catches, done.usage)
