"""What `breakswhen review` does once its flags are parsed."""

import asyncio
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import click

from breakswhen.api import ReviewJob, Uncommitted
from breakswhen.cli.host import Host, intent_of, open_host, open_job, target_of
from breakswhen.cli.options import FORMATS, Options, is_for_machines
from breakswhen.engines import as_text
from breakswhen.errors import Error, Refusal, UsageError
from breakswhen.findings import Review, Severity
from breakswhen.phrases import count, dollars
from breakswhen.report import codequality, json, markdown, sanitize, sarif, terminal

_NEEDS = {
    "message": ("commit",),
    "post": ("target", "all_open"),
    "dry_run": ("target", "all_open"),
    "all_open": ("repo",),
    "repo": ("all_open",),
    "max_prs": ("all_open",),
}
_CLASHES = (
    FORMATS,
    ("show_prompt", "commit", "all_open"),
    ("commit", "apply_fixups"),
    ("diff", "apply_fixups"),
    ("commit", "paths"),  # The rest of the commit would go unreviewed.
    ("intent", "all_open"),
)
_RIVAL_TARGETS = (
    ("target", "all_open", "diff", "base", "commit"),
    ("target", "all_open", "diff", "head", "staged"),
)
_NAMES = {"target": "a pull request", "paths": "--path"}


def run(options: Options) -> int:
    """Review, print, act, and return the exit code."""
    _check_flags(options)
    if not options["diff"]:
        target_of(options)  # It refuses an empty name.
    with open_host(options) as host:
        if options["show_prompt"]:
            return _show_prompt(host, options)
        if options["target"] or options["all_open"]:
            return _pull_requests(host, options)
        return _commit(host, options) if options["commit"] else _local(host, options)


def _local(host: Host, options: Options) -> int:
    with ExitStack() as stack:
        try:
            job = stack.enter_context(open_job(host, options))
        except Refusal as refusal:  # A script that asked for a report gets one.
            _print(Review("failed", reasons=(refusal.in_full,)), host, options)
            return refusal.exit_code
        review = asyncio.run(_for_report(job, options).review())
        _print(review, host, options)
        if job.settings.apply_fixups and not options["diff"]:
            _fix_up(review, job, host)
    return review.exit_code


def _fix_up(review: Review, job: ReviewJob, host: Host) -> None:
    try:
        host.tell(host.reviewer.apply_fixups(review, job).message)
    except Error as error:
        error.exit_code = review.exit_code or error.exit_code
        raise


def _commit(host: Host, options: Options) -> int:
    from breakswhen.actions.commit import commit, require_nothing_left_out, tree_to_commit

    git = host.reviewer.git()
    staged = tree_to_commit(git, only_staged=options["staged"])
    with host.reviewer.open(Uncommitted(tree=staged.tree), intent=intent_of(options)) as opened:
        gated = {"fail_on": opened.settings.fail_on or Severity.IMPORTANT, "paths": ()}
        job = replace(opened, settings=opened.settings.model_copy(update=gated))
        review = asyncio.run(_for_report(job, options).review())
        _print(review, host, options)
        if staged.untracked:
            host.tell(f"Untracked, so left out: {', '.join(staged.untracked)}")
        if review.exit_code or review.status != "complete":
            host.tell("Nothing was committed.")
            return review.exit_code
        require_nothing_left_out(job.change, staged)
        message = options["message"] or asyncio.run(job.commit_message())
    host.tell(commit(git, staged, message, os.environ))
    return 0


def _pull_requests(host: Host, options: Options) -> int:
    from breakswhen.cli.pull_request import review_pull_requests

    codes = {0}
    for review in review_pull_requests(host, options):
        _print(review, host, options)
        codes.add(review.exit_code)
    return 1 if 1 in codes else max(codes)


def _for_report(job: ReviewJob, options: Options) -> ReviewJob:
    return job if options["json"] or options["markdown"] else job.without_overview()


def _print(review: Review, host: Host, options: Options) -> None:
    host.stop_progress()
    review = host.masked(review)
    width, detail = shutil.get_terminal_size().columns, options["usage_detail"]
    extras = {name: options[name] for name in ("show_hidden", "expand")} | {
        "prompts": options["agent_prompts"]
    }
    commands = () if any(options[name] for name in ("target", "all_open", "diff")) else ("fix", "dismiss")
    if is_for_machines(options):
        renderers: dict[str, Callable[[Review], str]] = {
            "json": json.render,
            "sarif": sarif.render,
            "codequality": codequality.render,
            "markdown": partial(markdown.render, usage_detail=detail, **extras),
        }
        click.echo(next(renderers[name] for name in FORMATS if options[name])(review))
        color = host.color and sys.stderr.isatty()
        ending = terminal.ending(review, color=color, width=width, usage_detail=detail, commands=commands)
        click.echo(ending, err=True)
    else:
        color = host.color and sys.stdout.isatty()
        click.echo(
            terminal.render(
                review, color=color, width=width, usage_detail=detail, commands=commands, **extras
            )
        )
    if options["save_proofs"]:
        from breakswhen.review.prove import save_proofs

        for path in save_proofs(review.findings, options["save_proofs"]):
            host.tell(f"Saved {path}")


def _show_prompt(host: Host, options: Options) -> int:
    with open_job(host, options) as job:
        planned = asyncio.run(_for_report(job, options).plan())
        requests, estimate = planned.requests, planned.estimate
    host.stop_progress()
    for number, request in enumerate(requests, 1):
        if len(requests) > 1:
            host.tell(f"Request {number} of {len(requests)}:")
        text = host.masker.mask(as_text(request))
        click.echo(sanitize.terminal(text) if sys.stdout.isatty() else text, color=True)
    if requests:
        cost = "price unknown" if estimate.cost_usd is None else f"about {dollars(estimate.cost_usd)}"
        host.tell(f"{count(estimate.calls, 'call')}, about {estimate.input_tokens:,} tokens in, {cost}")
        if rounds := max(request.rounds if request.looker else 0 for request in requests):
            counted = (
                "The estimate includes typical looks" if planned.setup.panel.models else "Looks add to that"
            )
            host.tell(f"{counted}: up to {count(rounds, 'round')} are allowed, and none with --quick.")
    else:
        reviewed = "all of it has been reviewed (--no-cache shows it afresh)"
        host.tell(
            f"Nothing would be sent: {reviewed if planned.setup.scope.files else 'no file needs a review'}."
        )
    return 0


def _check_flags(options: Options) -> None:
    def flag(name: str) -> str:
        return _NAMES.get(name, f"--{name.replace('_', '-')}")

    for rivals in _RIVAL_TARGETS:
        if len(given := [flag(name) for name in rivals if options[name]]) > 1:
            raise UsageError(f"{given[0]} and {given[1]} name different changes, so give only one")
    for name, needs in _NEEDS.items():
        if options[name] and not any(options[need] for need in needs):
            raise UsageError(f"{flag(name)} needs {flag(needs[0])}")
    for group in _CLASHES:
        if len(given := [flag(name) for name in group if options[name]]) > 1:
            raise UsageError(f"{given[0]} and {given[1]} cannot be used together")
