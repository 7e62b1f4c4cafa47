"""`breakswhen ask`: its flags. `assist` does the work, and is imported only once they parse."""

from typing import Any

import click

from breakswhen.cli.options import host_options, model_options, target_options


@click.command("ask")
@click.argument("question")
@target_options
@model_options
@host_options
def command(**options: Any) -> None:
    """Answer a QUESTION about uncommitted work, commits, a patch or a PULL_REQUEST."""
    from breakswhen.cli.assist import run

    run("ask", options)
