"""GitHub's JSON as our values. Webhook events hold the same shapes as REST replies."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from breakswhen.forges.http import Json, understood
from breakswhen.forges.statuses import number_in
from breakswhen.forges.values import (
    Account,
    Check,
    Comment,
    Issue,
    PolledComment,
    PullRequest,
    RateLimit,
    Size,
    SubmittedReview,
)

GHOST = Account(10137, "ghost")
"""Stands for any account that has been deleted."""


@understood()
def account(user: Json | None) -> Account:
    return Account(user["id"], user["login"], user["type"] == "Bot") if user else GHOST


@understood()
def pull_request(pull: Json) -> PullRequest:
    base, head = pull["base"], pull["head"]
    sized = "changed_files" in pull
    return PullRequest(
        repository=base["repo"]["full_name"],
        number=pull["number"],
        title=pull["title"],
        body=pull["body"] or "",
        author=account(pull["user"]),
        open=pull["state"] == "open",
        draft=pull.get("draft", False),
        labels=tuple(label["name"] for label in pull["labels"]),
        base_branch=base["ref"],
        base_commit=base["sha"],
        head_branch=head["ref"],
        head_commit=head["sha"],
        fork=not head["repo"] or head["repo"]["id"] != base["repo"]["id"],  # A deleted fork is null.
        url=pull["html_url"],
        created_at=datetime.fromisoformat(pull["created_at"]),
        updated_at=datetime.fromisoformat(pull["updated_at"]),
        size=Size(pull["commits"], pull["changed_files"], pull["additions"] + pull["deletions"])
        if sized
        else None,
    )


@understood()
def new_comment(comment: Json) -> Comment:
    """A comment that we have just made, from REST's reply."""
    # REST does not tell who edited a comment, so it is of no use for older ones.
    made = remark(comment)
    return Comment(made.id, made.body, made.author, made.created_at, comment["html_url"], made.inline)


@understood()
def remark(comment: Json) -> PolledComment:
    inline = "pull_request_url" in comment
    return PolledComment(
        number=int(comment["pull_request_url" if inline else "issue_url"].rpartition("/")[2]),
        id=comment["id"],
        inline=inline,
        body=comment.get("body") or "",
        author=account(comment["user"]),
        created_at=datetime.fromisoformat(comment["created_at"]),
        updated_at=datetime.fromisoformat(comment["updated_at"]),
    )


@understood()
def review(made: Json) -> SubmittedReview:
    return SubmittedReview(
        made["id"], account(made["user"]), made["state"], made["commit_id"] or "", made["body"]
    )


@understood()
def check(run: Json) -> Check:
    output = run["output"]
    facts = run["name"], run["head_sha"], run["conclusion"], output["title"] or "", output["summary"] or ""
    return Check(*facts, number=number_in(run.get("details_url")))


@understood()
def issue(found: Json) -> Issue:
    return Issue(
        repository="/".join(found["repository_url"].split("/")[-2:]),
        number=found["number"],
        title=found["title"],
        body=found.get("body") or "",
        author=account(found["user"]),
        open=found["state"] == "open",
        is_pull_request="pull_request" in found,
        url=found["html_url"],
    )


def rate_limit(headers: Mapping[str, str]) -> RateLimit | None:
    """REST's primary limit. Enterprise Server may have none."""
    with suppress(KeyError, ValueError):
        if headers["x-ratelimit-resource"] == "core":
            limit, remaining, reset = (
                int(headers[f"x-ratelimit-{n}"]) for n in ("limit", "remaining", "reset")
            )
            return RateLimit(limit, remaining, datetime.fromtimestamp(reset, UTC))
    return None
