"""The entry point, and the one place where a failure becomes a message and an exit code."""

import gc
import importlib
import os
import re
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NoReturn

import click

from breakswhen import __version__
from breakswhen.cli.streams import standard_streams
from breakswhen.errors import Error

# Listed here so that `--help` imports none of them.
COMMANDS: Mapping[str, str] = {
    "review": "Review a change or a pull request. This is the default.",
    "ask": "Ask a question about a change.",
    "describe": "Write a pull request description.",
    "docstrings": "Write docstrings for the changed code.",
    "tests": "Write tests, starting from the findings' breaking inputs.",
    "init": "Write a settings file for this repository.",
    "doctor": "Check the setup, and try the model on a planted bug.",
    "eval": "Measure review quality and cost on known cases.",
    "backtest": "See which of your own past regressions it would have caught.",
    "gc": "Clear the cache and stale scratch folders.",
    "action": "Handle a GitHub Actions event.",
    "daemon": "Review many repositories within one budget.",
}
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"breakswhen.cli.{cmd_name}").command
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
        with _failures_told(
            ctx
        ):  # Inside click's own handler, which would exit 1 on Ctrl-C or a closed pipe.
            return super().invoke(ctx)


@contextmanager
def _failures_told(ctx: click.Context | None = None) -> Iterator[None]:
    try:
        yield
    except Error as error:
        _fail(_worded(str(error), error, ctx), _worded(error.remedy or "", error, ctx), error.exit_code)
    except (KeyboardInterrupt, click.Abort):
        _fail("interrupted", None, _INTERRUPTED)
    except BrokenPipeError:
        sys.exit(Error.exit_code)
    except OSError as error:
        _fail(re.sub(r"^\[Errno \d+\] ", "", str(error)), None, Error.exit_code)
    except (click.ClickException, click.exceptions.Exit):
        raise
    except Exception as error:  # noqa: BLE001 - Python's own exit code, 1, would read as a finding.
        import traceback

        where = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"unexpected {type(error).__name__} at {where.filename}:{where.lineno}: {error}"
        _fail(cause, "this is a fault in breakswhen; please report it", Error.exit_code)


def _worded(text: str, error: Error, ctx: click.Context | None) -> str:
    from breakswhen.cli.options import with_flags
    from breakswhen.settings import SettingsError

    command = ctx and cli.get_command(ctx, ctx.invoked_subcommand or "")
    return with_flags(text, command) if command and not isinstance(error, SettingsError) else text


def _fail(message: str, remedy: str | None, exit_code: int) -> NoReturn:
    from breakswhen.report import sanitize
    from breakswhen.secrets import Masker

    masker = Masker.for_environment(os.environ)
    is_plain = os.environ.get("NO_COLOR") or "--no-color" in sys.argv
    for label, color, text in (("error:", "red", message), (" help:", "cyan", remedy)):
        if text:
            heading = label if is_plain else click.style(label, fg=color, bold=True)
            click.echo(f"{heading} {sanitize.terminal(masker.mask(text))}", err=True)
    sys.exit(exit_code)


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
    gc.set_threshold(100_000)
    # asyncio winds down in good order only on SIGINT, which a shell's background job starts out ignoring.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))
    with standard_streams(), _failures_told():
        cli(prog_name="breakswhen")
