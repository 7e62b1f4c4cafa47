"""What `breakswhen eval` and `breakswhen backtest` do once their flags are parsed."""

import asyncio
import sys
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from pathlib import Path

import click

from breakswhen.budget import Usage
from breakswhen.change import Git
from breakswhen.cli.host import Host, open_host
from breakswhen.cli.options import Options
from breakswhen.errors import Error, Refusal, UsageError
from breakswhen.evaluate import reach
from breakswhen.evaluate.cases import BUILT_IN, Case, as_json_lines, load
from breakswhen.evaluate.mining import mine
from breakswhen.evaluate.opening import Opener
from breakswhen.evaluate.reports import html, json, tables, terminal
from breakswhen.evaluate.runner import Contender, Runner
from breakswhen.evaluate.scoring import Evaluation, score

_BAR = 20


def evaluate(options: Options) -> int:
    _check_outputs(options)
    cases = load(options["cases"] or [BUILT_IN])
    with open_host(options) as host:
        opener = Opener.for_cases(cases, options["clones"], host.environ, host.masker)
        if options["evidence"]:
            return _measure_reach(host, options, cases, opener)
        return _run(host, options, cases, _runner(host, options, opener), terminal.render)


def backtest(options: Options) -> int:
    _check_outputs(options)
    with open_host(options) as host:
        cases = _mine(host, options)
        if options["save_cases"]:
            options["save_cases"].write_text(host.masker.mask(as_json_lines(cases)), encoding="utf-8")
            return 0
        runner = _runner(host, options, Opener.for_cases(cases, None, host.environ, host.masker))
        _state_cost(host, options, cases, runner)
        return _run(host, options, cases, runner, terminal.render_backtest)


def _check_outputs(options: Options) -> None:
    if options.get("evidence") and (clash := next((n for n in ("html", "judge") if options[n]), None)):
        raise UsageError(f"--evidence and --{clash} cannot be used together")
    for file in filter(None, (options["html"], options.get("save_cases"))):
        if not file.parent.is_dir():
            raise UsageError(f"cannot write {file}: there is no folder {file.parent}")


def _measure_reach(host: Host, options: Options, cases: Sequence[Case], opener: Opener) -> int:
    each = [
        asyncio.run(reach.measure(case, opener, host.sources)) for case in _tracked(host, cases, "measured")
    ]
    summary = reach.summarise(each)
    _print(host, json.render(summary) if options["json"] else terminal.render_reach(summary))
    return Error.exit_code if summary.failed else 0


def _mine(host: Host, options: Options) -> list[Case]:
    git = Git.discover(Path.cwd(), host.environ)
    if git.text("rev-parse", "--is-shallow-repository") == "true":
        host.tell("This clone is shallow, so it hides older commits: run `git fetch --unshallow`.")
    host.trace("stage", text="Reading the history")
    cases = mine(
        git, regressions=options["regressions"], ordinary=options["ordinary"], since=_day(options, "since")
    )
    bugs = [bug for case in cases for bug in case.bugs]
    if not cases or (options["regressions"] and not bugs):
        raise Error(
            "found no commit that a later fix blames",
            remedy="backtest needs a full clone, whose fixes say `fix` or name the commit that they mend",
        )
    weaker, clean = sum(bug.basis == "blame" for bug in bugs), sum(not case.bugs for case in cases)
    found = tables.count(len(bugs), "regression")
    kinds = f"{len(bugs) - weaker} named by a fix's message, {weaker} by git blame, which is weaker"
    host.tell(f"Found {found} ({kinds}) and {tables.count(clean, 'ordinary commit')}.")
    return cases


def _state_cost(host: Host, options: Options, cases: Sequence[Case], runner: Runner) -> None:
    estimate = sum((asyncio.run(runner.estimate(case)) for case in _tracked(host, cases, "priced")), Usage())
    settings = host.sources.settings()
    more = any((runner.judge, settings.agent, settings.verify, settings.prove))
    extras = ", and more for the judge, tools and later passes" if more else ""
    host.tell(f"Estimate: {tables.bill(estimate)}{extras}. The cap is {tables.dollars(settings.max_cost)}.")
    if (estimate.cost_usd or 0) > settings.max_cost or estimate.tokens > settings.max_tokens:
        remedy = "raise --max-cost or --max-tokens, or lower --regressions and --ordinary"
        raise Refusal("the estimate passes the cap, so nothing was sent", remedy=remedy)
    if sys.stdin.isatty() and not options["yes"]:
        click.confirm("Go on?", abort=True, err=True)


def _runner(host: Host, options: Options, opener: Opener) -> Runner:
    """Resolves every model now, so that a missing key stops the run before it has spent anything."""
    settings = host.sources.settings()
    gateway, judges = host.gateway(settings), [options["judge"]] if options["judge"] else []
    specs = tuple(dict.fromkeys(settings.model))
    if not (names := specs or tuple(model.name for model in gateway.panel(()).models)):
        remedy = "set a provider's key or pass --model; `eval --evidence` needs neither"
        raise UsageError("there is no model to measure", remedy=remedy)
    panels = {spec: gateway.panel([spec]) for spec in (*names, *judges)}
    gateway.panel([spec for spec in panels if panels[spec].models])  # One --base-url serves one provider.
    judge = next((model for spec in judges for model in panels[spec].models), None)
    briefs = {"": None} | {f" with {file.name}": file.read() for file in options["briefs"]}
    if any(brief is not None and not brief.strip() for brief in briefs.values()):
        raise UsageError("a --brief file is empty")
    groups = [names] if options["ensemble"] else [(name,) for name in names]
    contenders = [
        Contender(host.masker.mask(" + ".join(group) + label), group, brief)
        for group in groups
        for label, brief in briefs.items()
    ]
    return Runner(opener, host.sources, gateway, contenders, judge)


def _run(
    host: Host, options: Options, cases: Sequence[Case], runner: Runner, render: Callable[[Evaluation], str]
) -> int:
    rows = asyncio.run(
        runner.run(cases, options["jobs"], lambda done: _show_bar(host, done, cases, "reviewed"))
    )
    floor, split = host.sources.settings().min_confidence, _day(options, "split")
    scores = tuple(
        score(contender.name, contender.prompts, results, floor, split)
        for contender, *results in zip(runner.contenders, *rows, strict=True)
    )
    judge = runner.judge.name if runner.judge else None
    evaluation = Evaluation(judge, floor, scores, runner.gateway.budget.spent)
    _print(host, json.render(evaluation) if options["json"] else render(evaluation))
    host.tell(f"This run paid for {tables.bill(evaluation.paid)}.")
    if options["html"]:
        options["html"].write_text(host.masker.mask(html.render(evaluation)), encoding="utf-8")
    return Error.exit_code if any(each.unfinished for each in scores) else 0


def _tracked(host: Host, cases: Sequence[Case], verb: str) -> Iterator[Case]:
    for done, case in enumerate(cases):
        _show_bar(host, done, cases, verb)
        yield case


def _show_bar(host: Host, done: int, cases: Sequence[Case], verb: str) -> None:
    bar = ("█" * (_BAR * done // len(cases))).ljust(_BAR, "░")
    host.trace("stage", text=f"{bar} {done} of {tables.count(len(cases), 'case')} {verb}")


def _day(options: Options, name: str) -> date | None:
    return options[name].date() if options[name] else None


def _print(host: Host, report: str) -> None:
    host.stop_progress()
    click.echo(host.masker.mask(report))
