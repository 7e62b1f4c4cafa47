"""Telling a CI runner what came of a run: the log, the step's outputs, the job's summary and annotations."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from breakswhen.bot.values import Handled
from breakswhen.findings import Review
from breakswhen.report import json, markdown, sanitize, sarif, terminal

_LEVELS = {"notice": "notice", "warning": "warning", "failure": "error"}
_MOST_ANNOTATIONS = 50
_LOG_WIDTH = 120
_LONGEST_SUMMARY = 250_000
"""In characters. GitHub drops a summary of more than 1 MiB."""


def log(handled: Handled) -> str:
    if handled.review:
        return terminal.render(handled.review, color=False, width=_LOG_WIDTH, show_hidden=True)
    return sanitize.line(handled.message)


def write(handled: Handled, environ: Mapping[str, str]) -> None:
    """Write the summary and the outputs, on a runner that has files for them. `handled` must be masked."""
    review = handled.review
    summary = review and markdown.render(review, show_hidden=True, usage_detail=True, limit=_LONGEST_SUMMARY)
    _append(environ, "GITHUB_STEP_SUMMARY", summary or sanitize.inline(handled.message))
    outputs = _outputs(handled) | (_files(review, environ) if review and "GITHUB_OUTPUT" in environ else {})
    _append(environ, "GITHUB_OUTPUT", "\n".join(f"{name}={value}" for name, value in outputs.items()))


def annotation_commands(handled: Handled) -> list[str]:
    """Workflow commands that mark the lines of findings, which a commit status cannot."""
    return [
        f"::{_LEVELS[note.level]} file={_escaped(note.path)},line={note.line},endLine={note.end_line},"
        f"title={_escaped(note.title)}::{_escaped(note.message, also='')}"
        for note in handled.annotations[:_MOST_ANNOTATIONS]
    ]


def _escaped(text: str, also: str = ":,") -> str:
    return "".join(f"%{ord(each):02X}" if each in f"%\r\n{also}" else each for each in text)


def _outputs(handled: Handled) -> dict[str, object]:
    """The step's outputs, by name."""
    # No outside text is among them, so a workflow can put them in a script.
    review = handled.review or Review("skipped")
    return {
        "status": review.status,
        "findings": len(review.findings),
        **review.counts,
        "commit": handled.commit or "",
        "cost-usd": "" if handled.usage.cost_usd is None else f"{handled.usage.cost_usd:.4f}",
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
