"""The CI systems that `breakswhen action` runs in."""

import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from breakswhen.api import Reviewer
from breakswhen.bot.handler import handle
from breakswhen.bot.values import Bot, Handled
from breakswhen.errors import UsageError
from breakswhen.forges import table
from breakswhen.forges.base import Connection
from breakswhen.forges.fetch import Fetcher
from breakswhen.forges.gitea import events as gitea_events
from breakswhen.forges.github import client, events
from breakswhen.forges.github.addresses import Endpoints
from breakswhen.forges.github.credentials import Token
from breakswhen.forges.gitlab import events as gitlab_events
from breakswhen.forges.values import Ignored, Trigger

Environ = Mapping[str, str]


@dataclass(frozen=True)
class CiSystem:
    """How one CI system tells a job what happened, and where."""

    variable: str
    """It is set in this system's jobs. The first system whose variable is set is used."""
    event: Callable[[Environ], Trigger | Ignored]
    connect: Callable[[Reviewer], AbstractContextManager[Connection]]
    job_url: Callable[[Environ, str], str | None]
    """The page with the job's log, given the repository."""
    workflow_commands: bool = False
    """Whether the runner obeys `::command::` lines in the log."""


def detect(environ: Environ) -> CiSystem:
    if system := next((each for each in SYSTEMS if each.variable in environ), None):
        return system
    remedy = "elsewhere, run `breakswhen review owner/repo#N --post`"
    raise UsageError(
        "this command runs in GitHub Actions or other CI, and finds no event here", remedy=remedy
    )


def event_file(environ: Environ) -> tuple[str, Any]:
    """The name and the payload of the event, from a runner of GitHub's kind."""
    try:
        return environ.get("GITHUB_EVENT_NAME", ""), json.loads(
            Path(environ.get("GITHUB_EVENT_PATH", "")).read_bytes()
        )
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read the event in GITHUB_EVENT_PATH: {error}") from error


def _connect_github(reviewer: Reviewer) -> AbstractContextManager[Connection]:
    environ, settings = reviewer.environ, reviewer.sources.settings()
    api = environ.get("GITHUB_API_URL", settings.github.api_url)
    endpoints = Endpoints.of(api, environ.get("GITHUB_GRAPHQL_URL"), environ.get("GITHUB_SERVER_URL"))
    fetcher = Fetcher(environ, settings.cache_dir / "mirrors", reviewer.masker)
    return client.connect(
        endpoints, Token.find(environ, endpoints.host), fetcher, login=settings.github.bot_login
    )


def _run_url(environ: Environ, repository: str) -> str | None:
    server, run = environ.get("GITHUB_SERVER_URL"), environ.get("GITHUB_RUN_ID")
    return server and run and f"{server}/{repository}/actions/runs/{run}"


def _connect(kind: str, server_variable: str, reviewer: Reviewer) -> AbstractContextManager[Connection]:
    """Connect to the runner's own forge, unless the host's settings name another server."""
    settings = reviewer.sources.settings()
    if "url" not in (keys := table.settings_of(kind, settings)).model_fields_set:
        keys = keys.model_copy(update={"url": reviewer.environ.get(server_variable)})
    return table.connect(kind, settings.model_copy(update={kind: keys}), reviewer.environ, reviewer.masker)


SYSTEMS = (
    CiSystem(
        "GITLAB_CI",
        gitlab_events.from_variables,
        partial(_connect, "gitlab", "CI_SERVER_URL"),
        lambda environ, _: environ.get("CI_JOB_URL"),
    ),
    CiSystem(
        "GITEA_ACTIONS",  # Forgejo's runner sets it too. Both also set GitHub's variables.
        lambda environ: gitea_events.from_event(*event_file(environ)),
        partial(_connect, "gitea", "GITHUB_SERVER_URL"),
        lambda *_: None,
        workflow_commands=True,
    ),
    CiSystem(
        "GITHUB_EVENT_NAME",
        lambda environ: events.from_event(*event_file(environ)),
        _connect_github,
        _run_url,
        workflow_commands=True,
    ),
)


def handle_event(system: CiSystem, reviewer: Reviewer) -> Handled:
    trigger = system.event(reviewer.environ)
    if isinstance(trigger, Ignored):
        return Handled.skipped(trigger.reason)
    with system.connect(reviewer) as connection:
        report_url = system.job_url(reviewer.environ, trigger.repository)
        return handle(trigger, Bot(connection.forge(trigger.repository), reviewer, report_url=report_url))
