"""What `breakswhen eval` and `breakswhen backtest` do once their flags are parsed."""

import asyncio
import sys
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from pathlib import Path

import click

from breakswhen.change import Git
from breakswhen.cli.host import Host, open_host
from breakswhen.cli.options import Options
from breakswhen.errors import Error, Refusal, UsageError
from breakswhen.evaluate import reach
from breakswhen.evaluate.cases import BUILT_IN, Case, as_json_lines, load
from breakswhen.evaluate.fitting import CaseFitter
from breakswhen.evaluate.mining import mine
from breakswhen.evaluate.opening import Opener
from breakswhen.evaluate.project import Project
from breakswhen.evaluate.reports import html, json, tables, terminal
from breakswhen.evaluate.runner import Contender, Graders, Runner
from breakswhen.evaluate.scoring import Evaluation, score
from breakswhen.phrases import count, dollars

_BAR = 20


def evaluate(options: Options) -> int:
    _check_outputs(options)
    cases = load(options["cases"] or [BUILT_IN])
    with open_host(options) as host:
        opener = Opener.for_cases(cases, options["clones"], host.environ, host.masker)
        if options["evidence"]:
            return _measure_reach(host, options, cases, opener)
        return _run(host, options, cases, _runner(host, options, opener))


def backtest(options: Options) -> int:
    _check_outputs(options)
    with open_host(options) as host:
        git = Git.discover(Path.cwd(), host.environ)
        if options["save_cases"]:
            cases = _mine(host, options, git, lambda _: True)
            _announce(host, cases)
            options["save_cases"].write_text(host.masker.mask(as_json_lines(cases)), encoding="utf-8")
            return 0
        runner = _runner(host, options, Opener.for_history(host.environ, host.masker), judge_by_default=True)
        cases = _affordable(host, options, git, runner)
        if sys.stdin.isatty() and not options["yes"]:
            click.confirm("Go on?", abort=True, err=True)
        return _run(host, options, cases, runner, Project.of(git))


def _check_outputs(options: Options) -> None:
    if options.get("evidence") and (clash := [name for name in ("html", "judge", "audit") if options[name]]):
        raise UsageError(f"--evidence and --{clash[0]} cannot be used together")
    for file in filter(None, (options["html"], options.get("save_cases"))):
        if not file.parent.is_dir():
            raise UsageError(f"cannot write {file}: there is no folder {file.parent}")


def _measure_reach(host: Host, options: Options, cases: Sequence[Case], opener: Opener) -> int:
    each = [
        asyncio.run(reach.measure(case, opener, host.reviewer)) for case in _tracked(host, cases, "measured")
    ]
    summary = reach.summarise(each)
    _print(host, json.render(summary) if options["json"] else terminal.render_reach(summary))
    return Error.exit_code if summary.failed else 0


def _mine(host: Host, options: Options, git: Git, admits: Callable[[Case], bool]) -> list[Case]:
    if git.text("rev-parse", "--is-shallow-repository") == "true":
        host.tell("This clone is shallow, so it hides older commits: run `git fetch --unshallow`.")
    host.trace("stage", text="Reading the history")
    wanted = {name: options[name] for name in ("regressions", "ordinary")}
    return mine(git, **wanted, since=_day(options, "since"), admits=admits)


def _announce(host: Host, cases: Sequence[Case]) -> None:
    """Say what was found. Raises `Error` if that is nothing."""
    if not cases:
        raise Error(
            "found no commit that a later fix blames",
            remedy="backtest needs a full clone, whose fixes say `fix` or name the commit that they mend",
        )
    bugs = [bug for case in cases for bug in case.bugs]
    weaker, clean = sum(bug.basis == "blame" for bug in bugs), sum(not case.bugs for case in cases)
    kinds = f"{len(bugs) - weaker} named by a fix's message, {weaker} by git blame, which is weaker"
    host.tell(f"Found {count(len(bugs), 'regression')} ({kinds}) and {count(clean, 'ordinary commit')}.")


def _affordable(host: Host, options: Options, git: Git, runner: Runner) -> list[Case]:
    """As many of the cases asked for as fit the caps. Their cost is stated."""
    fitter = CaseFitter(runner.budget, options["regressions"], options["ordinary"])
    cases = _mine(host, options, git, lambda case: fitter.take(case, asyncio.run(runner.estimate(case))))
    if fitter.ran_out and not cases:
        cause = f"one case would take about {tables.bill(fitter.ran_out)}, too much for the cap"
        raise Refusal(f"{cause}, so nothing was sent", remedy="raise --max-cost or --max-tokens")
    _announce(host, cases)
    settings = host.sources.settings()
    extras = ", and more for later passes" if settings.verify or settings.prove else ""
    host.tell(f"Estimate: {tables.bill(fitter.taken)}{extras}. The cap is {dollars(settings.max_cost)}.")
    if fitter.ran_out:
        host.tell("No more cases fit: raise --max-cost or --max-tokens for the rest.")
    return cases


def _runner(host: Host, options: Options, opener: Opener, *, judge_by_default: bool = False) -> Runner:
    """Build the evaluation's runner.

    Resolves every model now, so that a missing key stops the run before it has spent anything.
    """
    settings = host.sources.settings()
    # A fallback must not grade under the name of the judge or the auditor.
    gateway = host.reviewer.gateway(settings.model_copy(update={"fallback_models": ()}))
    specs = tuple(dict.fromkeys(settings.model))
    if not (names := specs or tuple(model.name for model in gateway.panel(()).models)):
        remedy = "set a provider's key or pass --model; `eval --evidence` needs neither"
        raise UsageError("there is no model to measure", remedy=remedy)
    grading = (options["judge"] or (names[0] if judge_by_default else "none"), options["audit"] or "none")
    models = {spec: next(iter(gateway.panel([spec]).models), None) for spec in (*names, *grading)}
    gateway.panel([spec for spec in models if models[spec]])  # One --base-url serves one provider.
    graders = Graders(models[grading[0]], models[grading[1]], judge_is_optional=not options["judge"])
    return Runner(opener, host.reviewer, gateway.budget, _contenders(host, options, names), graders)


def _contenders(host: Host, options: Options, models: tuple[str, ...]) -> list[Contender]:
    briefs = {"": None} | {f" with {file.name}": file.read() for file in options["briefs"]}
    if any(brief is not None and not brief.strip() for brief in briefs.values()):
        raise UsageError("a --brief file is empty")
    groups = [models] if options["ensemble"] else [(name,) for name in models]
    return [
        Contender(host.masker.mask(" + ".join(group) + label), group, brief)
        for group in groups
        for label, brief in briefs.items()
    ]


def _run(
    host: Host, options: Options, cases: Sequence[Case], runner: Runner, project: Project | None = None
) -> int:
    """Run the cases and print the report.

    With the `project` whose history gave the cases, the reports are a backtest's.
    """
    rows = asyncio.run(
        runner.run(cases, options["jobs"], lambda done: _show_bar(host, done, cases, "reviewed"))
    )
    floor, split = host.sources.settings().min_confidence, _day(options, "split")
    scores = tuple(
        score(contender.name, contender.prompts, results, floor, split)
        for contender, *results in zip(runner.contenders, *rows, strict=True)
    )
    judge, auditor = (
        model.name if model else None for model in (runner.graders.judge, runner.graders.auditor)
    )
    evaluation = Evaluation(judge, auditor, floor, scores, runner.budget.spent)
    render = terminal.render_backtest if project else terminal.render
    _print(host, json.render(evaluation) if options["json"] else render(evaluation))
    host.tell(f"This run paid for {tables.bill(evaluation.paid)}.")
    if options["html"]:
        options["html"].write_text(host.masker.mask(html.render(evaluation, project)), encoding="utf-8")
    return Error.exit_code if any(each.unfinished for each in scores) else 0


def _tracked(host: Host, cases: Sequence[Case], verb: str) -> Iterator[Case]:
    for done, case in enumerate(cases):
        _show_bar(host, done, cases, verb)
        yield case


def _show_bar(host: Host, done: int, cases: Sequence[Case], verb: str) -> None:
    bar = ("█" * (_BAR * done // len(cases))).ljust(_BAR, "░")
    host.trace("stage", text=f"{bar} {done} of {count(len(cases), 'case')} {verb}")


def _day(options: Options, name: str) -> date | None:
    return options[name].date() if options[name] else None


def _print(host: Host, report: str) -> None:
    host.stop_progress()
    click.echo(host.masker.mask(report))
