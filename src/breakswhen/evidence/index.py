"""Where some terms occur in a tree, by one search. It yields places only: git's own output is unmasked."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, groupby
from typing import NamedTuple

from breakswhen.change import Git, Tree
from breakswhen.change.exclusions import globs, holds_credentials, kind_by_name
from breakswhen.errors import UsageError
from breakswhen.evidence.languages import language_for, suffix_of
from breakswhen.evidence.offline import blobs_at_hand, offline
from breakswhen.evidence.terms import is_string, terms_in

_MOST_BYTES = 12_000
"""Of terms. PCRE refuses a pattern that compiles to more than 64 KB, and each search reads the whole tree."""
_ALSO_SEARCHED = """
    json yaml yml toml ini cfg conf properties xml gradle cmake mk makefile dockerfile sql proto graphql
    html erb jinja j2
"""
_HIT = re.compile(r":(\d+)\0(\d+)\0(.*)")


class Mention(NamedTuple):
    """A line of a file that holds a term."""

    path: str
    line: int


@dataclass(frozen=True)
class Wanted:
    """The terms whose every use is of interest, and the names of which only the definition is."""

    uses: Set[str]
    definitions: Set[str]
    ranked: Sequence[str]
    """All of them, the most promising first."""


class Index:
    """The uses and definitions of the wanted terms, outside files that are not worth a model's time."""

    def __init__(self, tree: Tree, wanted: Wanted, changed: Collection[str], ignore: Sequence[str]) -> None:
        ignored = globs(ignore)
        self.admits = cache(lambda path: not (_is_excluded(path) or ignored.match_file(path)))
        self.blobs = blobs_at_hand(tree)
        self._paths = _searchable(self.blobs, changed)
        self._uses: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        self._definitions: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        sizes = accumulate(len(term.encode()) + 2 for term in wanted.ranked)
        terms = {term for term, size in zip(wanted.ranked, sizes, strict=True) if size <= _MOST_BYTES}
        forms = {form for path in changed if (known := language_for(path)) for form in known.declarations}
        if terms and self._paths:
            self._search(tree, terms, wanted, sorted(forms))

    def uses(self, term: str) -> list[Mention]:
        """Every line that holds `term`, those that define it included."""
        return self._places(self._uses.get(term, ()))

    def definitions(self, name: str) -> list[Mention]:
        return self._places(self._definitions.get(name, ()))

    def frequency(self, term: str) -> int:
        return len(self._uses.get(term, ()))

    def _places(self, hits: Iterable[tuple[str, str]]) -> list[Mention]:
        places = {Mention(self._paths[int(file)], int(line)) for file, line in hits}
        return sorted(place for place in places if self.admits(place.path))

    def _search(self, tree: Tree, terms: set[str], wanted: Wanted, forms: list[str]) -> None:
        """The files go into one flat tree under numbers, so that git reads no other and quotes no name."""
        git = offline(tree.git)
        listing = "".join(f"100644 blob {self.blobs[path]}\t{n}\n" for n, path in enumerate(self._paths))
        flat = git.text("mktree", "--missing", stdin=listing.encode())
        options = ("--text", "--only-matching", "--line-number", "--no-column", "--no-recurse-submodules")
        used = terms & wanted.uses
        found = _grep(git, _pattern(used, terms & wanted.definitions, forms), *options, "-z", flat)
        for file, line, text in _HIT.findall(found):
            if text in used:
                self._uses[text].append((file, line))
            else:
                self._record(file, line, text, used, terms)

    def _record(self, file: str, line: str, text: str, used: set[str], terms: set[str]) -> None:
        """Note a match that is more than one word: a string, or a whole line that looks like a definition.

        Only uses of the terms in `used`, and definitions of those in `terms`, are noted.
        """
        for term in terms_in(text) & used:
            self._uses[term].append((file, line))
        language = language_for(self._paths[int(file)])
        if language and (name := language.declared(text)) and name in terms:
            self._definitions[name].append((file, line))


def require_pcre(git: Git) -> None:
    """Raises `UsageError` if git lacks the regular expressions that gathering evidence needs."""
    _grep(git, "x", git.text("hash-object", "-t", "tree", "--stdin"))


def _grep(git: Git, pattern: str, *arguments: str) -> str:
    done = git.attempt("grep", "-P", "-f", "-", *arguments, stdin=pattern.encode())
    if done.returncode in (0, 1):
        return done.stdout.decode(errors="replace")
    cause = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
    raise UsageError(
        f"`git grep -P` failed, so related code cannot be gathered: {cause}",
        remedy="install a git that was built with PCRE, or set `context = false`",
    )


def _is_excluded(path: str) -> bool:
    return bool(kind_by_name(path)) or holds_credentials(path)


def _searchable(blobs: Mapping[str, str], changed: Iterable[str]) -> list[str]:
    suffixes = {*_ALSO_SEARCHED.split(), *(suffix_of(path) for path in changed)}
    is_vendored = cache(lambda folder: kind_by_name(f"{folder}/file"))
    return [
        path
        for path in blobs
        if (suffix_of(path) in suffixes or language_for(path)) and not is_vendored(path.rpartition("/")[0])
    ]


def _pattern(used: set[str], defined: set[str], forms: list[str]) -> str:
    strings = _one_of(term[1:] for term in used if is_string(term))
    words = _one_of(term for term in used if not is_string(term))
    declarations = "|".join(forms).replace("NAME", "(?&name)") or "(?!)"
    return (
        rf"""^(?={declarations}).*|(?<!\w){words}(?!\w)|["'`]{strings}["'`]"""
        rf"(?(DEFINE)(?<name>{_one_of(defined)}(?!\w)))"
    )


def _one_of(texts: Iterable[str]) -> str:
    """A regular expression that matches any of the terms.

    Grouped by first letter, because PCRE tries alternatives one by one.
    """
    groups = groupby(sorted(texts), key=lambda text: text[0])
    branches = (
        f"{re.escape(first)}(?:{'|'.join(re.escape(t[1:]) for t in group)})" for first, group in groups
    )
    return f"(?:{'|'.join(branches) or '(?!)'})"
