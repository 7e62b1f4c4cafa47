"""One file's lines, and the structure that their indentation shows.

Parsing every file that mentions a name would take seconds. Indentation is read only around the line
that matters, and it also serves files that have no grammar.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, partial

from breakswhen.change.content import Lines
from breakswhen.evidence.languages import language_for
from breakswhen.evidence.terms import terms_in

_IMPORT = re.compile(r"\s*(?:import[ (]|from \S+ import |(?:pub )?use \w|using [\w.]+;|require |#\s*include)")

_FARTHEST = 600
_LONGEST_PREAMBLE = 6
_SHORTEST_PASSAGE = 5
_CLOSER = re.compile(r"[}\]]|(?:end|fi|done|esac)\b")
_CONTINUATION = re.compile(r"[{)]|where\b")
_BRANCH = re.compile(r"\s*(?:if|else|for|foreach|while|switch|catch|using|lock|synchronized)\b")
_C_DIRECTIVE_OR_LABEL = re.compile(r"\s*#| ?\w+:\s*$")


class Source:
    """A file's masked lines. Line numbers start at 1."""

    def __init__(self, path: str, lines: Lines) -> None:
        self.path = path
        self.lines = lines
        self.language = language_for(path)
        self._comments = self.language.comments if self.language else ("#", "//")
        is_c = bool(self.language and self.language.family == "c")
        self._depth = cache(partial(_indentation, lines, self._comments, is_c))

    def __getitem__(self, number: int) -> str:
        return self.lines[number - 1]

    @cached_property
    def imports(self) -> set[int]:
        starts = [number for number, line in enumerate(self.lines, 1) if _IMPORT.match(line)]
        return {
            number
            for start in starts
            for number in (self.block(start) if self[start].endswith(("(", "{")) else (start,))
        }

    @cached_property
    def terms(self) -> Mapping[int, set[str]]:
        """The terms of each line of code."""
        return {
            number: terms_in(line)
            for number, line in enumerate(self.lines, 1)
            if self.is_code(line) and number not in self.imports
        }

    @cached_property
    def mentions(self) -> Mapping[str, list[int]]:
        """The lines of code that hold each term."""
        found = defaultdict(list)
        for number, terms in self.terms.items():
            for term in terms:
                found[term].append(number)
        return dict(found)

    @cached_property
    def declarations(self) -> Mapping[str, list[int]]:
        """The lines of code that define each name."""
        found = defaultdict(list)
        for number in self.terms:
            if name := self.declared(self[number]):
                found[name].append(number)
        return dict(found)

    def is_code(self, line: str) -> bool:
        """Whether `line` is more than a comment or a bracket."""
        text = line.lstrip()
        return len(text) > 1 and not text.startswith(self._comments)

    def declared(self, line: str) -> str | None:
        return self.language.declared(line) if self.language else None

    def clip(self, start: int, stop: int) -> range:
        return range(max(start, 1), min(stop, len(self.lines) + 1))

    def headings(self, number: int, reach: int = _FARTHEST) -> Iterator[int]:
        """The first lines of the blocks that hold line `number`, innermost first."""
        depths = map(self._depth, self.clip(number, number + 10))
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

    def owner(self, number: int) -> int | None:
        """The first line of the innermost definition that holds line `number`."""
        return next((first for first in self.headings(number) if self._defines_block(first)), None)

    def _defines_block(self, number: int) -> bool:
        line = self[number]
        return bool(self.declared(line)) and not _BRANCH.match(line)

    def block(self, first: int, reach: int = _FARTHEST) -> range:
        """Line `first` and what is indented under it, up to its closing line."""
        own, last, below = self._depth(first), first, self.clip(first + 1, first + reach)
        if own is None:  # Such as a C macro, which only a backslash continues.
            return range(first, next((n for n in below if not self[n - 1].endswith("\\")), below.stop))
        for number in below:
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
        """The largest whole block around a line that is short enough, or else the line's paragraph."""
        best = range(number, number + 1)
        for first in (number, *self.headings(number, longest)):
            if len(block := self.block(first, longest + 1)) > longest or number not in block:
                break
            best = block
            if self.declared(self[first]):
                return best
        if len(best) >= _SHORTEST_PASSAGE:
            return best
        return range(self.paragraph_edge(best.start, -1), self.paragraph_edge(best.stop - 1, 1) + 1)

    def paragraph_edge(self, number: int, step: int) -> int:
        """The last line before a blank one in the direction `step`, or the fourth if there is none."""
        edge = min(max(number, 1), len(self.lines))
        for _ in range(4):
            if not (1 <= edge + step <= len(self.lines) and self[edge + step].strip()):
                break
            edge += step
        return edge

    def _introduces(self, line: str) -> bool:
        text = line.strip()
        return text == "*" or text.startswith(("@", "#[", *self._comments))


def _indentation(lines: Lines, comments: tuple[str, ...], is_c: bool, number: int) -> int | None:
    """A line's indentation, or None where that says nothing about structure."""
    line = lines[number - 1]
    text = line.lstrip()
    if text in ("", "*") or text.startswith(comments):
        return None
    return None if is_c and _C_DIRECTIVE_OR_LABEL.match(line) else len(line) - len(text)
