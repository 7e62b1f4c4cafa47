"""`breakswhen backtest`: its flags. `evaluating` does the work, and is imported only once they parse."""

from typing import Any

import click

from breakswhen.cli.eval import DAY, NEW_FILE, evaluation_options


@click.command("backtest")
@click.option(
    "--regressions",
    type=click.IntRange(min=0),
    default=10,
    metavar="N",
    help="Review the last N. Default 10.",
)
@click.option(
    "--ordinary",
    type=click.IntRange(min=0),
    default=10,
    metavar="N",
    help="Add N commits that no fix blamed. Default 10.",
)
@click.option("--since", type=DAY, metavar="DATE", help="Leave out commits before DATE.")
@click.option(
    "--save-cases", type=NEW_FILE, metavar="FILE", help="Write the cases for `eval`, and ask no model."
)
@click.option("--yes", is_flag=True, help="Do not ask before spending.")
@evaluation_options
def command(**options: Any) -> None:
    """Review the commits that later fixes blamed in this repository, and say how many bugs were caught.

    It takes as many cases as fit the caps, and states the cost first. The reviewer sees nothing later than
    the commit under review. Exit 3: a review did not finish, or not even one fits.
    """
    from breakswhen.cli.evaluating import backtest

    raise SystemExit(backtest(options))
