"""The words and tables that the terminal and the HTML report share."""

from collections.abc import Sequence

from breakswhen.budget import Usage
from breakswhen.evaluate.intervals import Estimate
from breakswhen.evaluate.results import NEAR, CaseResult, Catch
from breakswhen.evaluate.scoring import Curve, Evaluation, Point, ProofFigures, Score
from breakswhen.phrases import count, dollars

Table = Sequence[Sequence[str]]
"""Rows of cells, of which the first row is the head."""

_FIGURES = ("caught", "recall", "findings", "precision", "F1", "per clean change")


def figure(estimate: Estimate | None, form: str = ".0%") -> str:
    if estimate is None:
        return "n/a"
    return f"{estimate.value:{form}} ({estimate.low:{form}}-{estimate.high:{form}})"


def bill(usage: Usage) -> str:
    cost = "price unknown" if usage.cost_usd is None and usage.calls else dollars(usage.cost_usd or 0)
    return f"{count(usage.calls, 'call')}, {count(usage.tokens, 'token')}, {cost}"


def method(evaluation: Evaluation) -> str:
    by_location = f"by location: within {NEAR} lines of a site of the bug"
    hits = f"model-judged on meaning, by {evaluation.judge}" if evaluation.judge else by_location
    audit = f" Other findings are model-audited, by {evaluation.auditor}." if evaluation.auditor else ""
    return f"Hits are {hits}.{audit} In brackets are 95% intervals."


def headline(score: Score, floor: float) -> str:
    """A backtest's answer, such as "caught 7 of your last 10 regressions, for $1.20"."""
    curve, total = score.curves[0], score.spend.total
    price = count(total.tokens, "token") if total.cost_usd is None else dollars(total.cost_usd)
    return f"caught {curve.at(floor).caught} of your last {count(curve.bugs, 'regression')}, for {price}"


def fate(result: CaseResult, catch: Catch, floor: float) -> str:
    if result.status == "failed":
        return "failed"
    return "caught" if catch in result.caught(floor) else "under the floor" if catch.hits else "missed"


def sample(score: Score) -> str:
    curve, failed = score.curves[0], sum(result.status == "failed" for result in score.results)
    scored = f"{len(score.results) - failed} of {count(len(score.results), 'case')} scored"
    known = f"{count(curve.bugs, 'bug')}, {count(curve.clean_changes, 'clean change')}"
    return f"{scored}: {known} · prompts {score.prompts}"


def floors(curve: Curve) -> Table:
    return [("floor", *_FIGURES), *((f"{point.floor:g}", *_figures(curve, point)) for point in curve.points)]


def slices(score: Score, floor: float) -> Table:
    rows = ((curve.name, *_figures(curve, curve.at(floor))) for curve in score.curves)
    return [(f"at floor {floor:g}", *_FIGURES), *rows]


def audit(curve: Curve) -> Table:
    rows = [
        (
            f"{point.floor:g}",
            *map(str, (a.real, a.moot, a.false, a.mended)),
            *map(figure, (a.real_share, a.precision)),
        )
        for point in curve.points
        if (a := point.audit)
    ]
    head = ("floor", "real", "moot", "false", "mended later", "real, outside the key", "audited precision")
    return [head, *rows] if rows else []


def spend(score: Score) -> Table:
    each, total = score.spend, score.spend.total
    rounds = sum(len(result.looks) for result in score.results if result.status != "failed")
    fresh = total.input_tokens - total.cache_read_tokens
    return [
        ("", "mean of a review", "total"),
        ("calls", figure(each.calls, ".1f"), f"{total.calls:,}"),
        ("rounds of looks", figure(each.look_rounds, ".1f"), f"{rounds:,}"),
        ("input tokens", figure(each.input_tokens, ",.0f"), f"{total.input_tokens:,}"),
        ("fresh input tokens", figure(each.fresh_input_tokens, ",.0f"), f"{fresh:,}"),
        ("output tokens", figure(each.output_tokens, ",.0f"), f"{total.output_tokens:,}"),
        (
            "cost, $",
            figure(each.cost_usd, ".4f"),
            "n/a" if total.cost_usd is None else f"{total.cost_usd:.4f}",
        ),
    ]


def proofs(tally: ProofFigures) -> str:
    ran = f"{tally.could_run} of {count(tally.findings, 'finding')} could be run"
    hits = figure(tally.reproduced_hits)
    return f"Proofs: {ran}, and {tally.reproduced} reproduced. Hits among those: {hits}."


def caveats(score: Score) -> list[str]:
    """A line for each thing that went wrong, with the cases that it befell."""
    scored = {"failed": "Failed, and not scored", "partial": "Partial, and scored as it stands"}
    cases: dict[str, list[str]] = {}
    for result in score.unfinished:
        cases.setdefault(f"{scored[result.status]} ({'; '.join(result.reasons)})", []).append(result.case)
    for result in score.results:
        for note in result.notes:
            cases.setdefault(note, []).append(result.case)
    return [f"{cause}: {', '.join(names)}" for cause, names in cases.items()]


def _figures(curve: Curve, point: Point) -> tuple[str, ...]:
    return (
        f"{point.caught}/{curve.bugs}",
        figure(point.recall),
        str(point.findings),
        figure(point.precision),
        figure(point.f1, ".2f"),
        figure(point.findings_per_clean_change, ".2f"),
    )
