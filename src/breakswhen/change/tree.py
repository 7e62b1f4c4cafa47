"""The files of one commit or snapshot, as far as a model may see them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from breakswhen.change.exclusions import holds_credentials, is_binary
from breakswhen.change.git import Git, decode_path, records
from breakswhen.secrets import Masker

Lines = Sequence[str]

REGULAR_MODES = ("100644", "100755")


def masked_lines(data: bytes, masker: Masker) -> Lines:
    """A file's lines without their endings. Line N is at index N - 1."""
    text = masker.mask(data.decode("utf-8-sig", errors="replace"))
    # str.splitlines() also breaks at form feeds, which would shift every later line number.
    return tuple(text.replace("\r\n", "\n").removesuffix("\n").split("\n")) if data else ()


class Tree:
    """A git tree, read lazily. Links, submodules and credential files are not part of it."""

    def __init__(self, git: Git, oid: str, masker: Masker) -> None:
        self.git = git
        self.oid = oid
        self.masker = masker
        self._lines: dict[str, Lines | None] = {}

    @cached_property
    def entries(self) -> Mapping[str, tuple[str, str]]:
        """The mode and blob of each regular file, credential files included. Use `in` to leave those out."""
        listing = records(self.git.run("ls-tree", "-r", "-z", "--full-tree", self.oid))
        rows = (decode_path(row).split("\t", 1) for row in listing)
        return {path: (meta[:6], meta[12:]) for meta, path in rows if meta[:6] in REGULAR_MODES}

    def __contains__(self, path: str) -> bool:
        return path in self.entries and not holds_credentials(path)

    def paths(self) -> list[str]:
        return [path for path in self.entries if not holds_credentials(path)]

    def raw(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Unmasked content, for programs on this machine only. A file that cannot be read is left out."""
        oids = {path: self.entries[path][1] for path in paths if path in self}
        blobs = self.git.blobs(list(set(oids.values())))
        return {path: blobs[oid] for path, oid in oids.items() if oid in blobs}

    def read(self, paths: Iterable[str]) -> dict[str, Lines]:
        """The masked lines of those of `paths` that are text files, by one git call."""
        wanted = list(paths)
        unread = [path for path in wanted if path not in self._lines]
        content = self.raw(unread)
        for path in unread:
            data = content.get(path)
            self._lines[path] = None if data is None or is_binary(data) else masked_lines(data, self.masker)
        return {path: lines for path in wanted if (lines := self._lines[path]) is not None}

    def lines(self, path: str) -> Lines | None:
        return self.read([path]).get(path)
