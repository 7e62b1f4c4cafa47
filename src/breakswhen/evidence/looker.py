"""Answering a model's looks at the repository, and telling later whether it would see the same again."""

import posixpath
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from breakswhen.change import Change, FileChange
from breakswhen.change.content import Lines, is_notebook
from breakswhen.change.exclusions import holds_credentials
from breakswhen.change.export import export
from breakswhen.errors import Error
from breakswhen.evidence.digests import READ_DIGEST, is_among, joined, read_digest, rows_digest
from breakswhen.evidence.history import line_history
from breakswhen.evidence.listing import context_row, diff_alone, header, visible
from breakswhen.evidence.readable import Readable
from breakswhen.evidence.search import Query, Searcher
from breakswhen.evidence.source import Source
from breakswhen.findings import Look, Observation

_DEFAULT_LINES = 120
_MOST_LINES = 300
_MOST_BYTES = 12_000
_MOST_NAMES = 80
_LONGEST_REQUEST = 1_000
_LONGEST_TITLE = 300
_SECONDS_TO_SEND = 1


class _BadLookError(Exception):
    """A look cannot be answered. The message tells the model what to do instead."""


@dataclass(frozen=True)
class _View:
    """What one look shows."""

    rows: Sequence[str]
    note: str = ""
    lines: range = range(0)
    """For a read, the lines that it shows."""


class Looker:
    """Shows masked text of the files that a model may read. Several threads may share one."""

    def __init__(self, change: Change, files: Sequence[FileChange], ignore: Sequence[str] = ()) -> None:
        self._change = change
        self._files = {file.path: file for file in files}
        self._readable = Readable(change, ignore)
        self._searcher = Searcher(change.head)
        self._views: dict[Look, _View] = {}

    def show(self, looks: Sequence[Look]) -> list[str]:
        """One text for each look. A mistaken look gets a sentence that says what is wrong."""
        self.expect(looks)
        return [self._text(look, self._view(look)) for look in looks]

    def expect(self, looks: Iterable[Look]) -> None:
        """Say which looks may follow, so that one pass over the tree serves all of their searches."""
        for look in looks:
            if look.kind == "search" and look not in self._views:
                with suppress(_BadLookError, Error):
                    self._searcher.expect(self._query(_checked(look)))

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """Unpack the tree for searches while a model thinks, after a pause for its request to go out."""
        stop = threading.Event()

        def prepare() -> None:
            with suppress(OSError, Error):  # A search meets it again, and reports it.
                if not stop.wait(_SECONDS_TO_SEND):
                    self._searcher.prepare(self._readable.searched(""), stop)

        (thread := threading.Thread(target=prepare, daemon=True)).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def observe(self, looks: Sequence[Look]) -> tuple[Observation, ...]:
        """What `looks` show, for `still_holds`. Reads that touch are joined, so no line can come between."""
        reads: defaultdict[Look, list[range]] = defaultdict(list)
        others = []
        for look in dict.fromkeys(looks):
            if (view := self._view(look)).lines:
                reads[Look(look.kind, _normal(look.path))].append(view.lines)
            else:
                others.append(Observation(look, rows_digest(view.rows)))
        whole = (
            Observation(replace(look, start=span[0], end=span[-1]), read_digest(self._lines(look), span))
            for look, spans in reads.items()
            for span in joined(spans)
        )
        return (*whole, *others)

    def still_holds(self, observations: Iterable[Observation]) -> bool:
        """Whether this change shows the same as was observed, wherever the lines now stand."""
        reads_first = sorted(observations, key=lambda each: each.look.kind in ("search", "history"))
        self.expect(each.look for each in reads_first)
        return all(map(self._holds, reads_first))

    def export(self) -> AbstractContextManager[Path]:
        """A private folder with a masked copy of the files that a look could read."""
        return export(self._change.head, self._readable.paths, masked=True)

    def _holds(self, observation: Observation) -> bool:
        if not (read := READ_DIGEST.fullmatch(observation.digest)):
            return rows_digest(self._view(observation.look).rows) == observation.digest
        try:
            return is_among(self._lines(observation.look), *read.groups())
        except _BadLookError:
            return False

    def _text(self, look: Look, view: _View) -> str:
        asked = replace(look, start=view.lines[0], end=view.lines[-1]) if view.lines else look
        title = self._change.head.masker.mask(str(asked))[:_LONGEST_TITLE]
        return "\n".join([header(title, *filter(None, [view.note])), *view.rows])

    def _view(self, look: Look) -> _View:
        if look not in self._views:
            try:
                self._views[look] = self._answer(_checked(look))
            except (_BadLookError, Error) as error:
                self._views[look] = _View([visible(self._change.head.masker.mask(str(error)))])
        return self._views[look]

    def _answer(self, look: Look) -> _View:
        if look.kind in ("read", "read_before"):
            return self._read(look)
        answers = {"search": self._search, "list": self._list, "diff": self._diff, "history": self._history}
        # Code is masked by now, but the names of files are not.
        return _View([self._change.head.masker.mask("\n".join(answers[look.kind](look)))])

    def _read(self, look: Look) -> _View:
        lines = self._lines(look)
        asked = _span(look, len(lines))
        # Empty lines stand for a notebook's outputs, and for what a patch does not show.
        is_sparse = is_notebook(look.path) or bool(self._change.excerpts)
        numbers = [n for n in range(asked.start, len(lines) + 1) if lines[n - 1] or not is_sparse]
        wanted = [n for n in numbers if n in asked] if look.end else numbers[:_DEFAULT_LINES]
        rows = _fitting([context_row(number, lines[number - 1]) for number in wanted[:_MOST_LINES]])
        last = asked[-1] if look.end else len(lines)
        if len(rows) < len(wanted if look.end else numbers):
            last = numbers[len(rows)] - 1
            rows.append(f"... cut here: the next line is {last + 1}")
        note = "only the lines in the patch are known" if self._change.excerpts else f"of {len(lines)} lines"
        return _View(rows, note, range(asked.start, last + 1))

    def _lines(self, look: Look) -> Lines:
        before = look.kind in ("read_before", "history")
        path = self._old_path(look.path) if before else look.path
        if not (self._readable.allows(look.path) and self._readable.allows(path)):
            raise _BadLookError("Files of that name are withheld from the review. It may well exist.")
        tree = self._change.base if before else self._change.head
        if (lines := tree.lines(path)) is not None:
            return lines
        if path in tree:
            raise _BadLookError("That file is binary, or its content is missing from this clone.")
        if path in (self._change.head if before else self._change.base):
            raise _BadLookError("The change adds that file." if before else "The change removes that file.")
        raise _BadLookError(f"No regular file has that path.{self._hint(path)}")

    def _hint(self, path: str) -> str:
        if not path or any(each.startswith(f"{path}/") for each in self._readable.paths):
            return " It is a folder: `list` it."
        ending = f"/{posixpath.basename(path)}".lower()
        namesakes = [each for each in self._readable.paths if f"/{each}".lower().endswith(ending)]
        return f" Did you mean {' or '.join(namesakes[:3])}?" if namesakes else ""

    def _old_path(self, path: str) -> str:
        return self._renames.get(path, path)

    @cached_property
    def _renames(self) -> dict[str, str]:
        return {entry.path: entry.sides[0].path for entry in self._change.entries}

    def _search(self, look: Look) -> list[str]:
        rows = self._searcher.search(self._query(look))
        return [*rows, "... only the lines in the patch are known"] if self._change.excerpts else rows

    def _query(self, look: Look) -> Query:
        if not look.pattern:
            raise _BadLookError("A search needs a `pattern`.")
        if not (paths := self._readable.searched(look.path)):
            raise _BadLookError("No readable file is under that path. Leave it empty to search all.")
        return Query.of(look.pattern, paths)

    def _list(self, look: Look) -> list[str]:
        if not (paths := self._readable.under(look.path)):
            raise _BadLookError("No readable file is under that path.")
        folder = look.path and f"{look.path}/"
        if paths[0].startswith(folder):
            children = (path.removeprefix(folder).partition("/") for path in paths)
            paths = list(dict.fromkeys(name + slash for name, slash, _ in children))
        return _names(paths)

    def _diff(self, look: Look) -> list[str]:
        allows = self._readable.allows
        if not look.path:
            entries = [entry for entry in self._change.entries if allows(entry.path)]
            return _names([f"{entry.path} ({entry.status})" for entry in entries]) or [
                "No readable file changes."
            ]
        if not (file := self._files.get(look.path)) or not all(allows(s.path) for s in file.entry.sides):
            raise _BadLookError("That is not a changed file under review. With no path, `diff` lists them.")
        first, last = look.start or 0, look.end or len(file.new) + 1
        hunks = [hunk for hunk in file.hunks if hunk.new.stop >= first and hunk.new.start <= last]
        rows = diff_alone(self._change, {file: hunks}).text.split("\n")[1:]
        if len(shown := _fitting(rows[:_MOST_LINES])) < len(rows):
            shown.append("... cut here: give `start` for later hunks, or `read` the file")
        return shown or ["No lines change there."]

    def _history(self, look: Look) -> list[str]:
        change, before = self._change, self._lines(look)
        file = self._files.get(look.path)
        lines = range(1, len(before) + 1)
        if look.start or look.end:
            asked = _span(look, len(file.new if file and file.new else before))
            lines = Source("", before).clip(*_before(file, asked))
        if not (lines and change.base_commit) or change.excerpts:
            raise _BadLookError("Those lines have no history.")
        if holds_credentials(path := self._old_path(look.path)):
            raise _BadLookError("Earlier versions of that file are withheld.")
        rows = list(line_history(change.git, change.base_commit, path, lines, change.base.masker))
        return rows or ["No earlier commit for those lines was found in this clone."]


def _checked(look: Look) -> Look:
    look = replace(look, path=_normal(look.path))
    if len(look.path) + len(look.pattern) > _LONGEST_REQUEST:
        raise _BadLookError("The path or the pattern is too long.")
    if look.end and look.end < max(look.start or 1, 1):
        raise _BadLookError("`end` is before `start`. Both are line numbers.")
    return look


def _normal(path: str) -> str:
    return posixpath.normpath(f"/{path.strip().lstrip('/')}")[1:]


def _span(look: Look, length: int) -> range:
    first = max(look.start or 1, 1)
    if first > length:
        raise _BadLookError(f"The file has only {length} lines." if length else "The file is empty.")
    last = look.end or first + _DEFAULT_LINES - 1
    return range(first, min(last, length) + 1)


def _before(file: FileChange | None, lines: range) -> tuple[int, int]:
    """The start and stop of the old lines that became `lines`, or else of the two that they came between."""
    start, stop = lines.start, lines.stop
    for hunk in file.hunks if file and file.new else ():
        if hunk.new.start <= lines.start:
            start = (
                hunk.old.start if lines.start < hunk.new.stop else lines.start + hunk.old.stop - hunk.new.stop
            )
        if hunk.new.start < lines.stop:
            stop = hunk.old.stop + max(lines.stop - hunk.new.stop, 0)
    return (start, stop) if start < stop else (start - 1, start + 1)


def _fitting(rows: list[str]) -> list[str]:
    sizes = accumulate(len(row.encode(errors="replace")) + 1 for row in rows)
    return [row for row, size in zip(rows, sizes, strict=True) if size <= _MOST_BYTES]


def _names(names: list[str]) -> list[str]:
    """File names, as rows of a look's result.

    Indented, so that no file's name can pass for a header or a line number.
    """
    rows = [f" {visible(name)}" for name in names[:_MOST_NAMES]]
    return [*rows, f"... and {len(names) - len(rows)} more"] if len(rows) < len(names) else rows
