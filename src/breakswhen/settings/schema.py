"""The settings of a review."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
)

from breakswhen.findings import Category, Severity
from breakswhen.settings.daemon import Daemon
from breakswhen.settings.forges import Gitea, GitHub, GitLab, PullRequests
from breakswhen.settings.models import NamedModel
from breakswhen.settings.prove import Proofs
from breakswhen.settings.scanners import Scanners
from breakswhen.settings.section import AnyCase, Level, Many, Probability, Section

Lens = Literal["logic", "security", "performance", "tests", "style"]
Effort = Literal["minimal", "low", "medium", "high", "xhigh"]

ROUTED = ("model", "quick", "agent", "fan_out", "verify")
"""The settings that a route can replace."""


class Rule(Section):
    """A rule of the project. Breaking it is a finding of category `custom`."""

    text: Annotated[str, Field(min_length=1, max_length=2_000)]
    """The rule, in plain words."""
    severity: Level = Severity.IMPORTANT
    """The severity of a violation."""
    paths: Many[str] = ()
    """Globs of the files that it covers. Unset, all."""


class Gate(Section):
    """What the gate lets through."""

    skip: Many[Annotated[Category, AnyCase]] = ()
    """Categories that never block."""


class Route(Section):
    """A risk tier. The first route whose conditions all hold picks the model and the depth."""

    paths: Many[str] = ()
    """Holds if any reviewed file matches one of these globs."""
    only_paths: Many[str] = ()
    """Holds if every reviewed file matches one of these globs."""
    min_lines: NonNegativeInt = 0
    """Holds from this many changed lines."""
    max_lines: PositiveInt | None = None
    """Holds up to this many changed lines."""
    model: Many[str] | None = None
    """Replaces `model`."""
    quick: bool | None = None
    """Replaces `quick`."""
    agent: bool | None = None
    """Replaces `agent`."""
    fan_out: bool | None = None
    """Replaces `fan_out`."""
    verify: bool | None = None
    """Replaces `verify`."""


class Settings(Section):
    """All that a user can choose."""

    ignore: Many[str] = ()
    """Globs of files to leave out, as in `.gitignore`, with `{a,b}` for alternatives."""
    ignore_defaults: bool = True
    """Leave out lockfiles and vendored, generated, minified and snapshot files."""
    guidelines: Many[str] = ()
    """More files of the repository to read as review guidelines."""
    rules: tuple[Rule, ...] = ()
    """Rules of the project."""
    voice: Annotated[Literal["terse", "thorough"], AnyCase] = "terse"
    """How much the model explains."""
    language: Annotated[str, Field(min_length=1, max_length=40)] = "English"
    """The language that the model writes in."""
    min_confidence: Probability = 0.4
    """Hide findings that are less likely than this."""
    min_severity: Level = Severity.NIT
    """Hide milder findings, unless they trip the gate."""
    max_findings: NonNegativeInt = 5
    """Show this many findings in full, and the rest in short."""
    fix_confidence: Probability = 0.8
    """Offer a fix only for a finding at least this likely."""
    fail_on: Level | None = None
    """The gate: exit 1 on a finding this severe, and 3 on an incomplete review."""
    gate: Gate = Field(default_factory=Gate)
    pull_requests: PullRequests = Field(default_factory=PullRequests)

    model: Many[str] = ()
    """`PROVIDER:NAME`, or a name from `models`. Several make an ensemble. Unset, the key present picks."""
    base_url: str | None = None
    """The provider's endpoint."""
    models: Mapping[str, NamedModel] = {}
    """Models by a name of your choice."""
    fallback_models: Many[str] = ()
    """Models of the same provider to try, in order, when retries run out."""
    routes: tuple[Route, ...] = ()
    """Risk tiers. A flag overrides what a route picks."""
    timeout: PositiveFloat = 600
    """Seconds to wait for one reply."""
    effort: Annotated[Effort, AnyCase] | None = None
    """How hard the model thinks. Unset, the provider's default."""
    temperature: NonNegativeFloat | None = None
    """Sent only when set."""
    max_cost: NonNegativeFloat = 2
    """The hard cap on one review, in US dollars."""
    max_tokens: NonNegativeInt = 2_000_000
    """The hard cap on one review, in tokens."""
    max_files: PositiveInt = 3_000
    """Refuse a change with more files than this after exclusions."""
    max_lines: PositiveInt = 100_000
    """Refuse a change with more changed lines than this after exclusions."""
    context: bool = True
    """Show the model related code as well as the change."""
    evidence_tokens: PositiveInt | None = None
    """Tokens of related code in each request. Unset, it follows the size of the change."""
    paths: Many[str] = ()
    """Review only the files that match one of these globs. Unset, all."""
    quick: bool = False
    """Ask once, with related code gathered beforehand, and let the model look nothing up."""
    agent: bool = False
    """Let the model search for longer: up to `max_steps` rounds of looks."""
    max_steps: PositiveInt = 12
    """The most rounds of looks in a longer search."""
    fan_out: bool = False
    """Ask once for each lens."""
    lenses: Annotated[Many[Annotated[Lens, AnyCase]], Field(min_length=1)] = (
        "logic",
        "security",
        "performance",
        "tests",
    )
    """The lenses of `fan_out`."""
    verify: bool = False
    """Try to refute the findings in a second pass, with tools."""
    prove: bool = False
    """Run each finding's breaking input in a sandbox."""
    only_proved: bool = False
    """Show only the findings that were reproduced. The gate still sees all."""
    scan: bool = True
    """Run the scanners that are installed."""
    trust_workspace: bool = False
    """Let scanners load the repository's settings and plug-ins, which can run its code. Never for a fork."""
    cache: bool = True
    """Reuse earlier rounds and replies."""
    cache_dir: Annotated[Path, AfterValidator(Path.expanduser)] = Field(
        default_factory=lambda: platformdirs.user_cache_path("breakswhen")
    )
    """Where rounds, replies and mirrors are kept. Unset, the user's cache folder."""
    post: bool = False
    """Publish the review of a pull request."""
    apply_fixups: bool = False
    """Apply checked fixes after the review."""
    fixup_severity: Level = Severity.NIT
    """The most severe findings whose fixes `apply_fixups` applies."""
    scanners: Scanners = Field(default_factory=Scanners)
    proofs: Proofs = Field(default_factory=Proofs)
    github: GitHub = Field(default_factory=GitHub)
    gitlab: GitLab = Field(default_factory=GitLab)
    gitea: Gitea = Field(default_factory=Gitea)
    daemon: Daemon = Field(default_factory=Daemon)
