"""`breakswhen init`: a settings file to start from."""

import os
from pathlib import Path

import click

from breakswhen.change import Git
from breakswhen.errors import UsageError
from breakswhen.settings import REPOSITORY_FILE, host_file
from breakswhen.store.cache import write_atomically

_TEMPLATE = """\
# How breakswhen reviews this repository. Remove a line's "#" to set it.
# Models, keys and spending belong to the host, in its own config.toml.

# ignore = ["docs/**", "*.{csv,svg}"]
# guidelines = ["docs/architecture.md"]
# min_confidence = 0.4
# min_severity = "nit"
# max_findings = 5
# fail_on = "blocking"
# voice = "terse"
# language = "English"

# [gate]
# skip = ["style", "performance"]

# [[rules]]
# text = "Money is never held in a float."
# severity = "important"
# paths = ["billing/**"]
"""


@click.command("init")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def command(force: bool) -> None:
    """Write .breakswhen.toml at the top of this repository."""
    git = Git.discover(Path.cwd(), os.environ)
    if not git.has_work_tree:
        raise UsageError("there is no work tree here to write the settings in")
    file = git.directory / REPOSITORY_FILE
    if os.path.lexists(file) and not force:
        raise UsageError(f"{file} exists", remedy="pass --force to replace it")
    write_atomically(file, _TEMPLATE.encode(), mode=0o644)
    click.echo(f"Wrote {file}.")
    click.echo(f"Your own settings, such as `model`, go in {host_file()}.")
    click.echo(
        "There, `scanners.network = true` lets Semgrep and osv-scanner use their online rules and advisories."
    )
    click.echo("`breakswhen doctor` checks the whole setup.")
