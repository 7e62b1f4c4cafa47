"""What is known of each pull request, so that a poll can tell what has become of it."""

from dataclasses import dataclass

from breakswhen.daemon.database import Transaction
from breakswhen.daemon.jobs import Job
from breakswhen.forges.values import PullRequest

_WHERE = "WHERE host = :host AND repository = :repository AND number = :number"


@dataclass(frozen=True)
class Sighting:
    """A pull request as a poll found it."""

    head: str
    draft: bool


def note(db: Transaction, host: str, repository: str, pull: PullRequest) -> Sighting | None:
    """Remember `pull`, and tell how it was before."""
    key = {"host": host, "repository": repository, "number": pull.number}
    before = db(f"SELECT head, draft FROM pulls {_WHERE}", **key).first()
    db(
        """INSERT INTO pulls (host, repository, number, head, draft)
           VALUES (:host, :repository, :number, :head, :draft)
           ON CONFLICT (host, repository, number) DO UPDATE SET head = :head, draft = :draft""",
        **key,
        head=pull.head_commit,
        draft=pull.draft,
    )
    return Sighting(before.head, bool(before.draft)) if before else None


def reviewed_commits(db: Transaction, job: Job) -> int:
    """How many commits the pull request had when it was last reviewed."""
    return db(f"SELECT reviewed_commits FROM pulls {_WHERE}", **job.place).scalar() or 0


def note_review(db: Transaction, job: Job, commits: int) -> None:
    sql = f"UPDATE pulls SET reviewed_commits = :commits {_WHERE}"
    db(sql, **job.place, commits=commits)
