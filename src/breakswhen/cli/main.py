"""The entry point, and the list of commands."""

import atexit
import gc
import importlib
import signal
import warnings
from collections.abc import Mapping

import click

from breakswhen import __version__
from breakswhen.cli.failures import failures_reported
from breakswhen.cli.streams import standard_streams

# Listed here so that `--help` imports none of them.
COMMANDS: Mapping[str, str] = {
    "review": "Review a change or a pull request. This is the default.",
    "fix": "Apply the fixes of findings in the last review.",
    "dismiss": "Hide findings of the last review, and teach later ones why.",
    "stats": "Count the findings raised, fixed and dismissed, and their cost.",
    "ask": "Ask a question about a change.",
    "describe": "Write a pull request description.",
    "docstrings": "Write docstrings for the changed code.",
    "tests": "Write tests, starting from the findings' breaking inputs.",
    "init": "Write a settings file for this repository.",
    "doctor": "Check the setup, and try the model on a planted bug.",
    "eval": "Measure review quality and cost on known cases.",
    "backtest": "See which of your own past regressions it would have caught.",
    "gc": "Clear the cache and stale scratch folders.",
    "mcp": "Serve reviews to a coding agent, over MCP.",
    "hook": "Review a coding agent's work whenever it stops.",
    "action": "Handle a GitHub Actions event.",
    "daemon": "Review many repositories within one budget.",
}
_ASSISTS = ("ask", "describe", "docstrings", "tests")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, name = ("assists", cmd_name) if cmd_name in _ASSISTS else (cmd_name, "command")
        command: click.Command = getattr(importlib.import_module(f"breakswhen.cli.{module}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else "-"
        is_for_review = "/" in first or (first.startswith("-") and first not in ("-h", "--help", "--version"))
        completing_a_command = ctx.resilient_parsing and not args
        return super().parse_args(
            ctx, ["review", *args] if is_for_review and not completing_a_command else args
        )

    def invoke(self, ctx: click.Context) -> object:
        with failures_reported(
            ctx
        ):  # Inside click's own handler, which would exit 1 on Ctrl-C or a closed pipe.
            return super().invoke(ctx)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="breakswhen")
def cli() -> None:
    """Review a code change with your own model, and hear only of defects with a breaking input.

    With no command, review the uncommitted work. `breakswhen review --help` lists the flags.
    """


def main() -> None:
    # Start-up is mostly imports, which make many objects and no garbage.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)  # Otherwise the exit sweeps all of an SDK's objects several times.
    # pydantic-ai drops a setting that a model would refuse, with a warning that is meant for programmers.
    warnings.filterwarnings("ignore", category=UserWarning, module="pydantic_ai")
    # asyncio winds down in good order only on SIGINT, which a shell's background job starts out ignoring.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in signal.Signals:  # Windows has no SIGHUP, and nohup ignores it.
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))
    with standard_streams(), failures_reported():
        cli(prog_name="breakswhen")
