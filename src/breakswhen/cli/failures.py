"""The one place where a failure becomes a message and an exit code."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import click

from breakswhen import __version__
from breakswhen.cli.options import with_flags
from breakswhen.errors import Error

if TYPE_CHECKING:
    from breakswhen.secrets import Masker

_INTERRUPTED = 130


@contextmanager
def failures_reported(group: click.Context | None = None) -> Iterator[None]:
    try:
        yield
    except Error as error:
        _fail(group, *_worded(error, group), error.exit_code)
    except (KeyboardInterrupt, click.Abort):
        _fail(group, "interrupted", "", _INTERRUPTED)
    except BrokenPipeError:
        sys.exit(Error.exit_code)
    except OSError as error:
        _fail(group, re.sub(r"^\[Errno \d+\] ", "", str(error)), "", Error.exit_code)
    except (click.ClickException, click.exceptions.Exit):
        raise
    except Exception as error:  # noqa: BLE001 - Python's own exit code, 1, would read as a finding.
        remedy = f"this is a fault in breakswhen; please report it{_saved_traceback(error, _masker(group))}"
        _fail(group, f"unexpected {type(error).__name__}: {error}", remedy, Error.exit_code)


def _worded(error: Error, group: click.Context | None) -> tuple[str, str]:
    from breakswhen.settings import SettingsError

    message, remedy = str(error), error.remedy or ""
    if not group or not isinstance(group.command, click.Group) or isinstance(error, SettingsError):
        return message, remedy
    command = group.command.get_command(group, group.invoked_subcommand or "") or group.command
    return with_flags(message, command), with_flags(remedy, command)


def _saved_traceback(error: Exception, masker: "Masker") -> str:
    """Write the traceback to a private file, and return the words that name it."""
    import tempfile
    import traceback

    heading = f"breakswhen {__version__}, Python {sys.version} on {sys.platform}\n\n"
    text = masker.mask("".join([heading, *traceback.format_exception(error)]))
    try:
        handle, name = tempfile.mkstemp(prefix="breakswhen-crash-", suffix=".log")
        with os.fdopen(handle, "wb") as file:
            file.write(text.encode(errors="replace"))
    except OSError:
        return f", with this:\n{text}"
    return f", with {name}"


def _masker(group: click.Context | None) -> "Masker":
    """The run's masker, which also knows the keys in `.env` and the secrets in the change."""
    from breakswhen.secrets import Masker

    own: Masker | None = group.meta.get("masker") if group else None
    return own or Masker.for_environment(os.environ)


def _fail(group: click.Context | None, message: str, remedy: str, exit_code: int) -> NoReturn:
    from breakswhen.report import sanitize

    is_plain = os.environ.get("NO_COLOR") or "--no-color" in sys.argv
    for label, color, text in (("error:", "red", message), (" help:", "cyan", remedy)):
        if text:
            heading = label if is_plain else click.style(label, fg=color, bold=True)
            click.echo(f"{heading} {sanitize.terminal(_masker(group).mask(text))}", err=True)
    sys.exit(exit_code)
