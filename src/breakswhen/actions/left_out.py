"""Where a change names an untracked file, so that its commit would not work in another clone."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from breakswhen.change import Change
from breakswhen.change.diff import hunks_of
from breakswhen.change.tree import Lines
from breakswhen.evidence.languages import family_of, language_for, suffix_of
from breakswhen.review.checks.names import IMPORT, without_comments

_WORD = re.compile(r"[\w-]+")
_DOTTED_NAME = re.compile(r"[\w.-]+")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`""")
_STANDS_FOR_ITS_FOLDER = re.compile(r"(?:__init__|index|mod|init)\.\w+|.*\.go")
_SOURCE_ROOTS = ("", "src", "lib", "include")
_NAMES_WITHOUT_NEEDING = (
    "md",
    "markdown",
    "rst",
    "txt",
    "adoc",
    "gitignore",
    "dockerignore",
    "gitattributes",
)
_CLASS_NAMES_ITS_FILE = ("java", "csharp", "swift", "php")


@dataclass(frozen=True)
class UntrackedUse:
    """An added line that names the untracked file `target`."""

    file: str
    line: int
    target: str


def mentions(change: Change, untracked: Sequence[str]) -> Iterator[UntrackedUse]:
    """Each added line that names an untracked file.

    A name counts if, of all the files that it could mean, an untracked one fits best.
    """
    left_out = frozenset(untracked)
    names = {name for path in untracked for name in _names_of(path)}
    meanings: dict[str, list[str]] = {}
    for path in (*change.head.entries, *untracked):
        for name in _names_of(path) & names:
            meanings.setdefault(name, []).append(path)
    entries = [
        each for each in change.entries if each.new and suffix_of(each.path) not in _NAMES_WITHOUT_NEEDING
    ]
    contents = change.head.read(entry.path for entry in entries)
    for entry, hunks in zip(entries, hunks_of(change.git, entries), strict=True):
        added = {line for hunk in hunks for line in hunk.new}
        for line, text, statement in _lines(entry.path, contents.get(entry.path, ()), added):
            for target in _meant(entry.path, text, statement, meanings):
                if target in left_out:
                    yield UntrackedUse(entry.path, line, target)


def _names_of(path: str) -> set[str]:
    """The names by which code can refer to a file.

    A file goes by its name, by that without the suffix, and as a package by its folder's.
    """
    file = PurePosixPath(path)
    folder = file.parent.name if _STANDS_FOR_ITS_FOLDER.fullmatch(file.name) else ""
    partial = file.stem.removeprefix("_") if file.suffix in (".scss", ".sass") else ""
    return {file.name, file.stem, folder, partial} - {""}


def _lines(path: str, lines: Lines, wanted: set[int]) -> Iterator[tuple[int, str, str]]:
    """Each wanted line's number, its text without comments, and the import that it is part of, if any."""
    text = without_comments("\n".join(lines), language_for(path))
    statements: dict[int, str] = {}
    line, offset = 1, 0
    for match in IMPORT.finditer(text):
        line, offset = line + text.count("\n", offset, match.start()), match.start()
        statements |= dict.fromkeys(range(line, line + match[0].count("\n") + 1), match[0])
    for number, code in enumerate(text.split("\n"), 1):
        if number in wanted:
            yield number, code, statements.get(number, "")


def _meant(path: str, line: str, statement: str, meanings: Mapping[str, list[str]]) -> Iterator[str]:
    """The file that best fits each name on a line of `path`. Among equals, the first, which is tracked."""
    words, family = set(_WORD.findall(statement or line)), family_of(path)
    # In a program, `response.json` names a file only between quotes.
    is_program = language_for(path) and family != "bash" and not statement
    text = " ".join(_QUOTED.findall(line)) if is_program else line
    candidates = [meanings.get(name, []) for name in _DOTTED_NAME.findall(text) if "." in name]
    for word in sorted(meanings.keys() & _WORD.findall(line)):
        modules = [each for each in meanings[word] if family_of(each) == family]
        if statement or (family in _CLASS_NAMES_ITS_FILE and word[0].isupper()):
            candidates.append([each for each in modules if _is_in_reach(each, word, path, words)])
        else:  # Settings name a module by its dotted path.
            dotted = {each: f"{_folder_of(each, word).name or '/'}.{word}" for each in modules}
            candidates.append([each for each in modules if dotted[each] in text])
    for paths in filter(None, candidates):
        yield max(paths, key=lambda each: _fit(each, path, words))


def _folder_of(module: str, name: str) -> PurePosixPath:
    """The folder in which `module` is found under `name`."""
    file = PurePosixPath(module)
    return file.parent.parent if file.parent.name == name and file.stem != name else file.parent


def _is_in_reach(module: str, name: str, importer: str, words: set[str]) -> bool:
    """Whether an import could resolve to this file. `import json` does not mean scratch/json.py."""
    folder = _folder_of(module, name)
    return (
        folder.name in _SOURCE_ROOTS or folder.name in words or PurePosixPath(importer).is_relative_to(folder)
    )


def _fit(candidate: str, importer: str, words: set[str]) -> tuple[int, int]:
    folders = PurePosixPath(candidate).parent.parts
    shared = os.path.commonprefix([folders, PurePosixPath(importer).parent.parts])  # noqa: RUF071
    return sum(folder in words for folder in folders), 2 * len(shared) - len(folders)
