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


@click.command("action")
@host_options
def command(**options: Any) -> None:
    """Handle the event that started this CI job, and write the step's outputs and summary.

    In GitHub Actions it reads the runner's GITHUB_* variables, and the token from GH_TOKEN. Exit codes are
    as for `review`.
    """
    system = systems.detect(os.environ)
    last_lines = _stop_workflow_commands() if system.workflow_commands else []
    with open_host(options) as host:
        try:
            handled = _masked(systems.handle_event(system, host.reviewer), host)
        except Error as error:
            failed = Handled("failed", Review("failed", reasons=(error.in_full,)))
            outputs.write(_masked(failed, host), host.environ)
            raise
        host.stop_progress()
        click.echo(outputs.log(handled))
        outputs.write(handled, host.environ)
        last_lines += outputs.annotation_commands(handled)
    raise SystemExit(handled.exit_code)


def _masked(handled: Handled, host: Host) -> Handled:
    review = handled.review and host.masked(handled.review)
    annotations = host.masker.mask_within(handled.annotations)
    return replace(handled, message=host.masker.mask(handled.message), review=review, annotations=annotations)


def _stop_workflow_commands() -> list[str]:
    """The runner obeys commands in the log, where we quote the change. Returns the lines to end it with."""
    resume = secrets.token_hex(16)
    click.echo(f"::stop-commands::{resume}")
    last_lines = [f"::{resume}::"]
    click.get_current_context().find_root().call_on_close(lambda: click.echo("\n".join(last_lines)))
    return last_lines
