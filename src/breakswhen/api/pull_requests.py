"""A `Reviewer`'s way to pull requests. It loads an HTTP client, so it is imported only when one is named."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from breakswhen.api.job import ReviewJob
from breakswhen.findings import History
from breakswhen.forges.table import Address, locate_pull_request
from breakswhen.forges.values import PullRequest
from breakswhen.pull_requests import opening
from breakswhen.pull_requests.opening import Repository

if TYPE_CHECKING:
    from breakswhen.api.reviewer import Reviewer


@contextmanager
def open_address(reviewer: "Reviewer", text: str, *, intent: str = "") -> Iterator[ReviewJob]:
    """A job for the pull request with this URL or `owner/repo#N`."""
    address = locate_pull_request(text, reviewer.sources.settings())
    with (
        open_repository(reviewer, address) as repository,
        open_job(reviewer, repository, repository.pull_request(address.number), intent=intent) as job,
    ):
        yield job


def open_repository(reviewer: "Reviewer", address: Address) -> AbstractContextManager[Repository]:
    return opening.open_repository(
        address,
        reviewer.sources.settings(),
        directory=reviewer.directory,
        environ=reviewer.environ,
        masker=reviewer.masker,
        confirm=reviewer.confirm,
    )


@contextmanager
def open_job(
    reviewer: "Reviewer", repository: Repository, pull: PullRequest, *, intent: str = ""
) -> Iterator[ReviewJob]:
    """A job that is told all that a posted review would be, but keeps its history on this machine."""
    reviewer.trace("stage", text=f"Fetching {pull.name}")
    with repository.open(pull) as (change, background):
        job = reviewer.prepare(
            change,
            history=History(mutes=background.mutes),
            guidelines=background.guidelines,
            requirements=background.requirements,
            remarks=background.remarks,
            intent=intent,
        )
        yield reviewer.with_local_history(replace(job, notes=(*job.notes, *background.notes)), pull.url)
