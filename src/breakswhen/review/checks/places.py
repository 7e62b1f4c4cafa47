"""Finding a quote in the code. Models miscount lines, so the quote decides where a finding is."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, islice

from breakswhen.change import Change, FileChange, Hunk
from breakswhen.change.tree import Lines
from breakswhen.findings import Finding, squeeze
from breakswhen.review.scope import Scope

MAX_QUOTE = 2_000

_GUTTER = re.compile(r"^\s*(?:[+-]?\s*\d+\s?[+\-|:]?|[+-])", re.MULTILINE)
_AROUND_A_NAME = re.compile(r"""^[`'"]|(?::\d+(?:[-:]\d+)?)?[`'"]?$""")
_FENCE = re.compile(r"\A```\w*\n")
_NEAR = 5
_MOST_MATCHES = 10_000


@dataclass(frozen=True)
class Place:
    """Where a quote is. The fields are those of a `Finding`."""

    line: int | None
    end_line: int | None
    quote: str
    old_line: int | None = None
    whole_lines: bool = True
    changed: bool = False

    def holding(self, finding: Finding) -> Finding:
        located = replace(finding, line=self.line, end_line=self.end_line, old_line=self.old_line)
        return replace(located, quote=self.quote, in_diff=self.changed)


def hunks_at(file: FileChange, finding: Finding) -> list[Hunk]:
    """The hunks that hold the finding's quote; for a finding about the whole file, all of them."""
    if finding.old_line:
        return _removing(file, range(finding.old_line, finding.old_line + finding.quote.count("\n") + 1))
    if finding.line is None:
        return list(file.hunks)
    return _adding(file, range(finding.line, (finding.end_line or finding.line) + 1))


class Code:
    """The text that findings may quote: both sides of the changed files, and the rest of the new tree."""

    def __init__(self, change: Change, scope: Scope) -> None:
        self.change = change
        self.scope = scope
        self._indexes: dict[tuple[str, bool], _Index] = {}

    def path(self, named: str) -> str | None:
        """The file that a model means by `named`."""
        bare = _AROUND_A_NAME.sub("", named.strip()).replace("\\", "/")
        for path in (named, bare, re.sub(r"^(?:\./|[ab]/|/)", "", bare)):
            if path in self.scope.by_path or path in self.change.head:
                return path
            if path in self._aliases:
                return self._aliases[path]
        alike = [
            path for path in self.scope.by_path if path.endswith(f"/{bare}") or bare.endswith(f"/{path}")
        ]
        return alike[0] if len(alike) == 1 else None

    @cached_property
    def _aliases(self) -> Mapping[str, str]:
        """Each changed file by its old name too, and by its names as the model saw them."""
        mask = self.change.head.masker.mask
        return {mask(side.path): file.path for file in self.scope.files for side in file.entry.sides}

    def renamed(self, path: str) -> str:
        """The name that the file has now."""
        return path if path in self.scope.by_path else self._aliases.get(path, path)

    def blob(self, path: str) -> str:
        """The id of the file's content in the new tree, if it is there."""
        return self.change.head.entries.get(path, ("", ""))[1]

    def lines(self, path: str) -> Lines:
        file = self.scope.by_path.get(path)
        return file.new if file else self.change.head.lines(path) or ()

    def locate(self, path: str, quote: str, line: int | None) -> Place | None:
        """The likeliest place of `quote`, among the new lines or the removed ones."""

        def unlikeliness(place: Place) -> tuple[int, ...]:
            distance = abs((place.line or 0) - (line or 0))
            nearness = (distance > 0) + (distance > _NEAR) if line else 0
            return nearness, not place.changed, not place.whole_lines, bool(place.old_line), distance

        bare = _FENCE.sub("", quote.strip()).strip("`")
        for text in dict.fromkeys((quote, bare, _GUTTER.sub("", bare), bare.replace("\\n", "\n"))):
            if places := [*self.present(path, text), *self.removed(path, text)]:
                return min(places, key=unlikeliness)
        return None

    def present(self, path: str, quote: str) -> Iterator[Place]:
        file, lines = self.scope.by_path.get(path), self.lines(path)
        for span, whole in self._index(path, lines, old=False).find(quote):
            changed = bool(file and _adding(file, span))
            yield Place(span[0], span[-1], _text(lines, span, quote), None, whole, changed)

    def removed(self, path: str, quote: str) -> Iterator[Place]:
        if not (file := self.scope.by_path.get(path)):
            return
        for span, whole in self._index(path, file.old, old=True).find(quote):
            if hunks := _removing(file, span):
                line = min(hunks[0].new.start, len(file.new)) or None
                yield Place(line, line, _text(file.old, span, quote), span[0], whole, changed=True)

    def _index(self, path: str, lines: Lines, *, old: bool) -> "_Index":
        if (path, old) not in self._indexes:
            self._indexes[path, old] = _Index(lines)
        return self._indexes[path, old]


class _Index:
    """A file as one squeezed line, in which a quote is found however it was indented or wrapped."""

    def __init__(self, lines: Lines) -> None:
        kept = {number: text for number, line in enumerate(lines, 1) if (text := squeeze(line))}
        self.numbers = list(kept)
        self.starts = list(accumulate((len(text) + 1 for text in kept.values()), initial=0))
        self.text = " ".join(kept.values())

    def find(self, quote: str) -> Iterator[tuple[range, bool]]:
        """The lines of each occurrence, and whether it fills them."""
        if not (needle := squeeze(quote)):
            return
        for start in islice(self._offsets(needle), _MOST_MATCHES):
            end = start + len(needle)
            first, last = (bisect_right(self.starts, offset) - 1 for offset in (start, end - 1))
            if not self._splits_a_word(start) and not self._splits_a_word(end):
                whole = self.starts[first] == start and self.starts[last + 1] == end + 1
                yield range(self.numbers[first], self.numbers[last] + 1), whole

    def _offsets(self, needle: str) -> Iterator[int]:
        offset = -1
        while (offset := self.text.find(needle, offset + 1)) >= 0:
            yield offset

    def _splits_a_word(self, offset: int) -> bool:
        return offset > 0 and re.fullmatch(r"\w\w", self.text[offset - 1 : offset + 1], re.ASCII) is not None


def _text(lines: Lines, span: range, quoted: str) -> str:
    whole = lines[span.start - 1 : span.stop - 1]
    return "\n".join(whole) if sum(map(len, whole)) <= MAX_QUOTE else quoted


def _adding(file: FileChange, span: range) -> list[Hunk]:
    first = bisect_right(file.hunks, span.start, key=lambda hunk: hunk.new.stop)
    last = bisect_right(file.hunks, span[-1], key=lambda hunk: hunk.new.start)
    return [hunk for hunk in file.hunks[first:last] if hunk.new]


def _removing(file: FileChange, span: range) -> list[Hunk]:
    first = bisect_right(file.hunks, span.start, key=lambda hunk: hunk.old.stop)
    last = bisect_right(file.hunks, span[-1], key=lambda hunk: hunk.old.start)
    return [hunk for hunk in file.hunks[first:last] if hunk.old]
