"""GitHub's events, as triggers."""

import re
from collections.abc import Mapping
from operator import index
from typing import Any

from breakswhen.errors import UsageError
from breakswhen.forges.addresses import checked_repository
from breakswhen.forges.values import Ignored, Trigger

_PULL_REQUEST_ACTIONS = (
    *("opened", "reopened", "synchronize", "ready_for_review", "converted_to_draft"),
    *("edited", "labeled", "unlabeled"),  # Each can lift a skip.
)
_QUEUE_BRANCH = re.compile(r"/pr-(\d{1,9})-[0-9a-f]+\Z")

Payload = Mapping[str, Any]


def from_event(name: str, payload: Payload) -> Trigger | Ignored:
    """What the event `name` asks for."""
    if name not in _READERS:
        raise UsageError(f"cannot run on the event `{name}`", remedy=f"use one of {', '.join(_READERS)}")
    try:
        return _READERS[name](checked_repository(payload["repository"]["full_name"]), payload)
    except (KeyError, TypeError) as error:
        raise UsageError(f"this is not the payload of a `{name}` event: {error!r}") from error


def _pull_request(repository: str, payload: Payload) -> Trigger | Ignored:
    if payload["action"] not in _PULL_REQUEST_ACTIONS:
        return Ignored(f"the action `{payload['action']}` changes nothing that is reviewed")
    pull = payload["pull_request"]
    return Trigger("automatic", repository, index(pull["number"]), _commit(pull["head"]["sha"]))


def _workflow_run(repository: str, payload: Payload) -> Trigger | Ignored:
    run = payload["workflow_run"]
    if run["event"] != "pull_request":
        return Ignored("the workflow did not run for a pull request")
    # The run's own list is empty for a fork, and can name pull requests in other repositories.
    return Trigger("automatic", repository, None, _commit(run["head_sha"]))


def _merge_group(repository: str, payload: Payload) -> Trigger | Ignored:
    group = payload["merge_group"]
    if payload["action"] != "checks_requested" or not (queued := _QUEUE_BRANCH.search(group["head_ref"])):
        return Ignored("the merge queue asks for no pull request's checks")
    return Trigger("merge_group", repository, int(queued[1]), _commit(group["head_sha"]))


def _issue_comment(repository: str, payload: Payload) -> Trigger | Ignored:
    if "pull_request" not in payload["issue"]:
        return Ignored("the comment is on an issue")
    return _comment(repository, payload["issue"]["number"], payload, inline=False)


def _review_comment(repository: str, payload: Payload) -> Trigger | Ignored:
    return _comment(repository, payload["pull_request"]["number"], payload, inline=True)


def _comment(repository: str, number: int, payload: Payload, *, inline: bool) -> Trigger | Ignored:
    if payload["action"] != "created":
        return Ignored(f"the comment was {payload['action']}, and only new ones count")
    return Trigger(
        "comment", repository, index(number), comment=index(payload["comment"]["id"]), inline=inline
    )


def _commit(text: str) -> str:
    if not re.fullmatch("[0-9a-f]+", text):
        raise TypeError("a commit's id is hexadecimal")
    return text


_READERS = {
    "pull_request": _pull_request,
    "pull_request_target": _pull_request,
    "workflow_run": _workflow_run,
    "merge_group": _merge_group,
    "issue_comment": _issue_comment,
    "pull_request_review_comment": _review_comment,
}
