"""Finding a repository's guideline files, and reading them with the files that they import."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from pathspec import GitIgnoreSpec

from breakswhen.change import Change
from breakswhen.change.content import is_binary
from breakswhen.change.exclusions import globs, kind_by_name
from breakswhen.change.policy import Policy, beside_and_above
from breakswhen.errors import Error
from breakswhen.review.guidelines.rule_files import KINDS, RuleFile, kind_of
from breakswhen.text import decode

_LISTED = RuleFile("", for_reviewers=True)
_CODE_OR_IMPORT = re.compile(r"```(?s:.*?)(?:```|\Z)|`[^`\n]*`|(?<![^\s(*_])@([\w./-]*\w)")
_DEEPEST_IMPORT = 5
_MOST_IMPORTS = 50


@dataclass(frozen=True)
class Guideline:
    """One text, and the files that it governs: those in `folder` that match `globs`, if it has any."""

    name: str
    text: str
    folder: str = ""
    globs: tuple[str, ...] = ()
    for_reviewers: bool = True
    matcher: GitIgnoreSpec | None = field(default=None, repr=False, compare=False)

    def governs(self, path: str) -> bool:
        if not path.startswith(self.folder):
            return False
        # Teams write a nested rule's globs from its own folder, and from the top.
        return not self.matcher or any(map(self.matcher.match_file, {path, path.removeprefix(self.folder)}))


@dataclass(frozen=True)
class Documents:
    """What was found in a repository."""

    guidelines: tuple[Guideline, ...]
    names: frozenset[str]
    """Each file that was looked for or read."""
    problems: tuple[str, ...]


def find_documents(change: Change, paths: Collection[str], listed: Sequence[str]) -> Documents:
    """The files that `listed` names, and the rule files in and above the folders of `paths`."""
    policy = change.policy
    known = sorted({*policy.base.entries, *policy.base.links, *(entry.path for entry in change.entries)})
    matches = {pattern: _listed(pattern, known) for pattern in listed}
    sources = {name: (_LISTED, "") for names in matches.values() for name in names}
    sources |= {name: source for name, source in _rule_files(known, paths) if name not in sources}
    files = policy.read(sources)
    missing = [pattern for pattern, names in matches.items() if files.keys().isdisjoint(names)]
    problems = [f"The guideline file {pattern} was not found." for pattern in missing]
    problems += (
        f"{name} was not read: it is a link to no readable file of the repository."
        for name in sources
        if name in policy.base.links and name not in files
    )
    found: list[Guideline] = []
    for name, data in files.items():
        try:
            found += list(_read(policy, name, _text(data), *sources[name]))
        except Error as error:
            problems.append(f"{name} was not read: {error}.")
    names = {*sources, *map(policy.resolve, files), *(each.name for each in found)}
    return Documents(tuple(found), frozenset(names), tuple(problems))


def _listed(pattern: str, known: Sequence[str]) -> list[str]:
    name = posixpath.normpath(pattern)
    if name in known or not (pattern.endswith("/") or set(pattern) & set("*?[{")):
        return [name]
    return list(filter(globs([pattern]).match_file, known))


def _rule_files(known: Sequence[str], paths: Collection[str]) -> list[tuple[str, tuple[RuleFile, str]]]:
    """The paths of the rule files that could apply.

    In the table's order, outermost first. Fixed names are tried as well, since git may ignore them.
    """
    folders = beside_and_above(paths, "") or [""]
    fixed = [kind for kind in KINDS if "*" not in kind.name]
    tried = [
        folder + kind.name
        for kind in fixed
        for folder in (folders if kind.nested and "." not in kind.name[0] else [""])
    ]
    governing = set(folders)
    found = (
        (name, source)
        for name in {*known, *tried}
        if (source := kind_of(name)) and source[1] in governing and not kind_by_name(name)
    )
    return sorted(found, key=lambda each: (KINDS.index(each[1][0]), each[1][1].count("/"), each[0]))


def _read(policy: Policy, name: str, text: str, kind: RuleFile, folder: str) -> Iterator[Guideline]:
    for passage in kind.read(text):
        matcher = globs(passage.globs) if passage.globs else None
        guideline = Guideline(name, passage.text.strip(), folder, passage.globs, kind.for_reviewers, matcher)
        yield guideline
        if kind.has_imports:
            yield from (replace(guideline, name=n, text=t.strip()) for n, t in _imports(policy, name, text))


def _imports(policy: Policy, name: str, text: str) -> Iterator[tuple[str, str]]:
    """The files that a guideline imports with `@path`.

    Only committed files, so that an import cannot fetch what git ignores on the user's disk.
    """
    seen, texts = {name, policy.resolve(name)}, {name: text}
    for _ in range(_DEEPEST_IMPORT):
        mentioned = (
            posixpath.normpath(posixpath.join(posixpath.dirname(policy.resolve(source)), target))
            for source, body in texts.items()
            for target in dict.fromkeys(_CODE_OR_IMPORT.findall(body))
            if target
        )
        wanted = [
            each
            for each in dict.fromkeys(mentioned)
            if each not in seen and policy.resolve(each) in policy.base
        ]
        files = policy.read(wanted[: max(0, _MOST_IMPORTS - len(seen))])
        texts = {each: _text(data) for each, data in files.items()}
        seen.update(texts)
        yield from texts.items()


def _text(data: bytes) -> str:
    """A guideline file's text, or nothing if it is binary."""
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    return "" if is_binary(data) else text
