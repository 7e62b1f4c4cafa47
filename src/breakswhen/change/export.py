"""A copy of a tree on disk, for programs that need real files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from breakswhen.change.content import is_binary, masked_lines
from breakswhen.change.git import on_disk, stays_inside
from breakswhen.change.tree import Tree
from breakswhen.processes import scratch_folder

_FILES_IN_MEMORY = 1_000


@contextmanager
def export(tree: Tree, paths: Iterable[str], *, masked: bool) -> Iterator[Path]:
    """A private folder with `paths`, free of links and credential files. Masked, it has only text."""
    wanted = [path for path in paths if stays_inside(path)]
    with scratch_folder() as root:
        for start in range(0, len(wanted), _FILES_IN_MEMORY):
            for path, data in tree.raw(wanted[start : start + _FILES_IN_MEMORY]).items():
                if not masked:
                    _write(on_disk(root, path), data, executable=tree.entries[path][0] == "100755")
                elif not is_binary(data):
                    lines = masked_lines(path, data, tree.masker)
                    _write(on_disk(root, path), "\n".join([*lines, ""]).encode())
        yield root


def _write(file: Path, data: bytes, *, executable: bool = False) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    file.chmod(0o700 if executable else 0o600)
