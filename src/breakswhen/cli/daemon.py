"""`breakswhen daemon`."""

import dataclasses
import json
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import click

from breakswhen.cli.host import Host, open_host
from breakswhen.errors import UsageError
from breakswhen.settings import Sources
from breakswhen.stats.records import Activity
from breakswhen.trace import Trace

_config = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The host's settings file.",
)


@click.group("daemon")
def command() -> None:
    """Review many repositories within one budget, by polling GitHub, GitLab and Gitea.

    It is set up under [daemon] in the host's settings file, and needs the `daemon` extra.
    """


@command.command()
@_config
def run(config: Path | None) -> None:
    """Run one worker.

    It logs JSON lines to standard error. SIGTERM or Ctrl-C lets the jobs in hand finish, and a second one
    stops it at once.
    """
    os.umask(0o077)
    stop = _stop_on_signal()
    with _extra_required():
        from breakswhen.daemon.logs import log_to_stderr
        from breakswhen.daemon.service import serve
    with open_host({"config": config}) as host:
        log_to_stderr(host.masker)
        host.reviewer.trace = Trace()  # Lines of progress are not JSON.
        serve(host.reviewer, stop)


@command.command()
@_config
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def status(config: Path | None, as_json: bool) -> None:
    """Show the queue, the allowance, the breaker and who spent what."""
    with _extra_required():
        from breakswhen.daemon.database import open_database
        from breakswhen.daemon.status import read, render
    settings = Sources.read(os.environ, {}, config).settings()
    with open_database(settings.daemon, create=False) as database:
        now = database.run(read, settings)
    click.echo(json.dumps(dataclasses.asdict(now), indent=2) if as_json else render(now))


def daemon_activity(host: Host, since: date | None) -> Activity:
    """The daemon's records, for `stats`."""
    with _extra_required():
        from breakswhen.daemon import records
        from breakswhen.daemon.database import open_database
    with open_database(host.sources.settings().daemon, create=False) as database:
        return database.run(records.activity, since)


@contextmanager
def _extra_required() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = "install it with `pip install 'breakswhen[daemon]'`"
        raise UsageError(f"the daemon needs the `daemon` extra: {error}", remedy=remedy) from error


def _stop_on_signal() -> threading.Event:
    stop, numbers = threading.Event(), (signal.SIGINT, signal.SIGTERM)

    def drain(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        stop.set()

    for number in numbers:
        signal.signal(number, drain)
    return stop
