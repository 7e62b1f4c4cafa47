"""`breakswhen stats`."""

import os
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from breakswhen.cli.options import Options, host_options
from breakswhen.errors import UsageError

if TYPE_CHECKING:
    from breakswhen.stats.records import Activity


@click.command("stats")
@click.option("--repo", metavar="OWNER/REPO", help="Count this repository's pull requests, not this clone.")
@click.option("--daemon", is_flag=True, help="Count the daemon's reviews, not this clone's.")
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="Count from this day.")
@click.option("--json", is_flag=True, help="Print the figures as JSON.")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, allow_dash=True),
    is_flag=False,
    flag_value="-",
    metavar="[FILE]",
    help="Write a page with charts, by default to standard output.",
)
@host_options
def command(
    repo: str | None, daemon: bool, since: datetime | None, json: bool, html: str | None, **options: Any
) -> None:
    """Count the findings that were raised, fixed, dismissed and left open, and what they cost."""
    from breakswhen.stats import reports
    from breakswhen.stats.figures import statistics

    if repo and daemon:
        raise UsageError("--repo and --daemon cannot be used together")
    if json and html == "-":
        raise UsageError("--json and --html cannot both use standard output", remedy="give --html a file")
    first_day = since.date() if since else None
    scope = repo or ("the daemon's reviews" if daemon else "this clone")
    activity = _of_pull_requests(repo, first_day, options) if repo or daemon else _of_this_clone()
    stats = statistics(activity, f"{scope} since {first_day}" if since else scope, first_day)
    if html == "-":
        click.echo(reports.as_html(stats))
        return
    if html:
        Path(html).write_text(reports.as_html(stats), encoding="utf-8")
    click.echo(reports.as_json(stats) if json else reports.as_text(stats))


def _of_this_clone() -> "Activity":
    from breakswhen.change import Git
    from breakswhen.stats.ledger import ActivityLog
    from breakswhen.store.clone import clone_folder

    try:
        git = Git.discover(Path.cwd(), os.environ)
    except UsageError as error:
        raise UsageError(str(error), remedy="run it in a clone, or pass --repo or --daemon") from error
    return ActivityLog(clone_folder(git)).read()


def _of_pull_requests(repo: str | None, since: date | None, options: Options) -> "Activity":
    """The records of the pull requests of `repo`, or else of those that the daemon has reviewed."""
    from breakswhen.cli.host import open_host

    with open_host(options) as host:
        if repo:
            from breakswhen.cli.pull_request import repository_activity

            return repository_activity(host, repo, since)
        from breakswhen.cli.daemon import daemon_activity

        return daemon_activity(host, since)
