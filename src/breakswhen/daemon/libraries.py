"""Guidelines that the host keeps for the repositories that it watches."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from breakswhen.budget import estimate_tokens
from breakswhen.daemon.sites import WatchedSite, qualified
from breakswhen.errors import UsageError
from breakswhen.settings.daemon import Daemon
from breakswhen.text import decode

Library = Mapping[str, str]
"""The text of each guideline file, by its name."""


def load_libraries(settings: Daemon, sites: Sequence[WatchedSite]) -> dict[str, Library]:
    """Read the host's guidelines for each repository, by its qualified name."""
    # Too much is refused, as a cut could drop a rule that matters.
    files = _read(settings.guidelines_dir) if settings.guidelines_dir else {}
    libraries = {
        qualified(site.host, name): _applying_to(site, name, files)
        for site in sites
        for name in site.repositories
    }
    for repository, library in libraries.items():
        if (tokens := sum(map(estimate_tokens, library.values()))) > settings.guidelines_tokens:
            raise UsageError(
                f"the guidelines for {repository} come to {tokens:,} tokens, "
                f"and the limit is {settings.guidelines_tokens:,}",
                remedy="shorten them, or raise `daemon.guidelines_tokens`",
            )
    return libraries


def _applying_to(site: WatchedSite, repository: str, files: Library) -> Library:
    """The files in the repository's own folder and in the folders above it."""
    # As in the settings, a name without a host is on GitHub.
    hosts = (site.host, "") if site.kind == "github" else (site.host,)
    folders = {folder for host in hosts for folder in PurePosixPath(host, repository, "file").parents}
    return {name: text for name, text in files.items() if PurePosixPath(name.lower()).parent in folders}


def _read(folder: Path) -> Library:
    if not folder.is_dir():
        raise UsageError(f"`daemon.guidelines_dir` is not a folder: {folder}")
    paths = sorted(folder.rglob("*.[mM][dD]"), key=lambda path: (len(path.parts), path))
    try:
        return {path.relative_to(folder).as_posix(): decode(path.read_bytes()) for path in paths}
    except OSError as error:
        raise UsageError(f"cannot read the guidelines in {error.filename}: {error.strerror}") from error
