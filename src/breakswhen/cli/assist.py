"""What `ask`, `describe`, `docstrings` and `tests` do once their flags are parsed."""

import asyncio

import click

from breakswhen.actions.assists import Kind, assist
from breakswhen.budget import Usage
from breakswhen.change import Change
from breakswhen.cli.host import open_host
from breakswhen.cli.options import Options
from breakswhen.cli.targets import local_rounds, open_target
from breakswhen.engines import Gateway
from breakswhen.report import sanitize, wording
from breakswhen.review import pipeline


def run(kind: Kind, options: Options) -> None:
    with open_host(options) as host, open_target(host, options) as change:
        gateway = host.gateway(host.sources.settings(change.repository_settings()))
        text, gaps = asyncio.run(_write(kind, change, gateway, options))
    click.echo(sanitize.terminal(text))
    for gap in gaps:
        host.tell(f"The review was not complete, so a defect may lack its test: {gap}")
    host.tell(wording.spending(sum((call.usage for call in gateway.calls), Usage())))


async def _write(kind: Kind, change: Change, gateway: Gateway, options: Options) -> tuple[str, list[str]]:
    """The text and, for tests, why the review that they start from is not complete."""
    settings, question = gateway.settings, options.get("question", "")
    rounds = local_rounds(change, settings, options)
    history, gaps = rounds.recall(), []
    if kind == "tests":
        review = await pipeline.review(change, settings, gateway, history)
        history, gaps = review.history, wording.reasons(review)
        rounds.remember(history)
    return await assist(kind, change, settings, gateway, question=question, history=history), gaps
