"""The record of a work tree's latest review, which gives the numbers of `dismiss` and `fix` their meaning."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from breakswhen.change import Change, Git
from breakswhen.change.git import on_disk, stays_inside
from breakswhen.errors import UsageError
from breakswhen.findings import Finding, Review, squeeze
from breakswhen.store import versioned
from breakswhen.store.cache import write_atomically
from breakswhen.store.clone import FOLDER
from breakswhen.text import decode

_AGAIN = "run `breakswhen` for today's findings and their numbers"


@dataclass(frozen=True)
class LastReview:
    """A masked review, and the trees that it was of."""

    review: Review
    base_tree: str
    head_tree: str
    head_commit: str | None = None
    in_work_tree: tuple[int, ...] = ()
    """The numbers of the findings whose code stood in the work tree, where an edit makes them stale."""
    line_of_work: str = ""
    default_branch: str | None = None
    """Set if no target was named, and the review was of all the work since this branch."""

    @classmethod
    def of(cls, review: Review, change: Change, git: Git, line_of_work: str) -> "LastReview":
        present = tuple(each.number for each in _numbered(review).values() if _is_in_work_tree(each, git))
        trees = (change.base.oid, change.head.oid)
        return cls(review, *trees, change.head_commit, present, line_of_work, change.default_branch)

    @classmethod
    def load(cls, git: Git) -> "LastReview | None":
        with suppress(OSError):
            return versioned.load(cls, _file(git).read_bytes())
        return None

    def save(self, git: Git) -> None:
        file = _file(git)
        file.parent.mkdir(exist_ok=True)
        write_atomically(file, versioned.dump(self))

    @classmethod
    def pick(cls, git: Git, numbers: Sequence[int]) -> tuple[Finding, ...]:
        """The findings with these numbers. Raises `UsageError` if any is unknown or stale."""
        if not (last := cls.load(git)):
            raise UsageError("there is no review here yet, so no finding has a number", remedy=_AGAIN)
        if not numbers:
            raise UsageError("no finding was named", remedy="give its number in the last review")
        return tuple(last._finding(number, git) for number in dict.fromkeys(numbers))

    def _finding(self, number: int, git: Git) -> Finding:
        if not (finding := _numbered(self.review).get(number)):
            shown = ", ".join(f"#{each.number}" for each in self.review.findings) or "none"
            raise UsageError(f"the last review has no finding #{number}: it showed {shown}", remedy=_AGAIN)
        if number in self.in_work_tree and not _is_in_work_tree(finding, git):
            raise UsageError(f"#{number} is stale: its code in {finding.file} has changed", remedy=_AGAIN)
        return finding


def _file(git: Git) -> Path:
    return git.path(FOLDER) / "last-review.json"


def _numbered(review: Review) -> dict[int, Finding]:
    """The review's findings, by number. A finding that is dismissed, or under a floor, keeps its number."""
    findings = (*(each.finding for each in review.hidden if not each.lost), *review.findings)
    return {each.number: each for each in findings if each.number}


def _is_in_work_tree(finding: Finding, git: Git) -> bool:
    file = on_disk(git.directory, finding.file)
    with suppress(OSError):
        if stays_inside(finding.file) and file.is_file():
            lines = set(map(squeeze, decode(file.read_bytes()).split("\n")))
            return all(squeeze(line) in lines for line in finding.quote.split("\n") if line.strip())
    return False
