"""Finding the commits that later fixes blamed, and ordinary ones from the same period."""

import os
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import chain, islice, takewhile

from breakswhen.change import FileChange, Git
from breakswhen.change.diff import changed_entries
from breakswhen.change.git import GitError, records
from breakswhen.change.targets import workspace
from breakswhen.evaluate.cases import Basis, Bug, Case, PastCommits, merge
from breakswhen.evaluate.mining import messages
from breakswhen.evaluate.mining.edits import shipped_edits, sites_at, substance, touched, undoes
from breakswhen.secrets import Masker

MOST_COMMITS = 50_000
MOST_TRIES = 500
"""Of fixes to blame and of commits to try as ordinary ones, since each costs several git calls."""
MOST_LATER_FIXES = 20
CHANGE_FILES, CHANGE_LINES = 30, 800
FIX_FILES, FIX_LINES = 3, 40
"""A larger fix is a rewrite, which does not tell where the bug was."""

_BLAMED_LINES = re.compile(r"^([0-9a-f]{40,64}) \d+ \d+ (\d+)$", re.MULTILINE)


@dataclass(frozen=True)
class Commit:
    """A commit that has a parent. A merge stands for all that it brought in."""

    oid: str
    parent: str
    is_merge: bool
    day: date
    message: str


def mine(
    git: Git,
    *,
    regressions: int,
    ordinary: int,
    since: date | None = None,
    admits: Callable[[Case], bool] = lambda _: True,
) -> list[Case]:
    """The newest regressions in HEAD's history, then a seeded choice of commits that no fix blamed.

    The search for each kind ends at the first case that `admits` turns down.
    """
    with workspace(git, Masker()) as space:
        miner = Miner(space.git, _log(git, since))
        buggy = merge(takewhile(admits, islice(miner.regressions(), regressions)))
        if regressions and not buggy:
            return []
        start = min((case.day for case in buggy if case.day), default=date.min)
        taken = {case.source for case in buggy}
        clean = (case for case in miner.ordinary(start) if case.source not in taken)
        return [*buggy, *takewhile(admits, islice(clean, ordinary))]


def _log(git: Git, since: date | None) -> dict[str, Commit]:
    if not (head := git.commit("HEAD")):
        return {}
    options = ("-z", "--min-parents=1", f"--max-count={MOST_COMMITS}", "--encoding=UTF-8")
    commits = {}
    for record in records(git.run("log", *options, "--format=%cs %H %P%n%B", head, "--")):
        header, _, message = record.decode(errors="replace").partition("\n")
        day, oid, parent, *others = header.split()
        commits[oid] = Commit(oid, parent, bool(others), date.fromisoformat(day), message)
    return {oid: commit for oid, commit in commits.items() if commit.day >= (since or date.min)}


@dataclass(frozen=True)
class Miner:
    """Makes evaluation cases from a history: its regressions, and its ordinary commits.

    A commit that git cannot read, as in a partial clone, is passed over.
    """

    git: Git
    commits: Mapping[str, Commit]

    def regressions(self) -> Iterator[Case]:
        """A case for each bug: first those that a message names, then those that `git blame` suggests."""
        named: Iterator[tuple[Commit, Basis]] = ((self.commits[oid], "message") for oid in self._accusations)
        fixes = (c for c in self.commits.values() if self._is_fix(c.oid) and c.oid not in self._accusations)
        unnamed: Iterator[tuple[Commit, Basis]] = ((fix, "blame") for fix in islice(fixes, MOST_TRIES))
        for fix, basis in chain(named, unnamed):
            with suppress(GitError):
                if case := self._regression(fix, basis):
                    yield case

    def ordinary(self, start: date) -> Iterator[Case]:
        """Commits of source code, in a shuffled order, at which no later fix points in either way."""
        accused = set().union(*self._accusations.values())
        pool = [c for c in self.commits.values() if c.day >= start and not (c.is_merge or c.oid in accused)]
        for commit in random.Random(0).sample(pool, min(len(pool), MOST_TRIES)):
            with suppress(GitError):
                if substance(files := self._reviewable(commit)) and not self._mended_later(commit, files):
                    yield _case(commit)

    @cached_property
    def _accusations(self) -> dict[str, set[str]]:
        """For each commit whose message blames others, those others."""
        pulls = {messages.pull_request(commit.message): oid for oid, commit in self.commits.items()}
        by_prefix = {oid[:7]: oid for oid in self.commits}
        remotes = self.git.text("remote", "--verbose")
        accusations = {}
        for oid, commit in self.commits.items():
            names = messages.accused(commit.message, remotes)
            culprits = {pulls.get(name) or by_prefix.get(name[:7].lower(), oid) for name in names} - {oid}
            if culprits and not commit.is_merge:
                accusations[oid] = culprits
        return accusations

    def _is_fix(self, oid: str) -> bool:
        commit = self.commits.get(oid)
        return commit is not None and not commit.is_merge and messages.is_fix(commit.message)

    def _regression(self, fix: Commit, basis: Basis) -> Case | None:
        edits = self._edits(fix)
        if len(edits) > FIX_FILES or sum(file.size for file in edits) > FIX_LINES:
            return None
        culprits = self._accusations.get(fix.oid) or self._most_blamed(fix, substance(edits))
        if len(culprits) != 1 or not (culprit := self.commits.get(min(culprits))):
            return None
        if self.git.attempt("merge-base", "--is-ancestor", culprit.oid, fix.parent).returncode:
            return None
        if not (change := self._reviewable(culprit)) or undoes(edits, change):
            return None
        sites = tuple(sites_at(self.git, culprit.oid, fix.parent, substance(edits)))
        return _case(culprit, Bug(sites, messages.subject(fix.message), fix.oid, basis)) if sites else None

    def _edits(self, commit: Commit) -> list[FileChange]:
        entries = changed_entries(self.git, commit.parent, commit.oid)
        return shipped_edits(self.git, entries) if len(entries) <= CHANGE_FILES else []

    def _reviewable(self, commit: Commit) -> list[FileChange]:
        edits = self._edits(commit)
        return edits if sum(file.size for file in edits) <= CHANGE_LINES else []

    def _most_blamed(self, fix: Commit, edits: list[FileChange]) -> set[str]:
        lines = self._blame(fix.parent, edits)
        return {oid for oid, count in lines.items() if count == max(lines.values())}

    def _mended_later(self, commit: Commit, files: list[FileChange]) -> bool:
        paths = [file.path for file in files]
        literal = self.git.with_env(GIT_LITERAL_PATHSPECS="1")
        later = literal.text("rev-list", "--reverse", f"{commit.oid}..HEAD", "--", *paths).split()
        fixes = islice((self.commits[oid] for oid in later if self._is_fix(oid)), MOST_LATER_FIXES)

        def mends(fix: Commit) -> bool:
            edits = [file for file in substance(self._edits(fix)) if file.path in paths]
            return commit.oid in self._blame(f"{commit.parent}..{fix.parent}", edits)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return any(pool.map(mends, fixes))

    def _blame(self, revisions: str, edits: list[FileChange]) -> Counter[str]:
        """How many of the edited lines each commit wrote."""
        lines: Counter[str] = Counter()
        for file in edits:
            spans = [f"-L{span[0]},{span[-1]}" for hunk in file.hunks if (span := touched(file, hunk))]
            if spans and (old := file.entry.old):
                options = ("--porcelain", "-w", "--no-textconv", "--ignore-revs-file=")
                output = self.git.text("blame", *options, *spans, revisions, "--", old.path)
                for oid, count in _BLAMED_LINES.findall(output):
                    lines[oid] += int(count)
        return lines


def _case(commit: Commit, *bugs: Bug) -> Case:
    return Case(commit.oid[:10], PastCommits(None, commit.parent, commit.oid), bugs, commit.day)
