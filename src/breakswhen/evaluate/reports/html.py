"""An evaluation as one HTML file that loads nothing and runs no script."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from breakswhen.evaluate.project import Project
from breakswhen.evaluate.reports import tables
from breakswhen.evaluate.scoring import Curve, Evaluation
from breakswhen.phrases import count
from breakswhen.report import sanitize


def render(evaluation: Evaluation, project: Project | None = None) -> str:
    """The evaluation as HTML. With the `project` whose history gave the cases, it is a backtest's report."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_visible
    )
    template = environment.from_string(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    return template.render(evaluation=evaluation, project=project, tables=tables, count=count, marks=_marks)


def _visible(value: object) -> object:
    """Spell out invisible characters in a value for the page.

    Escaping leaves the characters that reorder or hide text. A subclass of `str` is our own markup.
    """
    return sanitize.terminal(value) if type(value) is str else value


def _marks(curve: Curve) -> dict[tuple[float, float], list[float]]:
    """Each distinct recall and precision of the curve, with the floors that give it."""
    marks: dict[tuple[float, float], list[float]] = {}
    for point in curve.points:
        if point.recall and point.precision:
            marks.setdefault((point.recall.value, point.precision.value), []).append(point.floor)
    return marks
