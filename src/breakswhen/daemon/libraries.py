"""Guidelines that the host keeps for the repositories that it watches."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from breakswhen.budget import estimate_tokens
from breakswhen.errors import UsageError
from breakswhen.settings.daemon import Daemon
from breakswhen.text import decode

Library = Mapping[str, str]
"""The text of each guideline file, by its name."""


def load_libraries(settings: Daemon) -> dict[str, Library]:
    """What applies to each repository. Too much is refused, since a cut could drop the rule that matters."""
    files = _read(settings.guidelines_dir) if settings.guidelines_dir else {}
    libraries = {repository: _applying_to(repository, files) for repository in settings.repositories}
    for repository, library in libraries.items():
        if (tokens := sum(map(estimate_tokens, library.values()))) > settings.guidelines_tokens:
            raise UsageError(
                f"the guidelines for {repository} come to {tokens:,} tokens, "
                f"and the limit is {settings.guidelines_tokens:,}",
                remedy="shorten them, or raise `daemon.guidelines_tokens`",
            )
    return libraries


def _applying_to(repository: str, files: Library) -> Library:
    folders = PurePosixPath(repository, "file").parents
    return {name: text for name, text in files.items() if PurePosixPath(name.lower()).parent in folders}


def _read(folder: Path) -> Library:
    if not folder.is_dir():
        raise UsageError(f"`daemon.guidelines_dir` is not a folder: {folder}")
    paths = sorted(folder.rglob("*.[mM][dD]"), key=lambda path: (len(path.parts), path))
    try:
        return {path.relative_to(folder).as_posix(): decode(path.read_bytes()) for path in paths}
    except OSError as error:
        raise UsageError(f"cannot read the guidelines in {error.filename}: {error.strerror}") from error
