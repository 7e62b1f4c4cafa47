"""One file's lines, and the structure that their indentation shows.

Parsing every file that mentions a name would take seconds. Indentation is read only around the line
that matters, and it also serves files that have no grammar.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from breakswhen.change.tree import Lines
from breakswhen.evidence.languages import Language, language_for
from breakswhen.evidence.terms import terms_in

_FARTHEST = 600
_LONGEST_PREAMBLE = 6
_CLOSER = re.compile(r"[}\]]|(?:end|fi|done|esac)\b")
_CONTINUATION = re.compile(r"[{)]|where\b")
_OUT_OF_LINE = re.compile(r"\s*#\s*(?:if|el|endif)| ?\w+:\s*$")


@dataclass(frozen=True, eq=False)
class Source:
    """A file's masked lines. Line numbers start at 1."""

    path: str
    lines: Lines

    def __getitem__(self, number: int) -> str:
        return self.lines[number - 1]

    @cached_property
    def language(self) -> Language | None:
        return language_for(self.path)

    @cached_property
    def mentions(self) -> Mapping[str, list[int]]:
        """The lines of code that hold each term."""
        found = defaultdict(list)
        for number, line in enumerate(self.lines, 1):
            if self.is_code(line):
                for term in terms_in(line):
                    found[term].append(number)
        return dict(found)

    def is_code(self, line: str) -> bool:
        text = line.lstrip()
        return len(text) > 1 and not text.startswith(self.language.comments if self.language else ("#", "//"))

    def declared(self, line: str) -> str | None:
        return self.language.declared(line) if self.language else None

    def clip(self, start: int, stop: int) -> range:
        return range(max(start, 1), min(stop, len(self.lines) + 1))

    def headings(self, number: int, reach: int = _FARTHEST) -> Iterator[int]:
        """The first lines of the blocks that hold line `number`, innermost first."""
        depths = (self._depth(below) for below in self.clip(number, number + 10))
        limit = next((depth for depth in depths if depth is not None), 0)
        for above in reversed(self.clip(number - reach, number)):
            if not limit:
                return
            if (depth := self._depth(above)) is None or depth >= limit:
                continue
            if _CONTINUATION.match(self[above], depth):
                limit = depth + 1
            else:
                limit = depth
                yield above

    def block(self, first: int, reach: int = _FARTHEST) -> range:
        """Line `first` and what is indented under it, up to its closing line."""
        own, last = self._depth(first) or 0, first
        for number in self.clip(first + 1, first + reach):
            if (depth := self._depth(number)) is None:
                continue
            if depth > own or (depth == own and _CONTINUATION.match(self[number], depth)):
                last = number
                continue
            if depth == own and last > first and _CLOSER.match(self[number], depth):
                last = number
            break
        return range(first, last + 1)

    def definition(self, first: int, longest: int = _FARTHEST) -> range:
        """The block at `first`, with the short comment and the decorators above it."""
        above = reversed(self.clip(first - _LONGEST_PREAMBLE - 1, first))
        start = next((number + 1 for number in above if not self._introduces(self[number])), first)
        return range(start, self.block(first, longest).stop)

    def passage(self, number: int, longest: int) -> range:
        """The largest whole block around a line that is short enough, or else the lines next to it."""
        best = self.clip(number - 2, number + 3)
        for first in (number, *self.headings(number, longest)):
            block = self.block(first, longest + 1)
            if len(block) > longest:
                break
            if len(block) >= len(best) or self.declared(self[first]):
                best = block
            if self.declared(self[first]):
                break
        return best if number in best else self.clip(number - 2, number + 3)

    def paragraph_edge(self, number: int, step: int) -> int:
        """The last line before a blank one, a few lines from `number` in the direction `step`; else `number`."""
        for near in range(number - step, number + 4 * step, step):
            if 1 <= near + step <= len(self.lines) and not self[near + step].strip():
                return near
        return number

    def _introduces(self, line: str) -> bool:
        text = line.strip()
        return text.startswith(("@", "#[")) or (text not in ("", "}", "{") and not self.is_code(line))

    def _depth(self, number: int) -> int | None:
        """None for a line whose indentation says nothing: blank, a comment, a C label or directive."""
        line = self.lines[number - 1]
        text = line.lstrip()
        if not text or (self.language and text.startswith(self.language.comments)):
            return None
        if self.language and self.language.family == "c" and _OUT_OF_LINE.match(line):
            return None
        return len(line) - len(text)
