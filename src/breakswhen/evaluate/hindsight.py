"""What became of a change's code afterwards. Only the auditor sees it, never a reviewer."""

from collections.abc import Sequence
from dataclasses import replace

from breakswhen import evidence
from breakswhen.change import Change, Entry, FileChange, Tree
from breakswhen.change.diff import Blob, hunks_of
from breakswhen.change.exclusions import globs
from breakswhen.change.policy import Policy
from breakswhen.evaluate.excerpts import cut
from breakswhen.findings import Finding
from breakswhen.phrases import bounded

_REACHES = (15, 2)
"""How far from a finding later edits are shown: the first for which they fit."""
_MOST_SUBJECTS = 10
_EDIT_CHARACTERS = 3_000


def latest_of(change: Change) -> Change | None:
    """The clone's HEAD as an empty change, or None if `change` is no commit or is ahead of it."""
    git = change.git
    if not (change.head_commit and (tip := git.commit("HEAD"))):
        return None
    if tip != change.head_commit and git.text("rev-list", "-1", f"{change.head_commit}..{tip}", "--") == "":
        return None
    tree = Tree(git, git.text("rev-parse", f"{tip}^{{tree}}"), change.head.masker)
    return Change("HEAD", tree, tree, Policy(tree), base_commit=tip, head_commit=tip)


class Hindsight:
    """The commits between a change and the `latest` one, without the files that match `ignore`."""

    def __init__(self, change: Change, latest: Change, ignore: Sequence[str]) -> None:
        self._between = replace(latest, base=change.head, base_commit=change.head_commit)
        self._ignored = globs(ignore)
        self.looker = evidence.Looker(latest, (), ignore)

    def since(self, finding: Finding) -> str:
        """The next commits to the finding's file, and how the lines around it differ in the latest."""
        if self._ignored.match_file(finding.file):
            return "The latest version of this file is withheld."
        subjects = bounded(self._subjects(finding.file), _MOST_SUBJECTS) or ["(none)"]
        return "\n".join(["Later commits to this file, oldest first:", *subjects, "", self._edits(finding)])

    def _subjects(self, path: str) -> list[str]:
        between = self._between
        log = between.git.with_env(GIT_LITERAL_PATHSPECS="1").text(
            *("log", "--reverse", "--no-merges", "--no-follow", "--encoding=UTF-8", "--format=%cs %s"),
            *(f"{between.base_commit}..{between.head_commit}", "--", path),
        )
        return [subject[:200] for subject in between.head.masker.mask(log).split("\n") if subject]

    def _edits(self, finding: Finding) -> str:
        path, trees = finding.file, (self._between.base, self._between.head)
        old, new = (tree.lines(path) for tree in trees)
        if old is None or new is None:
            return "The file cannot be compared with the latest commit. It may have been moved or removed."
        entry = Entry(path, *(Blob(path, *tree.entries[path]) for tree in trees))
        first, last = finding.line or 1, finding.end_line or finding.line or len(old)
        (hunks,) = hunks_of(self._between.git, [entry])
        for reach in _REACHES:
            near = tuple(h for h in hunks if first - reach <= h.old.stop and h.old.start <= last + reach)
            if not near:
                return f"Within {reach} lines of the finding, the latest commit has the same code."
            text = evidence.diff_alone(self._between, {FileChange(entry, old, new, near): near}).text
            if len(text) <= _EDIT_CHARACTERS:
                break
        return f"From then to the latest commit, near the finding:\n{cut(text, _EDIT_CHARACTERS)}"
