"""The files of one commit or snapshot, as far as a model may see them."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from breakswhen.change.content import Lines as Lines
from breakswhen.change.content import is_binary, masked_lines
from breakswhen.change.exclusions import holds_credentials, is_plain_manifest, may_be_manifest
from breakswhen.change.git import Git, decode_path
from breakswhen.secrets import Masker

REGULAR_MODES = ("100644", "100755")
_LINK_MODE = "120000"


class Tree:
    """A git tree, read lazily. Links, submodules and credential files are not part of it."""

    def __init__(self, git: Git, oid: str, masker: Masker) -> None:
        self.git = git
        self.oid = oid
        self.masker = masker
        self._lines: dict[str, Lines | None] = {}
        self._manifests: dict[str, bool] = {}

    @cached_property
    def _listing(self) -> tuple[dict[str, tuple[str, str]], dict[str, str]]:
        files, links = {}, {}
        for row in decode_path(self.git.run("ls-tree", "-r", "-z", "--full-tree", self.oid)).split("\0"):
            meta, _, path = row.partition("\t")
            if meta.startswith(REGULAR_MODES):
                files[path] = (meta[:6], meta[12:])
            elif meta.startswith(_LINK_MODE):
                links[path] = meta[12:]
        return files, links

    @property
    def entries(self) -> Mapping[str, tuple[str, str]]:
        """The mode and blob of each regular file, credential files included. Use `in` to leave those out."""
        return self._listing[0]

    @property
    def links(self) -> Mapping[str, str]:
        """The blob of each symbolic link, which holds its target."""
        return self._listing[1]

    def __contains__(self, path: str) -> bool:
        return path in self.entries and not (holds_credentials(path) and not self._is_manifest(path))

    def _is_manifest(self, path: str) -> bool:
        if path not in self._manifests:
            blobs = self.git.blobs([self.entries[path][1]] if may_be_manifest(path) else [])
            self._manifests[path] = any(map(is_plain_manifest, blobs.values()))
        return self._manifests[path]

    def paths(self) -> list[str]:
        return [path for path in self.entries if path in self]

    def raw(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Unmasked content, for programs on this machine only. A file that cannot be read is left out."""
        oids = {path: self.entries[path][1] for path in paths if path in self}
        blobs = self.git.blobs(list(set(oids.values())))
        return {path: blobs[oid] for path, oid in oids.items() if oid in blobs}

    def read(self, paths: Iterable[str]) -> dict[str, Lines]:
        """The masked lines of those of `paths` that are text files, by one git call."""
        wanted = list(paths)
        unread = [path for path in wanted if path not in self._lines]
        raw = self.raw(unread)
        for path in unread:
            is_text = path in raw and not is_binary(raw[path])
            self._lines[path] = masked_lines(path, raw[path], self.masker) if is_text else None
        return {path: lines for path in wanted if (lines := self._lines[path]) is not None}

    def lines_from(self, path: str, data: bytes, *, like: Lines = (), keep: bool = True) -> Lines:
        """The masked lines of a file whose `data` the caller has read. Masking is slow, hence `keep`.

        Lines that are also in `like`, another version of the file, take no more memory.
        """
        lines = self._lines.get(path) or masked_lines(path, data, self.masker)
        if like:
            lines = tuple(map(dict(zip(like, like, strict=True)).setdefault, lines, lines))
        if keep and not is_binary(data):
            self._lines[path] = lines
        return lines

    def lines(self, path: str) -> Lines | None:
        return self.read([path]).get(path)
