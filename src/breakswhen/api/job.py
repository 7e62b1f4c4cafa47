"""One open change, with all that its review needs.

The pipeline is imported only when it runs, so that `dismiss` and `fix` start quickly.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from breakswhen.change import Change
from breakswhen.findings import History, Review
from breakswhen.settings import Settings

if TYPE_CHECKING:
    from breakswhen.actions.assists import Kind
    from breakswhen.engines import Gateway
    from breakswhen.review.plan import Plan


@dataclass(frozen=True)
class ReviewJob:
    """Made by `Reviewer.open` or `Reviewer.prepare`, and usable for as long as its change is open."""

    change: Change
    settings: Settings
    gateway: "Gateway"
    history: History
    briefing: Mapping[str, Any]
    notes: tuple[str, ...] = ()
    """What the report should say about how the job was put together."""
    save: Callable[[Review], tuple[str, ...]] = lambda _: ()
    """Stores a finished review, and returns a note for each thing that could not be stored."""

    async def review(self) -> Review:
        """Review the change on the caller's event loop. The result has its history, and is not yet masked."""
        from breakswhen.review import pipeline

        review = await pipeline.review(
            self.change, self.settings, self.gateway, self.history, **self.briefing
        )
        review = replace(review, notes=(*self.notes, *review.notes))
        return replace(review, notes=(*review.notes, *self.save(review)))

    async def plan(self) -> "Plan":
        """The requests that a review would start with. Nothing is sent, and no key is needed."""
        from breakswhen.review.plan import plan

        return await plan(self.change, self.settings, self.gateway, self.history)

    async def assist(self, kind: "Kind", question: str = "") -> str:
        """An answer, a description, docstrings or tests, as masked Markdown."""
        from breakswhen.actions.assists import assist

        return await assist(
            kind, self.change, self.settings, self.gateway, question=question, history=self.history
        )
