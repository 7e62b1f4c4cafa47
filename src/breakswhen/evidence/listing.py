"""How code is written out for a model. A line of code starts with a digit or `-`, and a header never does."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from breakswhen.change import Change, FileChange, Hunk
from breakswhen.change.content import is_notebook
from breakswhen.evidence.moves import Move, Moves
from breakswhen.evidence.source import Source
from breakswhen.evidence.terms import LONGEST_LINE
from breakswhen.store.cache import digest

FORMAT = """\
In the code listing, `=== PATH (status)` starts a file, `12+text` is added line 12, `-text` a removed line, \
and `12 text` a line shown for context. `...` stands for lines that exist but are not shown."""

Parts = Mapping[FileChange, Sequence[Hunk]]

# What a reader might take for a line break, and what reorders or hides the text around it.
_UNSEEN = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_LINE_NUMBERS = re.compile(r"^\d+|^(\.\.\. .*):\d+-\d+$", re.MULTILINE)


@dataclass(frozen=True)
class Listing:
    """Code as a model sees it, and which lines of each new file that includes."""

    text: str
    shown: Mapping[str, frozenset[int]]

    @property
    def digest(self) -> str:
        """A digest of the text that stays the same when only line numbers change."""
        return digest(unnumbered(self.text))


@dataclass(frozen=True)
class Excerpt:
    """Some lines of a file as the change leaves it, and notes for its header."""

    source: Source
    lines: Set[int]
    notes: tuple[str, ...] = ()


def render(parts: Parts, excerpts: Sequence[Excerpt], known: Mapping[str, frozenset[int]]) -> Listing:
    """Each file of `parts` needs an excerpt. Of a file that `known` names, no other line is shown."""
    files, moves = {file.path: file for file in parts}, Moves(parts)
    rows, shown = [], {}
    for excerpt in excerpts:
        source, path = excerpt.source, excerpt.source.path
        lines = frozenset(excerpt.lines & known.get(path, excerpt.lines))
        if is_notebook(path):  # Its outputs are empty lines, and there may be thousands.
            lines = frozenset(line for line in lines if source[line])
        shown[path] = lines
        if file := files.get(path):
            rows += [header(path, status_of(file), *file.remarks, *excerpt.notes)]
            rows += _joined(_diff_rows(file, parts[file], lines, moves), lines)
        else:
            rows += [header(path, *excerpt.notes)]
            rows += _joined({number: [context_row(number, source[number])] for number in lines}, lines)
    return Listing("\n".join(rows), shown)


def diff_alone(change: Change, parts: Parts) -> Listing:
    """The hunks of `parts`, with three lines around each."""
    sources = {Source(file.path, file.new): hunks for file, hunks in parts.items()}
    return render(
        parts, [Excerpt(each, around(hunks, each)) for each, hunks in sources.items()], change.excerpts
    )


def around(hunks: Sequence[Hunk], source: Source, reach: int = 3) -> set[int]:
    """The lines of `hunks`, and `reach` more on each side."""
    return {line for hunk in hunks for line in source.clip(hunk.new.start - reach, hunk.new.stop + reach)}


def unnumbered(text: str) -> str:
    return _LINE_NUMBERS.sub(r"\1", text)


def header(title: str, *notes: str) -> str:
    return visible(f"=== {title} ({'; '.join(notes)})" if notes else f"=== {title}").replace("\t", "\\t")


def status_of(file: FileChange) -> str:
    old_path = file.entry.sides[0].path
    return file.entry.status if old_path == file.path else f"renamed from {old_path}"


def _diff_rows(
    file: FileChange, hunks: Sequence[Hunk], lines: Set[int], moves: Moves
) -> dict[int, list[str]]:
    rows: defaultdict[int, list[str]] = defaultdict(list)
    for hunk in hunks:
        rows[hunk.new.start] += map(_removed_row, moves.shorten(file.removed(hunk)))
    added = {number for hunk in hunks for number in hunk.new}
    for number in added:
        rows[number].append(f"{number}+{visible(file.new[number - 1])}")
    for number in lines - added:
        rows[number].append(context_row(number, file.new[number - 1]))
    return rows


def row_size(line: str) -> int:
    """The bytes that showing `line` takes. All numbers count alike, so shifted code is chosen as before."""
    return len("1234 \n") + len(line[:LONGEST_LINE].encode(errors="replace"))


def context_row(number: int, line: str) -> str:
    return f"{number} {_shortened(line)}"


def _removed_row(row: str | Move) -> str:
    if isinstance(row, Move):
        return visible(
            f"... {len(row.lines)} removed lines moved unchanged to {row.path}:{row.lines[0]}-{row.lines[-1]}"
        )
    return f"-{visible(row)}"


def _joined(rows: Mapping[int, list[str]], numbered: Set[int]) -> Iterator[str]:
    """The rows of a file's listing in order, with `...` at each gap.

    Removed lines stand before the new line of their number, which need not be shown itself.
    """
    expected = None
    for number in sorted(rows):
        if expected not in (None, number):
            yield "..."
        yield from rows[number]
        expected = number + (number in numbered)


def visible(text: str) -> str:
    """`text` on one line, with its control characters spelled out."""
    return _UNSEEN.sub(lambda match: ascii(match[0])[1:-1], text)


def _shortened(line: str) -> str:
    return visible(line[:LONGEST_LINE]) + (" [line cut]" if len(line) > LONGEST_LINE else "")
