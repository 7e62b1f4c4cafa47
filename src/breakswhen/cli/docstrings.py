"""`breakswhen docstrings`: its flags. `assist` does the work, and is imported only once they parse."""

from typing import Any

import click

from breakswhen.cli.options import host_options, model_options, target_options


@click.command("docstrings")
@target_options
@model_options
@host_options
def command(**options: Any) -> None:
    """Print the documentation comments that the changed code lacks, in its language's convention."""
    from breakswhen.cli.assist import run

    run("docstrings", options)
