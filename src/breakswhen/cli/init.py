"""`breakswhen init`: find what is at hand, and offer the set-up that matches it."""

import importlib.util
import json
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import click

from breakswhen.change import Git
from breakswhen.cli import workflows
from breakswhen.cli.host import Host, open_host
from breakswhen.cli.options import host_options
from breakswhen.engines.providers import PROVIDERS, default_specs
from breakswhen.errors import Error, UsageError
from breakswhen.processes import find_program
from breakswhen.report import sanitize
from breakswhen.settings import REPOSITORY_FILE, host_file
from breakswhen.store.cache import write_atomically
from breakswhen.store.clone import clone_folder

_ACTION_PROVIDERS = ("anthropic", "openai", "google")
_AGENTS = {"claude": "install", "codex": "add", "copilot": "install"}
"""Each coding agent's program, and its word for installing a plugin."""
_FORGES = {"github": "GitHub", "gitlab": "GitLab", "gitea": "Gitea", "forgejo": "Gitea", "codeberg": "Gitea"}
_REMOTE_HOST = re.compile(r"\A(?:\w+://)?(?:[^/]*@)?([\w.-]+)[:/]")


@click.command("init")
@click.option("--hook", is_flag=True, help="Only add a git hook that reviews each commit.")
@click.option("--workflow", is_flag=True, help="Only add your forge's CI job that reviews each pull request.")
@click.option("--force", is_flag=True, help="Replace the settings file or the workflow if it exists.")
@host_options
def command(**options: Any) -> None:
    """Write .breakswhen.toml, and offer the hook, workflow and plugin that suit this repository.

    It looks for keys, coding agents, the forge and rule files, and calls no model.
    """
    with open_host(options) as host:
        git, force = host.reviewer.git(), options["force"]
        if not git.has_work_tree:
            raise UsageError("there is no work tree here to set up")
        if options["hook"]:
            _say(_add_hook(host, git))
        if options["workflow"]:
            _say(_add_workflow(host, git, force=force))
        if not (options["hook"] or options["workflow"]):
            _say(_write(git.directory / REPOSITORY_FILE, workflows.template("settings.toml"), force=force))
            _guide(host, git)


def _guide(host: Host, git: Git) -> None:
    agents = [name for name in _AGENTS if find_program(name, host.environ)]
    forge = _forge(host, git)
    found = {"Model": _model(host, agents), "Agents": ", ".join(agents), "Forge": forge}
    for subject, text in (found | {"Rules": _rule_files(host)}).items():
        _say(f"{subject + ':':<8}{host.masker.mask(text or 'none found')}")
    _say(f"Your own settings, such as `model`, go in {host_file()}.\n")
    _offer("Review each commit with a git hook", "--hook", lambda: _add_hook(host, git))
    if forge:
        _offer("Review each pull request", "--workflow", lambda: _add_workflow(host, git, force=False))
    for agent in agents:
        source = shlex.quote(_installed_from()[0] or "/path/to/breakswhen")
        _say(f"To have {agent} check its own work:\n    {agent} plugin marketplace add {source}")
        _say(f"    {agent} plugin {_AGENTS[agent]} breakswhen@breakswhen")
    if agents and not importlib.util.find_spec("mcp"):
        _say("The plugin's tools need the extra `mcp`, so first reinstall breakswhen with it.")
    _say("To try the model on a planted bug:\n    breakswhen doctor")


def _offer(what: str, flag: str, add: Callable[[], str]) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        _say(f"To {what[0].lower()}{what[1:]}:\n    breakswhen init {flag}")
    elif click.confirm(f"{what}?"):
        try:
            _say(add())
        except Error as error:
            _say(f"Not added: {error.in_full}.")


def _model(host: Host, agents: list[str]) -> str:
    if chosen := host.sources.settings().model:
        return f"{', '.join(chosen)}, from your settings"
    if keys := list(_keys(host)):
        how = "".join(default_specs(host.environ)) or "name one with --model"
        return f"{how} (found {', '.join(variable for _, variable in keys)})"
    programs = [f"--model {agent}-cli" for agent in agents if f"{agent}-cli" in PROVIDERS]
    ways = ", or use ".join(["set ANTHROPIC_API_KEY, OPENAI_API_KEY or GOOGLE_API_KEY", *programs])
    return f"no key found: {ways}"


def _keys(host: Host) -> Iterator[tuple[str, str]]:
    """Each provider whose key is set, with the name of that variable."""
    for name, provider in PROVIDERS.items():
        yield from ((name, variable) for variable in provider.keys if variable in host.environ)


def _forge(host: Host, git: Git) -> str:
    """The forge of the remotes: one that the settings name, or else one that its host's name shows."""
    settings = host.sources.settings()
    known = {"GitHub": settings.github.api_url, "GitLab": settings.gitlab.url, "Gitea": settings.gitea.url}
    by_host = {_host_of(url): title for title, url in known.items() if url}
    for remote in sorted(git.text("remote").split(), key=lambda name: name != "origin"):
        name = _host_of(git.text("remote", "get-url", "--", remote))
        guessed = next((title for word, title in _FORGES.items() if word in name), "")
        if forge := by_host.get(name, guessed):
            return forge
    return ""


def _host_of(url: str) -> str:
    match = _REMOTE_HOST.match(f"{url}/")
    return match[1].lower() if match else ""


def _rule_files(host: Host) -> str:
    try:
        return "\n        ".join(host.reviewer.rule_files().found)
    except Error as error:
        return f"not read: {error}"


def _add_hook(host: Host, git: Git) -> str:
    is_on_path = find_program("breakswhen", host.environ)
    program = "breakswhen" if is_on_path else shlex.join([sys.executable, "-P", "-m", "breakswhen"])
    line = f"{program} review --staged --fail-on important"
    file = replace(git, config={}).path("hooks/pre-commit")  # Our own git has hooks turned off.
    if not any(
        file.resolve().is_relative_to(top.resolve()) for top in (git.directory, clone_folder(git).parent)
    ):
        raise UsageError(
            f"{file.parent} holds the hooks of other repositories too", remedy=f"there, run `{line}`"
        )
    if os.path.lexists(file):
        raise UsageError(f"{file} exists", remedy=f"add `{line}` to it")
    return _write(file, f"#!/bin/sh\nexec {line}\n", force=False, mode=0o755)


def _add_workflow(host: Host, git: Git, *, force: bool) -> str:
    provider = next((name for name, _ in _keys(host) if name in _ACTION_PROVIDERS), "anthropic")
    make = {"GitLab": workflows.for_gitlab, "Gitea": workflows.for_gitea}.get(_forge(host, git))
    workflow = (make or workflows.for_github)(provider, *_installed_from())
    return f"{_write(git.directory / workflow.path, workflow.text, force=force)} {workflow.next_steps}"


def _installed_from() -> tuple[str, str]:
    """The clone or git URL that breakswhen was installed from, and the commit, where the installer says."""
    from urllib.request import url2pathname

    record = json.loads(metadata.distribution("breakswhen").read_text("direct_url.json") or "{}")
    if "dir_info" in record:
        return url2pathname(record["url"].removeprefix("file://")), ""
    return (record["url"], record["vcs_info"]["commit_id"]) if "vcs_info" in record else ("", "")


def _write(file: Path, text: str, *, force: bool, mode: int = 0o644) -> str:
    if os.path.lexists(file) and not force:
        raise UsageError(f"{file} exists", remedy="pass --force to replace it")
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, text.encode(), mode=mode)
    return f"Wrote {file}."


def _say(text: str) -> None:
    click.echo(sanitize.terminal(text))
