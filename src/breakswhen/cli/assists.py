"""`breakswhen ask`, `describe`, `docstrings` and `tests`."""

from typing import TYPE_CHECKING, Any

import click

from breakswhen.cli.options import Options, host_options, model_options, target_options, together

if TYPE_CHECKING:
    from breakswhen.actions.assists import AssistKind

_options = together(target_options, model_options, host_options)


@click.command()
@click.argument("question")
@_options
def ask(**options: Any) -> None:
    """Answer a QUESTION about uncommitted work, commits, a patch or a PULL_REQUEST."""
    _run("ask", options)


@click.command()
@_options
def describe(**options: Any) -> None:
    """Print a pull request description for uncommitted work, commits, a patch or a PULL_REQUEST."""
    _run("describe", options)


@click.command()
@_options
def docstrings(**options: Any) -> None:
    """Print the documentation comments that the changed code lacks, in its language's convention."""
    _run("docstrings", options)


@click.command()
@_options
def tests(**options: Any) -> None:
    """Review the change, then print tests in the project's framework, first for the breaking inputs."""
    _run("tests", options)


def _run(kind: "AssistKind", options: Options) -> None:
    import asyncio
    from dataclasses import replace

    from breakswhen.cli.host import open_host, open_job
    from breakswhen.report import sanitize, wording

    with open_host(options) as host, open_job(host, options) as job:
        gaps: list[str] = []

        async def write() -> str:
            if kind != "tests":
                return await job.assist(kind, options.get("question", ""))
            review = await job.review()
            gaps.extend(wording.reasons(review))
            return await replace(job, history=review.history).assist(kind)

        text = asyncio.run(write())
    click.echo(sanitize.terminal(text))
    for gap in gaps:
        host.tell(f"The review was not complete, so a defect may lack its test: {gap}")
    host.tell(wording.spending(job.gateway.budget.spent))
