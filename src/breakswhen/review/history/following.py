"""Finding an earlier finding in today's code, or learning that it has left the change."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property
from heapq import nsmallest
from itertools import islice, zip_longest

from breakswhen.change import FileChange, Hunk
from breakswhen.change.content import unmasked_lines
from breakswhen.evidence import Parts
from breakswhen.findings import Finding
from breakswhen.review.checks.fixes import withhold
from breakswhen.review.checks.leaks import IN_HISTORY
from breakswhen.review.checks.places import MAX_QUOTE, Code, Place, hunks_at
from breakswhen.review.scope import NOT_SEARCHED
from breakswhen.secrets import MASK
from breakswhen.store.cache import digest

_MOST_COMPARED = 400
_NEIGHBOURS = 5
_WORD = re.compile(r"\w{3,}")


class Follower:
    """Ties findings to the code in ways that outlast moved lines, and follows them there later."""

    def __init__(self, code: Code) -> None:
        self._code = code

    def tied(self, finding: Finding, parts: Parts) -> Finding:
        """`finding` with its causes: its own edit or, outside the diff, the likeliest edits in `parts`."""
        file = self._code.scope.by_path.get(finding.file)
        if finding.in_diff or (file and finding.quote and hunks_at(file, finding)):
            return self._retied(replace(finding, in_diff=True))
        causes = {_gap(file, hunk.old.start) for file, hunk in _likeliest_causes(finding, parts)}
        return replace(self._retied(finding), causes=tuple(sorted(causes)))

    def follow(self, findings: Sequence[Finding]) -> list[Finding]:
        """Those of `findings` that are still part of the change, at the lines that they have now.

        One whose line was rewritten moves to the likeliest new line, since that alone mends nothing.
        One that was committed, unstaged or undone is left out.
        """
        places = self._places(findings)
        taken = {(path, place.line) for path, place in places.values() if not place.old_line}
        followed = []
        for index, finding in enumerate(findings):
            if not finding.quote:
                followed += [finding] if self._has_subject(finding) else []
            elif found := places.get(index) or self._rewritten(finding, taken):
                followed.append(self._moved(finding, *found))
        return followed

    def returned(self, away: Sequence[Finding]) -> list[Finding]:
        """Those of `away` whose very code is part of the change again, at the lines that it has now."""
        return [
            self._moved(away[index], path, place)
            for index, (path, place) in self._places(away).items()
            if not any(self._new_neighbours(away[index], path, place)[:1])
        ]

    def _has_subject(self, finding: Finding) -> bool:
        """Whether a finding that quotes no code is still about something in the change."""
        if finding.rule == IN_HISTORY:  # Another target may simply not include that commit.
            return False
        if any(
            each.file == finding.file and each.reason in NOT_SEARCHED for each in self._code.scope.coverage
        ):
            return False
        is_changed = any(entry.path == finding.file for entry in self._code.change.entries)
        return is_changed or finding.category == "requirement"

    def _places(self, findings: Sequence[Finding]) -> dict[int, tuple[str, Place]]:
        """Where each quote stands unchanged. Findings on two identical lines never end up on one."""
        candidates = sorted(
            (self._unlikeliness(finding, path, place), index, nth, path, place)
            for index, finding in enumerate(findings)
            for nth, (path, place) in enumerate(self._candidates(finding))
        )
        chosen: dict[int, tuple[str, Place]] = {}
        came_from: dict[tuple[str, Place], object] = {}
        for _, index, _, path, place in candidates:
            origin = findings[index].file, findings[index].line, findings[index].old_line
            if index not in chosen and came_from.setdefault((path, place), origin) == origin:
                chosen[index] = path, place
        return chosen

    def _candidates(self, finding: Finding) -> Iterator[tuple[str, Place]]:
        code, search = self._code, self._code.removed if finding.old_line else self._code.present
        if not finding.quote:
            return
        path = code.renamed(finding.file)
        counts_unchanged = not finding.in_diff and all(cause in self._hunks for cause in finding.causes)
        here = [place for place in search(path, finding.quote) if place.changed or counts_unchanged]
        yield from ((path, place) for place in here)
        if not here:  # It may have been moved, with its file or with the code around it.
            is_file_gone = path not in code.change.head
            for other in code.scope.by_path:
                for place in (place for place in search(other, finding.quote) if place.changed):
                    if is_file_gone or not any(self._new_neighbours(finding, other, place)[:1]):
                        yield other, place

    def _unlikeliness(self, finding: Finding, path: str, place: Place) -> tuple[bool, list[bool], int]:
        distance = abs((place.line or 0) - (finding.line or 0))
        return not place.whole_lines, self._new_neighbours(finding, path, place), distance

    def _rewritten(self, finding: Finding, taken: set[tuple[str, int | None]]) -> tuple[str, Place] | None:
        """The line that took the quote's place, if the change still edits that part of the file."""
        file = self._code.scope.by_path.get(self._code.renamed(finding.file))
        if not file or not (hunks := self._hunks_in_place_of(finding, file)):
            return None
        added = (n for hunk in hunks for n in hunk.new if file.new[n - 1].strip())
        free = (number for number in added if (file.path, number) not in taken)
        near = nsmallest(_MOST_COMPARED, free, key=lambda number: abs(number - (finding.line or 0)))
        if not near:
            old = hunks[0].old
            line, quote = min(hunks[0].new.start, len(file.new)) or None, file.removed(hunks[0])[:1]
            return (
                (file.path, Place(line, line, quote[0][:MAX_QUOTE], old.start, changed=True)) if old else None
            )
        first = finding.quote.partition("\n")[0][:200]
        line = max(near, key=lambda number: SequenceMatcher(None, first, file.new[number - 1][:200]).ratio())
        return file.path, Place(line, line, file.new[line - 1][:MAX_QUOTE], changed=True)

    def _hunks_in_place_of(self, finding: Finding, file: FileChange) -> list[Hunk]:
        removed = () if finding.old_line else self._code.removed(file.path, finding.quote)
        if removing := [hunk for place in removed for hunk in hunks_at(file, place.holding(finding))]:
            return removing
        if not finding.in_diff:
            return []
        caused = (pair for cause in finding.causes for pair in self._hunks.get(cause, ()))
        return [hunk for other, hunk in caused if other is file] if finding.causes else list(file.hunks)

    def _moved(self, finding: Finding, path: str, place: Place) -> Finding:
        moved = self._retied(replace(place.holding(finding), file=path))
        is_same_file = moved.fix_for == self._code.blob(path) and moved.line == finding.line
        return moved if is_same_file else withhold(moved, "the file has changed since it was written")

    def _retied(self, finding: Finding) -> Finding:
        place = Place(finding.line, finding.end_line, finding.quote)
        is_repeated = len(list(islice(self._code.present(finding.file, finding.quote), 2))) > 1
        finding = replace(finding, neighbours=self._neighbours(finding.file, place), is_repeated=is_repeated)
        if finding.by_model:
            finding = replace(finding, fingerprint=self._fingerprint(finding))
        file = self._code.scope.by_path.get(finding.file)
        if not (file and finding.in_diff and (hunks := hunks_at(file, finding))):
            return finding
        old, offset = hunks[0].old, max((finding.line or 0) - hunks[0].new.start, 0)
        return replace(finding, causes=(_gap(file, finding.old_line or min(old.start + offset, old.stop)),))

    def _fingerprint(self, finding: Finding) -> str:
        """A digest of the unmasked lines, if the quote masks something. Too short to confirm a guess."""
        if MASK not in finding.quote or finding.old_line or not finding.line:
            return ""
        lines = unmasked_lines(
            finding.file, self._code.change.head.raw([finding.file]).get(finding.file, b"")
        )
        return digest(lines[finding.line - 1 : finding.end_line])[:4]

    def _neighbours(self, path: str, place: Place) -> str:
        """A short digest of each of the lines above `place` that are not blank, the nearest first."""
        above = self._code.lines(path)[: place.line - 1] if place.line else ()
        nearest = islice(filter(str.strip, reversed(above)), _NEIGHBOURS)
        return " ".join(digest(line)[:3] for line in nearest)

    def _new_neighbours(self, finding: Finding, path: str, place: Place) -> list[bool]:
        """For each line above `place`, whether it differs from the one that was above the finding."""
        pairs = zip_longest(finding.neighbours.split(), self._neighbours(path, place).split())
        return [old != new for old, new in pairs]

    @cached_property
    def _hunks(self) -> Mapping[str, list[tuple[FileChange, Hunk]]]:
        """Today's hunks, by each place in the base that they edit."""
        hunks = defaultdict(list)
        for file in self._code.scope.files:
            for hunk in file.hunks:
                for gap in {_gap(file, line) for line in range(hunk.old.start, hunk.old.stop + 1)}:
                    hunks[gap].append((file, hunk))
        return dict(hunks)


def _likeliest_causes(finding: Finding, parts: Parts) -> list[tuple[FileChange, Hunk]]:
    """The hunks that share the most telling word with the finding: a long one that the files seldom use."""
    wanted = set(_WORD.findall(f"{finding.quote} {finding.claim}"))
    shared = {
        (file, hunk): wanted.intersection(_WORD.findall("\n".join((*file.removed(hunk), *file.added(hunk)))))
        for file, hunks in parts.items()
        for hunk in hunks
    }
    text = "\n".join(line for file in parts for line in (*file.old, *file.new))
    counts = {word: text.count(word) for word in set().union(*shared.values())}
    scores = {
        key: max((len(word) / counts[word] for word in words), default=0) for key, words in shared.items()
    }
    best = max(scores.values(), default=0)
    return [key for key, score in scores.items() if score == best]


def _gap(file: FileChange, line: int) -> str:
    """Names the place just above a line of the base by the text around it, whatever its number."""
    above, below = file.old[max(line - 3, 0) : line - 1], file.old[line - 1 : line + 1]
    return digest(file.entry.sides[0].path, above, below)[:8]
