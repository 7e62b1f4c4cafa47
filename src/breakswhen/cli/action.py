"""`breakswhen action`: one event of GitHub Actions goes to the handler, and its outcome to the runner."""

import json
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from breakswhen.bot.handler import handle
from breakswhen.bot.values import Bot, Outcome
from breakswhen.cli.host import Host, open_host
from breakswhen.cli.options import host_options
from breakswhen.cli.runner import report
from breakswhen.errors import Error, UsageError
from breakswhen.findings import Review
from breakswhen.forges.fetch import Fetcher
from breakswhen.forges.github.addresses import Endpoints
from breakswhen.forges.github.client import connect
from breakswhen.forges.github.credentials import Token
from breakswhen.forges.github.events import from_event
from breakswhen.forges.values import Ignored, Trigger


@click.command("action")
@host_options
def command(**options: Any) -> None:
    """Handle the event that started this GitHub Actions job, and write the step's outputs and summary.

    It reads the runner's GITHUB_* variables, and the token from GH_TOKEN. Exit codes are as for `review`.
    """
    _stop_workflow_commands()
    with open_host(options) as host:
        try:
            trigger = _read_event(host.environ)
            outcome = _ignored(trigger) if isinstance(trigger, Ignored) else _handle(trigger, host)
        except Error as error:
            report(Outcome("failed", Review("failed", reasons=(error.in_full,))), host, log=False)
            raise
        report(outcome, host)
    raise SystemExit(outcome.exit_code)


def _stop_workflow_commands() -> None:
    """The runner obeys commands that it finds in the log, where we quote the change and the model."""
    resume = secrets.token_hex(16)
    click.echo(f"::stop-commands::{resume}")
    click.get_current_context().find_root().call_on_close(lambda: click.echo(f"::{resume}::"))


def _read_event(environ: Mapping[str, str]) -> Trigger | Ignored:
    if not {"GITHUB_EVENT_NAME", "GITHUB_EVENT_PATH"} <= environ.keys():
        remedy = "elsewhere, run `breakswhen review owner/repo#N --post`"
        raise UsageError("this command runs in GitHub Actions, and finds no event here", remedy=remedy)
    try:
        payload = json.loads(Path(environ["GITHUB_EVENT_PATH"]).read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read the event in GITHUB_EVENT_PATH: {error}") from error
    return from_event(environ["GITHUB_EVENT_NAME"], payload)


def _ignored(event: Ignored) -> Outcome:
    return Outcome(f"skipped: {event.reason}", Review("skipped", reasons=(event.reason,)))


def _handle(trigger: Trigger, host: Host) -> Outcome:
    environ, settings = host.environ, host.sources.settings()
    api = environ.get("GITHUB_API_URL", settings.github.api_url)
    at = Endpoints.of(api, environ.get("GITHUB_GRAPHQL_URL"), environ.get("GITHUB_SERVER_URL"))
    token = Token.find(environ, at.host)
    masker, run = host.masker.knowing(token.text), environ.get("GITHUB_RUN_ID")
    fetcher = Fetcher(environ, settings.cache_dir / "mirrors", masker)
    with connect(at, token, fetcher, login=settings.github.bot_login) as github:
        forge = github.forge(trigger.repository)
        report_url = run and f"{at.server}/{trigger.repository}/actions/runs/{run}"
        return handle(trigger, Bot(forge, host.sources, environ, masker, host.gateway, report_url=report_url))
