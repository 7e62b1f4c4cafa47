"""`breakswhen mcp`."""

import importlib.util
import os
from pathlib import Path

import click

from breakswhen.errors import UsageError


@click.command("mcp")
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The host's settings file.",
)
def command(config: Path | None) -> None:
    """Serve `review`, `fix` and `dismiss` to a coding agent, over MCP on standard input and output."""
    if not importlib.util.find_spec("mcp"):
        raise UsageError("the MCP SDK is not installed", remedy="reinstall with the extra `mcp`")
    import asyncio

    from breakswhen.mcp.server import ReviewServer

    asyncio.run(ReviewServer(dict(os.environ), config).serve())
