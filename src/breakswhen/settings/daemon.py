"""Settings for the daemon."""

import re
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from pydantic_core import PydanticCustomError

from breakswhen.settings.forges import is_repository
from breakswhen.settings.section import Many, Section

Location = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


def _repository(name: str) -> str:
    if not (is_repository(name) or re.fullmatch(r"(?i)https?://[^\s@/]+/\S+", name)):
        raise PydanticCustomError("repository", "write each as OWNER/NAME on GitHub, or as its URL")
    return name.lower()


Repository = Annotated[str, AfterValidator(_repository)]


class Limit(Section):
    """The most that one rolling window may hold."""

    usd: PositiveFloat | None = None
    """In US dollars."""
    tokens: PositiveInt | None = None
    """In tokens, read and written."""


class Limits(Section):
    """Rolling windows. One that is unset does not limit."""

    five_hours: Limit = Field(default_factory=Limit)
    day: Limit = Field(default_factory=Limit)
    week: Limit = Field(default_factory=Limit)


class Allowance(Limits):
    """What all repositories together may spend."""

    share: Annotated[float, Field(gt=0, le=1)] = 1
    """The part of these limits that the daemon may use, where they describe a shared subscription."""


class Breaker(Section):
    """What follows a provider's quota error."""

    pause_minutes: PositiveFloat = 15
    """How long work pauses. Each further trip doubles it, up to 16 times."""
    quiet_minutes: PositiveFloat = 120
    """Each trip halves the allowance, and each stretch this long without one undoes a trip."""


class Pushes(Section):
    """Whether pushes to a pull request are reviewed."""

    review: bool = False
    """Review pushes too, and not only a new pull request."""
    commits: PositiveInt = 1
    """On GitHub, wait for this many commits since the last review. A rewrite that adds none counts as one."""
    minutes: NonNegativeFloat = 10
    """Wait until there has been no push for this long."""


class Polling(Section):
    """How often each forge is asked."""

    fastest_seconds: PositiveFloat = 10
    """The wait between polls of a repository in which something has just happened."""
    slowest_seconds: PositiveFloat = 600
    """The wait between polls of an idle repository, and of any near the rate limit."""
    per_second: PositiveFloat = 3
    """The most repositories of one forge that are polled in a second. Each takes three requests."""


class Telemetry(Section):
    """An OpenTelemetry span for each run. It needs the `otel` extra."""

    endpoint: str | None = None
    """The OTLP/HTTP address for traces, such as `http://localhost:4318/v1/traces`. Unset, nothing is sent."""
    detail: bool = False
    """Send URLs and error text too."""


class Daemon(Section):
    """What the daemon watches and may spend. Host-only, and the same for all workers of one database."""

    repositories: Many[Repository] = ()
    """The repositories to watch, each as its URL or, on GitHub, as `owner/name`."""
    app_id: PositiveInt | None = None
    """The id of a GitHub App to act as. Unset, the token in `GITHUB_TOKEN` or `GH_TOKEN` is used."""
    app_key_file: Location | None = None
    """The file that holds the App's private key."""
    database: str | None = None
    """A `postgresql://` URL, for workers on several hosts to share. Unset, a SQLite file in `state_dir`."""
    state_dir: Location = Field(default_factory=lambda: platformdirs.user_state_path("breakswhen"))
    """Where the SQLite file and the audit record are kept. Unset, the user's state folder."""
    concurrency: PositiveInt = 2
    """How many jobs each worker runs at once."""
    pace_seconds: NonNegativeFloat = 60
    """The least time between two uses of the model for one pull request. A job that comes sooner waits."""
    retry_seconds: PositiveFloat = 60
    """The wait before a job's second attempt. The third waits twice as long."""
    takeover_seconds: PositiveFloat = 60
    """How long a worker may be silent before another takes over its jobs."""
    max_pull_files: PositiveInt = 5_000
    """Refuse, before fetching it, a pull request with more changed files than this."""
    max_pull_lines: PositiveInt = 250_000
    """Refuse, before fetching it, a pull request with more changed lines than this."""
    min_free_mb: NonNegativeInt = 1_000
    """With less free disk than this, idle mirrors are deleted, and jobs wait if that is not enough."""
    mirror_days: PositiveFloat = 14
    """Delete the mirror of a repository after this long without a job."""
    guidelines_dir: Location | None = None
    """Markdown guidelines: at its top for all, and in `HOST/OWNER/` and `HOST/OWNER/NAME/` for those."""
    guidelines_tokens: PositiveInt = 8_000
    """The most tokens of those guidelines that may apply to one repository."""
    allowance: Allowance = Field(default_factory=Allowance)
    contributor: Limits = Field(default_factory=Limits)
    breaker: Breaker = Field(default_factory=Breaker)
    pushes: Pushes = Field(default_factory=Pushes)
    polling: Polling = Field(default_factory=Polling)
    telemetry: Telemetry = Field(default_factory=Telemetry)
