"""What is known of each pull request, so that a poll can tell what has become of it."""

from dataclasses import dataclass

from breakswhen.daemon.database import Transaction
from breakswhen.daemon.jobs import Job
from breakswhen.forges.values import PullRequest

_WHERE = "WHERE host = :host AND repository = :repository AND number = :number"


@dataclass(frozen=True)
class Sighting:
    """Whether a pull request was a draft at the last poll, and its head and target when it last was not."""

    head: str
    target: str
    draft: bool


def note(db: Transaction, host: str, repository: str, pull: PullRequest) -> Sighting | None:
    """Remember `pull`, and tell how it was before."""
    key = {"host": host, "repository": repository, "number": pull.number}
    row = db(f"SELECT head, target, draft FROM pulls {_WHERE}", **key).first()
    before = Sighting(row.head, row.target, bool(row.draft)) if row else None
    # What happens to a draft is acted on once it is ready.
    now = before if before and pull.draft else Sighting(pull.head_commit, pull.base_branch, pull.draft)
    db(
        """INSERT INTO pulls (host, repository, number, head, target, draft)
           VALUES (:host, :repository, :number, :head, :target, :draft)
           ON CONFLICT (host, repository, number)
           DO UPDATE SET head = :head, target = :target, draft = :draft""",
        **key,
        head=now.head,
        target=now.target,
        draft=pull.draft,
    )
    return before


def note_draft(db: Transaction, job: Job) -> None:
    """Record that `job` found a draft, so that the pull request gets another job once it is ready."""
    db(f"UPDATE pulls SET head = '', draft = :draft {_WHERE}", **job.place, draft=True)


def reviewed_commits(db: Transaction, job: Job) -> int:
    """How many commits the pull request had when it was last reviewed."""
    return db(f"SELECT reviewed_commits FROM pulls {_WHERE}", **job.place).scalar() or 0


def note_review(db: Transaction, job: Job, commits: int) -> None:
    sql = f"UPDATE pulls SET reviewed_commits = :commits {_WHERE}"
    db(sql, **job.place, commits=commits)
