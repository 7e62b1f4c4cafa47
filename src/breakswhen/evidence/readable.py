"""Which files of a change's two trees a model may ask for."""

from collections.abc import Sequence
from functools import cached_property

from breakswhen.change import Change
from breakswhen.change.exclusions import globs, holds_credentials, kind_by_name
from breakswhen.evidence.languages import is_supporting


class Readable:
    """All regular files but those that hold credentials or match `ignore`, under either name if renamed."""

    def __init__(self, change: Change, ignore: Sequence[str]) -> None:
        self._change = change
        self._ignored = globs(ignore)

    def allows(self, path: str) -> bool:
        return not (self._is_credentials(path) or self._ignored.match_file(path) or path in self._renamed)

    def _is_credentials(self, path: str) -> bool:
        """A tree keeps a file with such a name only if its content shows that it holds none."""
        return holds_credentials(path) and path not in self._change.head

    @cached_property
    def paths(self) -> list[str]:
        """Those after the change."""
        return list(filter(self.allows, self._change.head.entries))

    def under(self, scope: str) -> list[str]:
        """The files that a file's name, a folder or a glob stands for."""
        if not scope:
            return self.paths
        named = [path for path in self.paths if path == scope or path.startswith(f"{scope}/")]
        return named or list(globs([scope]).match_files(self.paths))

    def searched(self, scope: str) -> list[str]:
        """Shipped code first. Vendored files, lockfiles and the like count only if `scope` has no others."""
        paths = self.under(scope)
        return sorted([path for path in paths if path in self._ranks] or paths, key=self._rank)

    def _rank(self, path: str) -> int:
        return self._ranks.get(path, 0)

    @cached_property
    def _ranks(self) -> dict[str, int]:
        kinds = ((path, kind_by_name(path)) for path in self.paths)
        return {
            path: 2 if kind else is_supporting(path) for path, kind in kinds if kind in (None, "generated")
        }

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
