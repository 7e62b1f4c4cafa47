"""All that a review settles before it reads any evidence: the files, the models and the instructions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from breakswhen import __version__
from breakswhen.change import Change
from breakswhen.engines import Gateway, Panel
from breakswhen.evidence import FORMAT
from breakswhen.review import prompts
from breakswhen.review.guidelines import Guidelines, read_guidelines
from breakswhen.review.routing import routed
from breakswhen.review.scope import Scope, select
from breakswhen.scanners import availability
from breakswhen.settings import Settings
from breakswhen.store.cache import digest

_SHAPE_A_REPLY = {"voice", "language", "context", "evidence_tokens", "agent", "fan_out", "lenses", "verify"}
_SHAPE_A_SCAN = {"scan", "scanners", "trust_workspace", "ignore"}


@dataclass(frozen=True)
class Briefing:
    """What a front door adds to the instructions."""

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


@dataclass(frozen=True)
class Setup:
    """A change, and how it is to be reviewed."""

    change: Change
    scope: Scope
    settings: Settings
    gateway: Gateway
    panel: Panel
    guidelines: Guidelines
    briefing: Briefing

    @classmethod
    def of(
        cls, change: Change, settings: Settings, gateway: Gateway, briefing: Briefing, *, sending: bool
    ) -> "Setup":
        scope = select(change, settings)
        settings = settings if settings.model == ("none",) else routed(settings, scope.files)
        panel = gateway.panel(settings.model, sending=sending and bool(scope.files))
        guidelines = read_guidelines(change, scope.by_path, settings, briefing.guidelines)
        return cls(change, scope, settings, gateway, panel, guidelines, briefing)

    @cached_property
    def key(self) -> str:
        """Under another key, no earlier verdict on a hunk holds."""
        return digest(
            __version__,
            prompts.fingerprint(),
            [model.key for model in self.panel.models],
            self.settings.model_dump(include=_SHAPE_A_REPLY),
            [self.guidelines.documents, self.guidelines.rules, self.briefing],
        )[:16]

    @cached_property
    def trees(self) -> str:
        """Equal only for a review that would repeat this one in every step."""
        scanners = availability(self.settings, self.gateway.environ) if self.settings.scan else ()
        return digest(
            [self.key, self.change.base.oid, self.change.head.oid, self.scope.coverage],
            [self.settings.model_dump(include=_SHAPE_A_SCAN), scanners],
        )[:16]

    def instructions(self, paths: Collection[str]) -> str:
        language = self.settings.language
        voice = prompts.text(self.settings.voice) + (
            "" if language == "English" else f" Write in {language}."
        )
        paragraphs = [
            self.briefing.brief or prompts.text("review"),
            f"{prompts.text('reply')} {voice}",
            f"{FORMAT} {prompts.text('ground-rules')}",
            *([prompts.text("tools")] if self.settings.agent else []),
            *self.guidelines.text_for(paths),
        ]
        return "\n\n".join(paragraph.strip() for paragraph in paragraphs)

    @property
    def tasks(self) -> dict[str, str]:
        """What is asked of each unit, by the name of the lens."""
        lenses = self.settings.lenses if self.settings.fan_out else ()
        tasks: dict[str, str] = {lens: prompts.text(f"lenses/{lens}") for lens in lenses} or {"review": ""}
        if issues := self.briefing.requirements:
            tasks["requirements"] = (
                f"{prompts.text('lenses/requirements')}\n\n{prompts.untrusted('issues', issues)}"
            )
        return tasks
