"""`breakswhen fix`."""

import sys
from typing import Any

import click

from breakswhen.cli.options import host_options

_COLORS = {"+": "green", "-": "red", "@": "cyan"}


@click.command("fix")
@click.argument("numbers", nargs=-1, required=True, type=int, metavar="N...")
@click.option("--dry-run", is_flag=True, help="Show the diff, and change nothing.")
@click.option(
    "--prove", "rerun", is_flag=True, help="Then rerun each finding's proof, to see if the fix works."
)
@host_options
def command(numbers: tuple[int, ...], dry_run: bool, rerun: bool, **options: Any) -> None:
    """Apply the fixes of these findings of the last review, and show the diff.

    Exit 1: with --prove, a proof still fails. Exit 2: a fix cannot be applied, and nothing was changed.
    Exit 3: with --prove, a fix was applied but could not be tried.
    """
    from breakswhen.cli.host import open_host
    from breakswhen.errors import UsageError
    from breakswhen.report import sanitize

    if dry_run and rerun:
        raise UsageError("--dry-run and --prove cannot be used together")
    with open_host(options) as host:
        applied = host.reviewer.fix(list(dict.fromkeys(numbers)), dry_run=dry_run)
        for line in sanitize.terminal(applied.diff).split("\n"):
            click.secho(line, fg=_COLORS.get(line[:1]), color=host.color and sys.stdout.isatty())
        names = ", ".join(f"#{finding.number}" for finding in applied.findings)
        host.tell(f"{'Would fix' if dry_run else 'Fixed'} {names} in {', '.join(applied.files)}")
        if not rerun:
            return
        passes = host.reviewer.recheck(applied.findings)
        outcomes = [passes.get(finding.id) for finding in applied.findings]
        for finding, outcome in zip(applied.findings, outcomes, strict=True):
            host.tell(f"#{finding.number}: {_verdict(outcome, has_proof=finding.is_reproduced)}")
    raise SystemExit(1 if False in outcomes else 3 if None in outcomes else 0)


def _verdict(passes: bool | None, *, has_proof: bool) -> str:
    if not has_proof:
        return "not tried, since the review did not reproduce it with --prove"
    if passes is None:
        return "not tried, since its proof could not be run"
    return "the fix works: its proof now passes" if passes else "the fix does not work: its proof still fails"
