"""Flags that several commands share. One whose name is a setting's overrides that setting."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
Options = Mapping[str, Any]

SEVERITY = click.Choice(["blocking", "important", "nit"], case_sensitive=False)
FORMATS = ("json", "sarif", "markdown", "codequality")
_TARGETS = ("base", "head", "staged", "diff", "intent")
_NAMED_SETTING = re.compile(r'`(\w+)(?: = "?([^`"]+)"?)?`')


def with_flags(text: str, command: click.Command) -> str:
    """`text` with each backticked setting, as in "raise `max_cost`", turned into the flag of `command`.

    So `cache = false` becomes --no-cache, and `model = "none"` becomes --model none.
    """
    from breakswhen.settings import Settings

    names = {*Settings.model_fields, *_TARGETS}
    options = {each.name: each for each in command.params if isinstance(each, click.Option)}

    def flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        if name not in names or not (option := options.get(name)):
            return match[0]
        if option.is_flag:
            return option.opts[0] if str(option.flag_value).lower() == (value or "true") else match[0]
        return f"{option.opts[0]} {value}" if value else option.opts[0]

    return _NAMED_SETTING.sub(flag, text)


def is_for_machines(options: Options) -> bool:
    """Whether a format for programs was asked for. Standard output then holds the report alone."""
    return any(options[name] for name in FORMATS)


def together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def switch(*names: str, to: bool = True, text: str) -> Callable[[F], F]:
    """A flag that is None unless given, so that it leaves the settings files their say."""
    return click.option(*names, flag_value=to, default=None, type=bool, help=text)


def target_options(function: F) -> F:
    return together(
        click.argument("target", required=False, metavar="[PULL_REQUEST]"),
        click.option("--staged", is_flag=True, help="The index, instead of all uncommitted work."),
        click.option("--base", metavar="REF", help="All since the branch left REF, with uncommitted work."),
        click.option("--head", metavar="REF", help="With --base: exactly the commits up to REF."),
        click.option(
            "--diff", type=click.File("rb"), metavar="FILE", help="A patch, or - for standard input."
        ),
        click.option("--path", "paths", multiple=True, metavar="GLOB", help="Only these files. Repeatable."),
    )(function)


def model_options(function: F) -> F:
    return together(
        click.option(
            "--model", multiple=True, metavar="PROVIDER:NAME", help="The model. Repeat for several."
        ),
        click.option("--base-url", metavar="URL", help="The provider's endpoint."),
        click.option("--effort", metavar="LEVEL", help="How hard the model thinks: minimal to xhigh."),
        click.option("--temperature", type=float, help="Sent only when given."),
        click.option("--timeout", type=float, metavar="SECONDS", help="The wait for one reply. Default 600."),
        click.option("--max-cost", type=float, metavar="USD", help="Hard cap on cost. Default 2."),
        click.option("--max-tokens", type=int, metavar="N", help="Hard cap on tokens. Default 2 million."),
        switch("--no-context", "context", to=False, text="Show the model the diff alone."),
        switch("--no-scan", "scan", to=False, text="Run no scanners."),
        switch("--no-cache", "cache", to=False, text="Reuse nothing from earlier runs, and store nothing."),
    )(function)


def depth_options(function: F) -> F:
    return together(
        switch("--quick", text="One call, with related code gathered beforehand and no looks."),
        switch("--agent", text="Let the model search for longer."),
        click.option("--max-steps", type=int, metavar="N", help="With --agent: rounds of looks. Default 12."),
        switch("--fan-out", text="Ask once for each lens: logic, security, performance, tests."),
        click.option("--lens", "lenses", multiple=True, metavar="NAME", help="Fan out over these, or style."),
        switch("--verify", text="Try to refute each finding in a second pass."),
        click.option("--deep", is_flag=True, help="All of --agent, --fan-out and --verify."),
        switch("--prove", text="Run each breaking input in a sandbox."),
    )(function)


def host_options(function: F) -> F:
    file = click.Path(dir_okay=False, path_type=Path)
    return together(
        click.option("--config", type=file, metavar="FILE", help="The host's settings file."),
        click.option(
            "--debug",
            type=file,
            is_flag=False,
            flag_value="breakswhen-debug.jsonl",
            metavar="[FILE]",
            help="Write a masked trace, by default to breakswhen-debug.jsonl.",
        ),
        click.option("--no-color", is_flag=True, help="Print no colour, as does NO_COLOR."),
    )(function)
