"""The files that steer a review, read from where the change cannot have altered them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from breakswhen.change.exclusions import holds_credentials
from breakswhen.change.git import on_disk, stays_inside
from breakswhen.change.tree import Tree
from breakswhen.errors import UsageError

MAX_BYTES = 1_000_000
_LINGUIST = {"linguist-generated": "generated", "linguist-vendored": "vendored"}


def beside_and_above(paths: Iterable[str], name: str) -> list[str]:
    """Where a file called `name` would govern one of `paths`, outermost first."""
    folders = {folder for path in paths for folder in PurePosixPath(path).parents}
    return [str(folder / name) for folder in sorted(folders, key=lambda folder: (len(folder.parts), folder))]


@dataclass(frozen=True)
class Policy:
    """Files as the base has them, unless the user has uncommitted edits of their own."""

    base: Tree
    checkout: Tree | None = None
    """The commit that the user's work tree has checked out, where there is a work tree."""
    foreign: frozenset[str] = frozenset()
    """Paths whose uncommitted edits come from the patch under review, and so are not the user's."""

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        """The unmasked content of those of `paths` that exist, in their order."""
        wanted = list(paths)
        found = self.base.raw(wanted) | self._own_edits(wanted)
        if oversized := [path for path, data in found.items() if len(data) > MAX_BYTES]:
            raise UsageError(f"{oversized[0]} is larger than {MAX_BYTES:,} bytes")
        return {path: found[path] for path in wanted if path in found}

    def marked_kinds(self, paths: Iterable[str]) -> dict[str, str | None]:
        """Files that `.gitattributes` marks as generated or vendored, or (None) as expressly neither."""
        wanted = list(paths)
        kinds: dict[str, str | None] = {}
        for source, data in self.read(beside_and_above(wanted, ".gitattributes")).items():
            folder = source.removesuffix(".gitattributes")
            inside = [path.removeprefix(folder) for path in wanted if path.startswith(folder)]
            for pattern, kind in _linguist_rules(data):
                with suppress(ValueError):  # git skips a malformed pattern too.
                    matches = GitIgnoreSpec.from_lines([pattern]).match_files(inside)
                    kinds |= {f"{folder}{path}": kind for path in matches}
        return kinds

    def _own_edits(self, paths: list[str]) -> dict[str, bytes]:
        if not self.checkout:
            return {}
        root = self.checkout.git.directory
        own = (
            path
            for path in filter(stays_inside, paths)
            if path not in self.foreign and not holds_credentials(path)
        )
        found = {path: data for path in own if (data := _read_plain_file(on_disk(root, path))) is not None}
        committed = self.checkout.raw(found)
        # A checkout may have converted line endings, which is no edit.
        return {p: data for p, data in found.items() if data.split() != committed.get(p, b"\0").split()}


def _read_plain_file(file: Path) -> bytes | None:
    with suppress(OSError):
        if file.is_file() and file.resolve() == file:
            with file.open("rb") as opened:
                return opened.read(MAX_BYTES + 1)
    return None


def _linguist_rules(data: bytes) -> Iterator[tuple[str, str | None]]:
    for line in data.decode("utf-8-sig", errors="replace").split("\n"):
        pattern, *attributes = line.split() or ["#"]
        for attribute in attributes:
            name, _, value = attribute.partition("=")
            if name.lstrip("-") in _LINGUIST:
                yield pattern, _LINGUIST.get(name) if value != "false" else None
