"""Write docs/command-line.md and docs/settings.md from the code. A test checks that they are current."""

import ast
import inspect
import json
import typing
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path

import click

from breakswhen.cli.main import cli
from breakswhen.settings import Settings
from breakswhen.settings.section import Section
from breakswhen.settings.trust import TRUST

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "<!-- Written by scripts/reference.py. -->"

COMMAND_LINE = """\
# Command line

For completion, add one of these to your shell's start-up file:

```sh
eval "$(_BREAKSWHEN_COMPLETE=bash_source breakswhen)"   # bash
eval "$(_BREAKSWHEN_COMPLETE=zsh_source breakswhen)"    # zsh
_BREAKSWHEN_COMPLETE=fish_source breakswhen | source    # fish
```"""

SETTINGS = """\
# Settings

The first of these that sets a key wins:

1. A flag.
2. A variable: `BREAKSWHEN_` and the key in capitals, such as `BREAKSWHEN_MAX_COST` or `BREAKSWHEN_GATE_SKIP`.
   Commas separate a list.
3. The repository's `.breakswhen.toml`, which `breakswhen init` writes. It counts as the base of the change
   has it, or with your own uncommitted edits, so a change cannot steer its own review.
4. The host's file: `breakswhen/config.toml` in your configuration folder (`~/.config` on Linux), or the one
   that `--config` or `BREAKSWHEN_CONFIG` names.

An unknown key is an error, and so is a host-only key in the repository's file."""


def pages() -> dict[Path, str]:
    root = click.Context(cli, info_name="breakswhen", **cli.context_settings)
    command_line = [NOTICE, COMMAND_LINE, *_commands(root)]
    settings = [NOTICE, SETTINGS, *_tables(Settings, "", "Top level")]
    return {
        DOCS / "command-line.md": "\n\n".join(command_line) + "\n",
        DOCS / "settings.md": "\n\n".join(settings) + "\n",
    }


def _commands(parent: click.Context) -> Iterator[str]:
    group = parent.command
    for name in group.list_commands(parent) if isinstance(group, click.Group) else ():
        context = click.Context(group.get_command(parent, name), parent, name, terminal_width=108)
        yield f"## {context.command_path}\n\n```text\n{context.get_help()}\n```"
        yield from _commands(context)


def _tables(section: type[Section], prefix: str, title: str) -> Iterator[str]:
    rows, inner, meanings = [], [], _docstrings(section)
    for name, field in section.model_fields.items():
        key = f"{prefix}{name}"
        if table := _section_in(field.annotation):
            container = typing.get_origin(field.annotation)
            key += ".NAME" if container in (Mapping, dict) else ""
            inner.append((table, f"{key}.", f"`[[{key}]]`" if container is tuple else f"`[{key}]`"))
        else:
            trust = "repository or host" if TRUST[key.split(".")[0]] == "repository" else "host"
            rows.append(f"| `{name}` | {_default(field)} | {trust} | {meanings[name]} |")
    about = " ".join((section.__doc__ or "").split())
    header = "| Key | Default | Set by | Meaning |\n|---|---|---|---|"
    yield "\n".join([f"## {title}\n\n{about}\n\n{header}", *rows])
    for arguments in inner:
        yield from _tables(*arguments)


def _section_in(annotation: object) -> type[Section] | None:
    if inspect.isclass(annotation) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(_section_in, typing.get_args(annotation))), None)


def _default(field) -> str:
    if field.is_required():
        return "required"
    unset = field.default_factory or field.default in (None, (), {}, "")
    return "" if unset else f"`{json.dumps(field.default, default=str)}`"


def _docstrings(section: type[Section]) -> dict[str, str]:
    """pydantic can read these itself, but would then parse the source at every start."""
    classes = [each for each in reversed(section.__mro__) if issubclass(each, Section)]
    body = [node for each in classes for node in ast.parse(inspect.getsource(each)).body[0].body]
    return {
        field.target.id: " ".join(doc.value.value.split()).replace("|", "\\|")
        for field, doc in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(doc, ast.Expr)
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
