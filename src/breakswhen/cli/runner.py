"""Telling a GitHub Actions runner what came of a run: the log, the step's outputs and the job's summary."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import click

from breakswhen.bot.values import Outcome
from breakswhen.cli.host import Host
from breakswhen.findings import Review, Severity
from breakswhen.report import json, markdown, sanitize, sarif, terminal

_LOG_WIDTH = 120
_LONGEST_SUMMARY = 250_000
"""In characters. GitHub drops a summary of more than 1 MiB."""


def report(outcome: Outcome, host: Host, *, log: bool = True) -> None:
    host.stop_progress()
    review, message = outcome.review and host.masked(outcome.review), host.masker.mask(outcome.message)
    if log:
        shown = review and terminal.render(review, color=False, width=_LOG_WIDTH)
        click.echo(shown or sanitize.line(message))
    summary = review and markdown.render(review, show_hidden=True, usage_detail=True, limit=_LONGEST_SUMMARY)
    _append(host.environ, "GITHUB_STEP_SUMMARY", host.masker.mask(summary or sanitize.inline(message)))
    outputs = _outputs(outcome) | (_files(review, host.environ) if review else {})
    _append(host.environ, "GITHUB_OUTPUT", "\n".join(f"{name}={value}" for name, value in outputs.items()))


def _outputs(outcome: Outcome) -> dict[str, object]:
    """No outside text is among them, so a workflow can put them in a script."""
    review = outcome.review or Review("skipped")
    severities = [finding.severity for finding in review.findings]
    return {
        "status": review.status,
        "findings": len(severities),
        **{level.value: severities.count(level) for level in Severity},
        "commit": outcome.commit or "",
        "cost-usd": "" if outcome.usage.cost_usd is None else f"{outcome.usage.cost_usd:.4f}",
    }


def _files(review: Review, environ: Mapping[str, str]) -> dict[str, object]:
    folder = Path(tempfile.mkdtemp(prefix="breakswhen-report-", dir=environ.get("RUNNER_TEMP")))
    reports = {"json": json.render(review)}
    if review.status == "complete":  # Code scanning closes each alert that an upload lacks.
        reports["sarif"] = sarif.render(review)
    for kind, text in reports.items():
        (folder / f"review.{kind}").write_text(text, encoding="utf-8")
    return {f"{kind}-file": folder / f"review.{kind}" for kind in reports}


def _append(environ: Mapping[str, str], variable: str, text: str) -> None:
    if variable in environ:
        with Path(environ[variable]).open("a", encoding="utf-8") as file:
            print(text, file=file)
