"""Gitea's JSON, as our values."""

from datetime import datetime

from breakswhen.forges.http import Json, understood
from breakswhen.forges.seal import UNKNOWN_EDITOR
from breakswhen.forges.values import (
    Account,
    Comment,
    Issue,
    PolledComment,
    PullRequest,
    Size,
    SubmittedReview,
)

_STATES = {"REQUEST_CHANGES": "CHANGES_REQUESTED", "APPROVED": "APPROVED", "PENDING": "PENDING"}


def account(user: Json | None) -> Account:
    """A user as an `Account`. Any that is no person counts as a bot."""
    # A deleted account and that of Actions have negative ids. What a migration brought has none.
    return Account(int(user["id"]), user["login"], user["id"] < 0) if user else Account(-1, "Ghost", True)


@understood()
def pull_request(data: Json) -> PullRequest:
    base, head = data["base"], data["head"]
    return PullRequest(
        repository=base["repo"]["full_name"],
        number=int(data["number"]),
        title=data["title"],
        body=data["body"] or "",
        author=account(data["user"]),
        open=data["state"] == "open",
        draft=bool(data.get("draft")),
        labels=tuple(label["name"] for label in data["labels"] or ()),
        base_branch=base["ref"],
        base_commit=base["sha"],
        head_branch=head["ref"],
        head_commit=head["sha"],
        # By AGit, anyone who can read a repository opens a pull request with no fork and no branch.
        fork=head["repo_id"] != base["repo_id"] or head["ref"].startswith("refs/pull/"),
        url=data["html_url"],
        created_at=datetime.fromisoformat(data["created_at"]),
        updated_at=datetime.fromisoformat(data["updated_at"]),
        size=_size(data),
    )


def _size(data: Json) -> Size | None:
    """The numbers of files and lines that a pull request changes, if they are given."""
    # Gitea does not count the commits.
    files = data.get("changed_files")
    return Size(0, files, data["additions"] + data["deletions"]) if files else None


@understood()
def comment(data: Json, *, inline: bool = False) -> Comment:
    """A comment, with an unknown `editor` if it was ever edited."""
    # Anyone with write access can edit any comment, and Gitea tells only that someone has.
    return Comment(
        id=int(data["id"]),
        body=data["body"],
        author=account(data["user"]),
        created_at=datetime.fromisoformat(data["created_at"]),
        url=data["html_url"],
        inline=inline,
        editor=UNKNOWN_EDITOR if data["updated_at"] != data["created_at"] else None,
    )


@understood()
def polled_comment(data: Json, *, inline: bool) -> PolledComment:
    number, read = int(data["pull_request_url"].rpartition("/")[2]), comment(data)
    updated = datetime.fromisoformat(data["updated_at"])
    return PolledComment(number, read.id, inline, read.body, read.author, read.created_at, updated)


@understood()
def review(data: Json) -> SubmittedReview:
    state = "DISMISSED" if data["dismissed"] else _STATES.get(data["state"], "COMMENTED")
    return SubmittedReview(int(data["id"]), account(data["user"]), state, data["commit_id"], data["body"])


@understood()
def issue(data: Json) -> Issue:
    return Issue(
        repository=data["repository"]["full_name"],
        number=int(data["number"]),
        title=data["title"],
        body=data["body"] or "",
        author=account(data["user"]),
        open=data["state"] == "open",
        is_pull_request=bool(data["pull_request"]),
        url=data["html_url"],
    )
