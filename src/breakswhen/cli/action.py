"""`breakswhen action`."""

import os
import secrets
from dataclasses import replace
from typing import Any

import click

from breakswhen.action import outputs, systems
from breakswhen.bot.values import Handled
from breakswhen.cli.host import Host, open_host
from breakswhen.cli.options import host_options
from breakswhen.errors import Error
from breakswhen.findings import Review
from breakswhen.report.codequality import render as render_codequality


@click.command("action")
@click.option(
    "--codequality", is_flag=True, help="Print GitLab's Code Quality report, and log to standard error."
)
@host_options
def command(codequality: bool, **options: Any) -> None:
    """Handle the event that started this CI job, and write the step's outputs and summary.

    In GitHub Actions it reads the runner's GITHUB_* variables, and the token from GH_TOKEN. In GitLab CI the
    token is GITLAB_TOKEN, and on Gitea and Forgejo GITEA_TOKEN. Exit codes are as for `review`.
    """
    system = systems.detect(os.environ)
    last_lines = _stop_workflow_commands(err=codequality) if system.workflow_commands else []
    with open_host(options) as host:
        try:
            handled = _masked(systems.handle_event(system, host.reviewer), host)
        except Error as error:
            failed = Handled("failed", Review("failed", reasons=(error.in_full,)))
            _write(_masked(failed, host), host, codequality=codequality)
            raise
        host.stop_progress()
        click.echo(outputs.log(handled), err=codequality)
        _write(handled, host, codequality=codequality)
        last_lines += outputs.annotation_commands(handled)
    raise SystemExit(handled.exit_code)


def _write(handled: Handled, host: Host, *, codequality: bool) -> None:
    outputs.write(handled, host.environ)
    if codequality:
        click.echo(render_codequality(handled.review or Review("skipped")))


def _masked(handled: Handled, host: Host) -> Handled:
    review = handled.review and host.masked(handled.review)
    annotations = host.masker.mask_within(handled.annotations)
    return replace(handled, message=host.masker.mask(handled.message), review=review, annotations=annotations)


def _stop_workflow_commands(*, err: bool) -> list[str]:
    """Have the runner ignore workflow commands until we exit. Lines added to the result are printed then."""
    # The runner obeys commands in the log, where we quote the change.
    resume = secrets.token_hex(16)
    click.echo(f"::stop-commands::{resume}", err=err)
    last_lines = [f"::{resume}::"]
    click.get_current_context().find_root().call_on_close(lambda: click.echo("\n".join(last_lines), err=err))
    return last_lines
