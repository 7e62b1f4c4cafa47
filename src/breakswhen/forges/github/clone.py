"""The user's own clone of a repository, if they are in one."""

import re
from collections.abc import Mapping
from pathlib import Path

from breakswhen.change import Git
from breakswhen.errors import UsageError


def full_clone(directory: Path, repository: str, environ: Mapping[str, str]) -> Git | None:
    """A shallow or partial clone will not do: it would claim to have objects that it lacks."""
    try:
        git = Git.discover(directory, environ)
    except UsageError:
        return None
    remotes = git.attempt("config", "--get-regexp", r"^remote\..*\.(url|promisor)$").stdout.decode(
        errors="replace"
    )
    is_clone = re.search(rf"[:/]{re.escape(repository)}(\.git)?/?$", remotes, re.IGNORECASE | re.MULTILINE)
    is_full = ".promisor " not in remotes and not git.path("shallow").exists()
    return git if is_clone and is_full else None
