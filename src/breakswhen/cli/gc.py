"""`breakswhen gc`: remove what we keep, and what a killed run left, and nothing else."""

from pathlib import Path
from typing import Any

import click

from breakswhen.cli.host import open_host
from breakswhen.cli.options import host_options
from breakswhen.phrases import count
from breakswhen.processes import remove_stale_scratch
from breakswhen.report import sanitize
from breakswhen.store.cache import Cache


@click.command("gc")
@host_options
def command(**options: Any) -> None:
    """Clear stored rounds, replies and mirrors, and the scratch folders of runs that were killed.

    Mirrors and scratch folders that are in use stay.
    """
    with open_host(options) as host:
        root = host.sources.settings().cache_dir
    stored = sum(_clear(Cache(folder)) for folder in (root, root / "pull-requests"))
    idle, stale = _remove_idle_mirrors(root / "mirrors"), remove_stale_scratch()
    kept = f"{count(stored, 'stored result')} and {count(idle, 'mirror')} from {sanitize.line(str(root))}"
    click.echo(f"Removed {kept}, and {count(stale, 'stale scratch folder')}.")


def _clear(cache: Cache) -> int:
    entries = [] if cache.folder.is_symlink() else [each for each in cache.folder.glob("*") if each.is_file()]
    for entry in entries:
        entry.unlink(missing_ok=True)
    return len(entries)


def _remove_idle_mirrors(folder: Path) -> int:
    if not folder.exists():  # As on Windows, which lacks the locks that mirrors need.
        return 0
    from breakswhen.forges import mirrors

    return len(mirrors.remove_idle(folder, seconds=0))
