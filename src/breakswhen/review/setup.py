"""All that a review settles first: the files, the models and the guidelines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from breakswhen.change import Change, FileChange
from breakswhen.change.exclusions import globs
from breakswhen.engines import Gateway, Panel
from breakswhen.evidence import Looker
from breakswhen.review.guidelines import Guidelines, read_guidelines
from breakswhen.review.scope import Scope, select
from breakswhen.settings import Settings
from breakswhen.settings.schema import ROUTED, Route

USUAL_ROUNDS = 4
"""The most rounds of looks, unless the user asks for a longer search."""


@dataclass(frozen=True)
class Briefing:
    """What the model is told besides the change and the repository's own guidelines."""

    guidelines: Mapping[str, str] = field(default_factory=dict)
    """The host's own guidelines, by name."""
    requirements: str = ""
    """Linked issues, whose acceptance criteria get a lens of their own."""
    brief: str | None = None
    """Replaces the review brief, so that an evaluation can compare two."""
    intent: str = ""
    """What the user says that the change is meant to do."""
    remarks: tuple[str, ...] = ()
    """What trusted people have already said about the change, which the model is not to repeat."""
    overview: bool = True
    """Whether to ask for the risk, the effort and a walkthrough, which not every report shows."""


@dataclass(frozen=True)
class Setup:
    """A change, and how it is to be reviewed."""

    change: Change
    scope: Scope
    settings: Settings
    panel: Panel
    guidelines: Guidelines
    briefing: Briefing

    @classmethod
    def of(
        cls, change: Change, settings: Settings, gateway: Gateway, briefing: Briefing, *, sending: bool
    ) -> "Setup":
        """Select the files, the models and the guidelines.

        Unless the models are for `sending`, they need no key.
        """
        scope = select(change, settings)
        settings = settings if settings.model == ("none",) else _routed(settings, scope.files)
        panel = gateway.panel(settings.model, sending=sending and bool(scope.files))
        guidelines = read_guidelines(change, scope.by_path, settings, briefing.guidelines)
        return cls(change, scope, settings, panel, guidelines, briefing)

    @cached_property
    def looker(self) -> Looker:
        return Looker(self.change, self.scope.files, self.settings.ignore)

    @property
    def rounds(self) -> int:
        """How many rounds of looks a model gets. A patch that fits no checkout has nothing to look at."""
        settings = self.settings
        if settings.agent:
            return settings.max_steps
        is_quick = settings.quick or not settings.context or self.change.excerpts
        return 0 if is_quick else min(USUAL_ROUNDS, settings.max_steps)


def _routed(settings: Settings, files: Sequence[FileChange]) -> Settings:
    """`settings`, with the model and the depth of the first route whose conditions the change meets."""
    for route in settings.routes:
        if _holds(route, files):
            return settings.model_copy(update=route.model_dump(include=set(ROUTED), exclude_none=True))
    return settings


def _holds(route: Route, files: Sequence[FileChange]) -> bool:
    size = sum(file.size for file in files)
    paths = {side.path for file in files for side in file.entry.sides}
    return (
        route.min_lines <= size <= (route.max_lines or size)
        and (not route.paths or any(map(globs(route.paths).match_file, paths)))
        and (not route.only_paths or all(map(globs(route.only_paths).match_file, paths)))
    )
