"""`breakswhen eval`: its flags. `evaluating` does the work, and is imported only once they parse."""

from pathlib import Path
from typing import Any

import click

from breakswhen.cli.options import F, depth_options, host_options, model_options, together

DAY = click.DateTime(["%Y-%m-%d"])
NEW_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


def evaluation_options(function: F) -> F:
    """The flags that `backtest` has too."""
    return together(
        click.option(
            "--judge",
            metavar="MODEL",
            help="Match findings to bugs by meaning, or with `none` by location. "
            "Default: `none` for eval, the first model for backtest.",
        ),
        click.option(
            "--audit", metavar="MODEL", help="Have MODEL call each other finding real, moot or false."
        ),
        click.option(
            "--brief",
            "briefs",
            multiple=True,
            type=click.File(encoding="utf-8-sig", errors="replace"),
            metavar="FILE",
            help="Also review with this brief in place of the built-in one. Repeat for several.",
        ),
        click.option("--ensemble", is_flag=True, help="Measure the models together, and not each alone."),
        click.option("--split", type=DAY, metavar="DATE", help="Also report the cases from DATE onward."),
        click.option("--min-confidence", type=float, metavar="P", help="The headline floor. Default 0.4."),
        click.option(
            "--jobs", type=click.IntRange(min=1), default=8, metavar="N", help="Cases at once. Default 8."
        ),
        click.option("--json", is_flag=True, help="Print the report as JSON."),
        click.option(
            "--html", type=NEW_FILE, metavar="FILE", help="Also write a report with a plot and each case."
        ),
        model_options,
        depth_options,
        host_options,
    )(function)


@click.command("eval")
@click.argument("cases", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--clones",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Holds the clone of each case's repository, as DIR/owner/name.",
)
@click.option("--evidence", is_flag=True, help="Ask no model: report how many bug sites the prompts show.")
@evaluation_options
def command(**options: Any) -> None:
    """Review CASES whose bugs are known, and report precision, recall and cost for each model.

    CASES are JSON Lines files or folders. With none, a small built-in set is used. --max-cost and
    --max-tokens cover the whole run, and a rerun pays only for what is missing. Exit 3: a review did not
    finish.
    """
    from breakswhen.cli.evaluating import evaluate

    raise SystemExit(evaluate(options))
