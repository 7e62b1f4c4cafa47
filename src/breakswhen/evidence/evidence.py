"""The numbered diff with its context."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from breakswhen.cache import digest
from breakswhen.change import Change, FileChange, Hunk
from breakswhen.evidence.listing import Listing, header, rows


@dataclass(frozen=True)
class Evidence:
    change: Change

    def fingerprint(self, file: FileChange, hunk: Hunk) -> str:
        return digest(file.old[max(0, hunk.old.start - 4) : hunk.old.stop + 2])

    def related(self, file: FileChange) -> set[str]:
        return set()

    def show(self, parts: Mapping[FileChange, Sequence[Hunk]], tokens: int | None = None) -> Listing:
        text, shown = [], {}
        for file, hunks in parts.items():
            known = self.change.excerpts.get(file.path, range(1, len(file.new) + 1))
            near = frozenset(n for h in hunks for n in range(h.new.start - 3, h.new.stop + 3) if n in known)
            text += [header(file.path, file.entry.status, *file.remarks), *rows(file, hunks, near)]
            shown[file.path] = near
        return Listing("\n".join(text), shown)


def gather(
    change: Change, files: Sequence[FileChange], *, context: bool = True, ignore: Sequence[str] = ()
) -> Evidence:
    return Evidence(change)
