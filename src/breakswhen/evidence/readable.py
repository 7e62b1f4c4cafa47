"""Which files of a change's two trees a model may ask for."""

from collections.abc import Sequence
from functools import cached_property

from breakswhen.change import Change
from breakswhen.change.exclusions import globs, holds_credentials, kind_by_name


class Readable:
    """All regular files but those that hold credentials or match `ignore`, under either name if renamed."""

    def __init__(self, change: Change, ignore: Sequence[str]) -> None:
        self._change = change
        self._ignored = globs(ignore)
        self._searched: dict[str, frozenset[str]] = {}

    def allows(self, path: str) -> bool:
        return not (self._is_credentials(path) or self._ignored.match_file(path) or path in self._renamed)

    def _is_credentials(self, path: str) -> bool:
        """A tree keeps a file with such a name only if its content shows that it holds none."""
        return holds_credentials(path) and path not in self._change.head

    @cached_property
    def paths(self) -> list[str]:
        """Those after the change."""
        paths = self._change.head.paths()
        withheld = self._renamed.union(self._ignored.match_files(paths))
        return [path for path in paths if path not in withheld]

    def under(self, scope: str) -> list[str]:
        """The files that a file's name, a folder or a glob stands for."""
        if not scope:
            return self.paths
        named = [path for path in self.paths if path == scope or path.startswith(f"{scope}/")]
        return named or list(globs([scope]).match_files(self.paths))

    def searched(self, scope: str) -> frozenset[str]:
        """The files that a search covers.

        Vendored files, lockfiles and the like count only if `scope` has no others.
        """
        if scope not in self._searched:
            paths = self.under(scope)
            self._searched[scope] = frozenset(self._own.intersection(paths) or paths)
        return self._searched[scope]

    @cached_property
    def _own(self) -> set[str]:
        return {path for path in self.paths if kind_by_name(path) in (None, "generated")}

    @cached_property
    def _renamed(self) -> set[str]:
        return {
            side.path
            for entry in self._change.entries
            if entry.status == "renamed"
            and (
                any(self._is_credentials(each.path) for each in entry.sides)
                or self._ignored.match_file(entry.path)
            )
            for side in entry.sides
        }
