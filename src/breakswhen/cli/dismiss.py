"""`breakswhen dismiss`."""

from typing import TYPE_CHECKING, Any

import click

from breakswhen.cli.options import Options, host_options
from breakswhen.errors import UsageError

if TYPE_CHECKING:
    from breakswhen.api import Reviewer
    from breakswhen.store.dismissals import Dismissal


_SET_BY_AGENTS = (
    "AI_AGENT",
    "CLAUDECODE",
    "CODEX_THREAD_ID",
    "CODEX_SANDBOX",
    "COPILOT_CLI",
    "CURSOR_AGENT",
    "GEMINI_CLI",
)
"""Coding agents set these for the commands that they run."""


@click.command("dismiss")
@click.argument("numbers", nargs=-1, metavar="N...")
@click.option("--reason", metavar="TEXT", help="Why it is no defect. Later reviews learn from it.")
@click.option("--share", is_flag=True, help="Also write it to .breakswhen-dismissed.jsonl, for the team.")
@click.option("--list", is_flag=True, help="List the dismissals.")
@click.option("--undo", is_flag=True, help="Take back dismissals, by the numbers or ids that --list shows.")
@host_options
def command(**options: Any) -> None:
    """Hide findings of the last review from later reviews and from the gate."""
    from breakswhen.cli.host import open_host
    from breakswhen.report import sanitize

    _check_flags(options)
    with open_host(options) as host:
        for line in _run(host.reviewer, options):
            click.echo(sanitize.line(host.masker.mask(line)))


def _run(reviewer: "Reviewer", options: Options) -> list[str]:
    from breakswhen.store.dismissals import SHARED_FILE

    if options["list"]:
        return [line for each in reviewer.dismissals() for line in _in_full(each)] or [
            "Nothing is dismissed."
        ]
    if options["undo"]:
        return [f"Took back {_title(each)}" for each in reviewer.undo_dismissals(options["numbers"])]
    numbers = [_number(word) for word in options["numbers"]]
    by_agent = any(name in reviewer.environ for name in _SET_BY_AGENTS)
    made = reviewer.dismiss(numbers, options["reason"], share=options["share"], by_agent=by_agent)
    sharing = f"Commit {SHARED_FILE}: it counts for others once it is in their base."
    return [*(f"Dismissed {_title(each)}" for each in made), *([sharing] if options["share"] else [])]


def _check_flags(options: Options) -> None:
    given = [f"--{name}" for name in ("list", "undo", "reason", "share") if options[name]]
    if (options["list"] or options["undo"]) and len(given) > 1:
        raise UsageError(f"{given[0]} and {given[1]} cannot be used together")
    if options["list"]:
        if options["numbers"]:
            raise UsageError("--list takes no numbers")
    elif not options["numbers"]:
        raise UsageError("no finding was named", remedy='for example, `breakswhen dismiss 2 --reason "…"`')
    elif not options["undo"] and options["reason"] is None:
        raise UsageError(
            "a dismissal needs --reason", remedy="say why it is no defect: the model learns from it"
        )


def _number(word: str) -> int:
    try:
        return int(word.removeprefix("#"))
    except ValueError:
        raise UsageError(f"{word} is not a finding's number") from None


def _title(dismissal: "Dismissal") -> str:
    return f"#{dismissal.number} {dismissal.mute.file}: {dismissal.mute.claim}"


def _in_full(dismissal: "Dismissal") -> list[str]:
    mute = dismissal.mute
    who = f"a coding agent, for {mute.by or 'the user'}" if mute.by_agent else mute.by
    facts = (who and f"by {who}", mute.at[:10], dismissal.shared and "shared", f"id {dismissal.id}")
    return [_title(dismissal), f"    {mute.reason}", f"    {' · '.join(fact for fact in facts if fact)}"]
