"""Which hunks an earlier round has already reviewed. Content decides, never dates or commit ids."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from breakswhen.change import FileChange, Hunk
from breakswhen.evidence import Evidence
from breakswhen.review.units import Parts
from breakswhen.store.cache import digest

Seen = Mapping[str, tuple[str, ...]]

_PLACE = 5
_CONTENT = 11


@dataclass(frozen=True)
class Fingerprints:
    """One for each hunk, and one (under None) for each file's own status.

    Each starts with a digest of the old lines at its place. That part outlives an edit of the hunk,
    and so tells an edit from a revert.
    """

    of: Mapping[FileChange, Mapping[Hunk | None, str]]

    @classmethod
    def take(cls, files: Sequence[FileChange], evidence: Evidence) -> "Fingerprints":
        return cls({file: _fingerprints(file, evidence) for file in files})

    def fresh(self, seen: Seen) -> Parts:
        """What is new or edited, or has new evidence, and the rest of a file in which a hunk was reverted."""
        reverted = self.reverted(seen)
        parts = {}
        for file, prints in self.of.items():
            unmatched = Counter(() if file.path in reverted else seen.get(file.path, ()))
            fresh = []
            for hunk, fingerprint in prints.items():
                unmatched[fingerprint] -= 1
                if unmatched[fingerprint] < 0:
                    fresh.append(hunk)
            if fresh:
                parts[file] = [hunk for hunk in fresh if hunk]
        return parts

    def reverted(self, seen: Seen) -> set[str]:
        """The files that have lost a hunk that was reviewed."""
        now = {file.path: _places(prints.values()) for file, prints in self.of.items()}
        return {path for path, prints in seen.items() if _places(prints) - now.get(path, Counter())}

    def without(self, unreviewed: Sequence[Parts]) -> Seen:
        """What counts as seen, once all but `unreviewed` has been."""
        left = {(file, hunk) for parts in unreviewed for file in parts for hunk in (None, *parts[file])}
        return {
            file.path: tuple(each for hunk, each in prints.items() if (file, hunk) not in left)
            for file, prints in self.of.items()
        }


def _fingerprints(file: FileChange, evidence: Evidence) -> dict[Hunk | None, str]:
    status = digest([side.path for side in file.entry.sides], file.entry.status, file.remarks)
    prints: dict[Hunk | None, str] = {None: "0" * _PLACE + status[:_CONTENT]}
    for hunk in file.hunks:
        place = digest(file.old[max(hunk.old.start - 2, 0) : hunk.old.stop])
        content = digest(place, file.removed(hunk), file.added(hunk), evidence.fingerprint(file, hunk))
        prints[hunk] = place[:_PLACE] + content[:_CONTENT]
    return prints


def _places(prints: Collection[str]) -> Counter[str]:
    return Counter(each[:_PLACE] for each in prints)
