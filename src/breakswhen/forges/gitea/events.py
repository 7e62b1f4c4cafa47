"""The events of Gitea Actions and Forgejo Actions, as triggers."""

from typing import Annotated

from pydantic import BaseModel, Field, StrictInt, ValidationError

from breakswhen.errors import UsageError
from breakswhen.forges.addresses import checked_repository
from breakswhen.forges.values import Ignored, Trigger

_Number = Annotated[StrictInt, Field(gt=0)]
_PULL_REQUEST = ("pull_request", "pull_request_target")
_COMMENT = ("issue_comment", "pull_request_comment", "pull_request_review_comment")
_CHANGES = ("opened", "reopened", "synchronized", "synchronize", "edited", "label_updated", "label_cleared")
"""A draft is marked ready by an edit of its title."""


class _Repository(BaseModel):
    full_name: str


class _Head(BaseModel):
    sha: Annotated[str, Field(pattern=r"^[0-9a-f]+$")]


class _Pull(BaseModel):
    number: _Number
    head: _Head


class _IssueRef(BaseModel):
    number: _Number
    pull_request: object = None


class _CommentRef(BaseModel):
    id: _Number


class _PullEvent(BaseModel):
    action: str
    repository: _Repository
    pull_request: _Pull


class _CommentEvent(BaseModel):
    action: str
    repository: _Repository
    issue: _IssueRef | None = None
    comment: _CommentRef | None = None


def from_event(name: str, payload: object) -> Trigger | Ignored:
    try:
        if name in _PULL_REQUEST:
            return _pull_request(_PullEvent.model_validate(payload))
        if name in _COMMENT:
            return _comment(_CommentEvent.model_validate(payload))
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise UsageError(f"this is not the payload of a `{name}` event: see `{field}`") from error
    raise UsageError(f"cannot run on the event `{name}`", remedy="use pull_request_target or issue_comment")


def _pull_request(event: _PullEvent) -> Trigger | Ignored:
    if event.action not in _CHANGES:
        return Ignored("the event changes nothing that is reviewed")
    pull = event.pull_request
    return Trigger("automatic", checked_repository(event.repository.full_name), pull.number, pull.head.sha)


def _comment(event: _CommentEvent) -> Trigger | Ignored:
    if event.action != "created" or not (event.comment and event.issue and event.issue.pull_request):
        return Ignored("only a new comment on a pull request counts")
    # A reply in a thread comes as just the same event.
    repository = checked_repository(event.repository.full_name)
    return Trigger("comment", repository, event.issue.number, comment=event.comment.id, inline=None)
