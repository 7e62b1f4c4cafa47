"""What a review on this machine starts from and leaves behind."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from breakswhen.api.job import ReviewJob
from breakswhen.change import Git
from breakswhen.change.targets import default_base
from breakswhen.findings import History, Review
from breakswhen.secrets import Masker
from breakswhen.stats.ledger import ActivityLog
from breakswhen.store import dismissals
from breakswhen.store.clone import clone_folder
from breakswhen.store.history import LocalHistory
from breakswhen.store.last_review import LastReview


def continued(job: ReviewJob, line_of_work: str, clone: Git | None, masker: Masker) -> ReviewJob:
    """`job` with the history of `line_of_work` and the dismissals of `clone`. It saves its review to both."""
    stored = LocalHistory(job.settings, line_of_work)
    own = dismissals.in_clone(clone) if clone else dismissals.DismissalFile()

    def save(review: Review) -> tuple[str, ...]:
        if clone:
            shown = masked(review, masker)
            ledger(clone).add_review(shown, datetime.now(UTC).date())
            with suppress(OSError):  # A clone may be read-only, and then nothing can be dismissed either.
                LastReview.of(shown, job.change, clone, line_of_work).save(clone)
        # A secret can stand in a file's name, which would be of no use masked. The replies are still stored.
        names_secret = any(masker.mask(entry.path) != entry.path for entry in job.change.entries)
        if names_secret or stored.save(review.history) or not review.calls:
            return ()
        folder = job.settings.cache_dir
        return (f"The cache in {folder} cannot be written, so the next review will pay again.",)

    earlier = stored.load() or _inherited(job, clone, line_of_work) or History()
    history = replace(earlier, mutes=(*job.history.mutes, *own.mutes))
    return replace(job, history=history, notes=(*job.notes, *own.problems), save=save)


def line_of_work_at(clone: Git, revision: str) -> str:
    """The name under which the history of a branch is stored.

    A branch's work tree, index and commits share one history, so moving work between them is free.
    """
    return f"{clone.directory} {clone.attempt('rev-parse', '--symbolic-full-name', revision).stdout!r}"


def _inherited(job: ReviewJob, clone: Git | None, line_of_work: str) -> History | None:
    """The history of the branch that this one was started from, whose work it takes along."""
    if not clone or line_of_work != line_of_work_at(clone, "HEAD"):
        return None
    if clone.attempt("merge-base", "--is-ancestor", "@{-1}", "HEAD").returncode:
        return None
    return LocalHistory(job.settings, line_of_work_at(clone, "@{-1}")).load()


def unsettled_base(clone: Git, line_of_work: str) -> str | None:
    """The default branch, if the last review was of the work since then and did not come out clean.

    An edit for one of its findings must not narrow the next review to that edit, and so pass the others.
    """
    last = LastReview.load(clone)
    if not (last and last.default_branch and last.line_of_work == line_of_work):
        return None
    is_serious = any(each.severity.is_serious for each in last.review.findings)
    is_unsettled = is_serious or last.review.tripped or last.review.status in ("partial", "failed")
    return default_base(clone) if is_unsettled else None


def masked(review: Review, masker: Masker) -> Review:
    return masker.mask_within(replace(review, history=History()))


def ledger(clone: Git) -> ActivityLog:
    return ActivityLog(clone_folder(clone))
