"""An evaluation as plain text."""

from collections.abc import Iterator

from breakswhen.evaluate.reach import Reach
from breakswhen.evaluate.reports import tables
from breakswhen.evaluate.results import CaseResult, Catch
from breakswhen.evaluate.scoring import Evaluation, Score
from breakswhen.phrases import count
from breakswhen.report import sanitize


def render(evaluation: Evaluation) -> str:
    blocks = [block for score in evaluation.scores for block in _score(score, evaluation.floor)]
    return "\n\n".join([*blocks, tables.method(evaluation)])


def render_backtest(evaluation: Evaluation) -> str:
    """Each regression and its fate, then the answer in one sentence."""
    blocks = []
    for score in evaluation.scores:
        rows = (_regression(r, catch, evaluation.floor) for r in score.results for catch in r.catches)
        blocks.append(_aligned([("", "commit", "date", "blamed by", "fix"), *rows]))
        blocks += [*_score(score, evaluation.floor), *_standing(score, evaluation.floor)]
        blocks += [_answer(score, evaluation.floor)]
    return "\n\n".join([tables.method(evaluation), *blocks])


def render_reach(reach: Reach) -> str:
    rows = [
        ("sites shown", f"{tables.figure(reach.sites_shown)} of {reach.sites}"),
        ("bugs with a site shown", f"{tables.figure(reach.bugs_shown)} of {reach.bugs}"),
        ("tokens of code, mean", tables.figure(reach.code_tokens, ",.0f")),
        ("tokens with instructions", tables.figure(reach.prompt_tokens, ",.0f")),
    ]
    failed = [sanitize.line(f"{case.case} failed, and is not counted: {case.error}") for case in reach.failed]
    heading = f"{len(reach.cases) - len(failed)} of {count(len(reach.cases), 'case')} measured"
    note = "Tokens are characters / 4. In brackets are 95% intervals."
    return "\n\n".join(filter(None, (heading, _aligned(rows), "\n".join(failed), note)))


def _score(score: Score, floor: float) -> Iterator[str]:
    yield f"{sanitize.line(score.name)}\n{tables.sample(score)}"
    if any(result.status != "failed" for result in score.results):
        yield _aligned(tables.floors(score.curves[0]))
        if audit := tables.audit(score.curves[0]):
            yield _aligned(audit)
        if len(score.curves) > 1:
            yield _aligned(tables.slices(score, floor))
        yield _aligned(tables.spend(score))
    if score.proofs:
        yield tables.proofs(score.proofs)
    if caveats := tables.caveats(score):
        yield "\n".join(map(sanitize.line, caveats))


def _regression(result: CaseResult, catch: Catch, floor: float) -> tuple[str, ...]:
    basis = "git blame (weaker)" if catch.bug.basis == "blame" else "the fix's message"
    fix = f"{(catch.bug.fix or '')[:10]} {catch.bug.description}"
    return tables.fate(result, catch, floor), result.case, str(result.day), basis, fix


def _standing(score: Score, floor: float) -> Iterator[str]:
    rows = [
        sanitize.line(f"{f.severity} {f.file}{f':{f.line}' if f.line else ''} in {result.case}: {f.claim}")
        for result in score.results
        for f in result.standing(floor)
    ]
    if rows:
        yield "\n  ".join(["Real by the audit, and still there at HEAD:", *rows])


def _answer(score: Score, floor: float) -> str:
    curve = score.curves[0]
    point = curve.at(floor)
    others, ordinary = (
        count(point.findings_on_clean_changes, "finding"),
        count(curve.clean_changes, "ordinary commit"),
    )
    sentences = [f"It would have {tables.headline(score, floor)}, with {others} on {ordinary}."]
    if point.audit:
        sentences.append(f"Audited precision is {tables.figure(point.audit.precision)}.")
    elif point.findings_on_clean_changes:
        sentences.append("Those may be bugs that nobody has found: --audit MODEL checks them.")
    if score.unfinished:
        sentences.append(f"{count(len(score.unfinished), 'review')} did not finish: see above.")
    return " ".join(sentences)


def _aligned(table: tables.Table) -> str:
    rows = [[sanitize.line(cell) for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
