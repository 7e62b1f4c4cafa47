"""One open change, with all that its review needs.

The pipeline is imported only when it runs, so that `dismiss` and `fix` start quickly.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from breakswhen.change import Change
from breakswhen.findings import History, Review
from breakswhen.settings import Settings
from breakswhen.trace import Trace

if TYPE_CHECKING:
    from breakswhen.actions.assists import AssistKind
    from breakswhen.engines import Gateway
    from breakswhen.review.plan import Plan
    from breakswhen.review.setup import Briefing


@dataclass(frozen=True)
class ReviewJob:
    """One change, ready to be reviewed.

    Made by `Reviewer.open` or `Reviewer.prepare`, and usable for as long as its change is open.
    """

    change: Change
    settings: Settings
    gateway: "Gateway"
    history: History
    briefing: "Briefing"
    environ: Mapping[str, str] = field(repr=False)
    trace: Trace
    notes: tuple[str, ...] = ()
    """What the report should say about how the job was put together."""
    save: Callable[[Review], tuple[str, ...]] = lambda _: ()
    """Stores a finished review, and returns a note for each thing that could not be stored."""

    async def review(self) -> Review:
        """Review the change on the caller's event loop. The result has its history, and is not yet masked."""
        from breakswhen.review import pipeline

        inputs = (self.change, self.settings, self.history, self.briefing)
        review = await pipeline.review(*inputs, gateway=self.gateway, environ=self.environ, trace=self.trace)
        review = replace(review, notes=(*self.notes, *review.notes))
        return replace(review, notes=(*review.notes, *self.save(review)))

    async def plan(self) -> "Plan":
        """The requests that a review would start with. Nothing is sent, and no key is needed."""
        from breakswhen.review import pipeline

        inputs = (self.change, self.settings, self.history, self.briefing)
        return await pipeline.plan(*inputs, gateway=self.gateway, environ=self.environ)

    async def assist(self, kind: "AssistKind", question: str = "") -> str:
        """An answer, a description, docstrings or tests, as masked Markdown."""
        from breakswhen.actions.assists import Assistant

        assistant = Assistant(self.change, self.settings, self.gateway, self.environ, self.trace)
        return await assistant.write(kind, question, self.history)

    async def commit_message(self) -> str:
        """A message for the change, in the manner of the project's recent ones."""
        from breakswhen.actions.assists import Assistant

        assistant = Assistant(self.change, self.settings, self.gateway, self.environ, self.trace)
        return await assistant.commit_message()

    def without_overview(self) -> "ReviewJob":
        """This job, but the model is not asked for the risk, the effort or a walkthrough."""
        return replace(self, briefing=replace(self.briefing, overview=False))
