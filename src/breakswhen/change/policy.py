"""The files that steer a review, read from where the change cannot have altered them."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from breakswhen.change.exclusions import globs, holds_credentials
from breakswhen.change.git import decode_path, on_disk, stays_inside
from breakswhen.change.tree import Tree
from breakswhen.errors import UsageError

MAX_BYTES = 1_000_000
_MOST_LINKS_IN_A_ROW = 8
_LINGUIST = {"linguist-generated": "generated", "linguist-vendored": "vendored"}


def beside_and_above(paths: Iterable[str], name: str) -> list[str]:
    """Where a file called `name` would govern one of `paths`, outermost first."""
    innermost = {path.rpartition("/")[0] for path in paths}
    folders = {folder for each in innermost for folder in ("", *_prefixes(each))}
    return [folder + name for folder in sorted(folders, key=lambda folder: (folder.count("/"), folder))]


def _prefixes(path: str) -> Iterator[str]:
    """The folders that hold a path, as prefixes: "a/" and "a/b/" for a/b."""
    return accumulate(f"{part}/" for part in path.split("/") if part)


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
        targets = {path: self.resolve(path) for path in paths}
        wanted = list(dict.fromkeys(targets.values()))
        found = self.base.raw(wanted) | self._own_edits(wanted)
        if oversized := [path for path, data in found.items() if len(data) > MAX_BYTES]:
            raise UsageError(f"{oversized[0]} is larger than {MAX_BYTES:,} bytes")
        return {path: found[target] for path, target in targets.items() if target in found}

    def settings_file(self) -> bytes | None:
        from breakswhen.settings import REPOSITORY_FILE  # It brings pydantic, which git alone does not need.

        return self.read([REPOSITORY_FILE]).get(REPOSITORY_FILE)

    def resolve(self, path: str) -> str:
        """The file of the base that its links lead to from `path`. If they lead anywhere else, `path`."""
        target = path
        for _ in range(_MOST_LINKS_IN_A_ROW if self.base.links else 0):
            if not (
                link := next((each[:-1] for each in _prefixes(target) if each[:-1] in self.base.links), None)
            ):
                break
            followed = posixpath.join(posixpath.dirname(link), self._link_targets.get(link, "/"))
            target = posixpath.normpath(followed + target.removeprefix(link))
        return target if target == path or target in self.base else path

    @cached_property
    def _link_targets(self) -> dict[str, str]:
        blobs = self.base.git.blobs(list(set(self.base.links.values())))
        return {path: decode_path(blobs[oid]) for path, oid in self.base.links.items() if oid in blobs}

    def marked_kinds(self, paths: Iterable[str]) -> dict[str, str | None]:
        """Files that `.gitattributes` marks as generated or vendored, or (None) as expressly neither."""
        wanted = list(paths)
        kinds: dict[str, str | None] = {}
        for source, data in self.read(beside_and_above(wanted, ".gitattributes")).items():
            folder = source.removesuffix(".gitattributes")
            inside = [path.removeprefix(folder) for path in wanted if path.startswith(folder)]
            for pattern, kind in _linguist_rules(data):
                if kind == "vendored" and not folder and re.fullmatch(r"[*/]+(?:\.\w+)?", pattern):
                    continue  # A project marks a whole language so only to shape a forge's statistics.
                with suppress(UsageError):  # git skips a malformed pattern too.
                    matches = globs([pattern]).match_files(inside)
                    kinds |= {f"{folder}{path}": kind for path in matches}
        return kinds

    def _own_edits(self, paths: list[str]) -> dict[str, bytes]:
        if not self.checkout:
            return {}
        root, found = self.checkout.git.directory, {}
        for path in filter(stays_inside, paths):
            if (data := _read_plain_file(on_disk(root, path))) is not None and not holds_credentials(path):
                found[path] = data
        # Where git cannot make links, it checks one out as a file that holds its target.
        found = {
            p: data for p, data in found.items() if p not in self.foreign and p not in self.checkout.links
        }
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
