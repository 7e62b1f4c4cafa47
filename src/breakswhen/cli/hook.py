"""`breakswhen hook`."""

import os
import sys

import click


@click.group("hook")
def command() -> None:
    """Hooks for Claude Code, Codex, Copilot and Cursor. Each reads the agent's JSON on standard input."""


@command.command()
def start() -> None:
    """Note how a session found the repository, so that `stop` can tell what the agent did."""
    from breakswhen.hooks import on_start

    on_start(sys.stdin.buffer.read(), os.environ)


@command.command()
def stop() -> None:
    """Review the agent's work, and send it back with the serious findings.

    The answer is JSON on standard output. It exits 0 even if no review could run, and tells the user that.
    """
    from breakswhen.hooks import on_stop

    click.echo(on_stop(sys.stdin.buffer.read(), os.environ), nl=False)
