"""`breakswhen tests`: its flags. `assist` does the work, and is imported only once they parse."""

from typing import Any

import click

from breakswhen.cli.options import host_options, model_options, target_options


@click.command("tests")
@target_options
@model_options
@host_options
def command(**options: Any) -> None:
    """Review the change, then print tests in the project's framework, first for the breaking inputs."""
    from breakswhen.cli.assist import run

    run("tests", options)
