"""GitLab's JSON, as our values."""

import re
from datetime import datetime

from breakswhen.forges.http import Json, understood
from breakswhen.forges.values import Account, Issue, PolledComment, PullRequest, Size

_BOT = re.compile(r"(?:project|group)_\d+_bot|service_account_")
"""How GitLab names the accounts of tokens. A note's author has no field that says so."""


def account(user: Json) -> Account:
    return Account(int(user["id"]), user["username"], bool(_BOT.match(user["username"])))


@understood()
def merge_request(data: Json) -> PullRequest:
    return PullRequest(
        repository=data["references"]["full"].rpartition("!")[0],
        number=int(data["iid"]),
        title=data["title"],
        body=data["description"] or "",
        author=account(data["author"]),
        open=data["state"] == "opened",
        draft=data["draft"],
        labels=tuple(data["labels"]),
        base_branch=data["target_branch"],
        base_commit=(data.get("diff_refs") or {}).get("start_sha") or "",
        head_branch=data["source_branch"],
        head_commit=data["sha"] or "",
        fork=data["source_project_id"] != data["target_project_id"],
        url=data["web_url"],
        created_at=datetime.fromisoformat(data["created_at"]),
        updated_at=datetime.fromisoformat(data["updated_at"]),
        size=_size(data.get("changes_count")),
        sigil="!",
    )


def _size(files: str | None) -> Size | None:
    """A merge request's size, from its count of changed files."""
    # GitLab counts only files, and stops at a limit, as in "1000+".
    return Size(0, int(files.removesuffix("+")) + files.endswith("+"), 0) if files else None


@understood()
def issue(data: Json) -> Issue:
    return Issue(
        repository=data["references"]["full"].rpartition("#")[0],
        number=int(data["iid"]),
        title=data["title"],
        body=data["description"] or "",
        author=account(data["author"]),
        open=data["state"] == "opened",
        is_pull_request=False,
        url=data["web_url"],
    )


def is_public_speech(note: Json) -> bool:
    """Whether someone wrote the note for all to read, unlike a system note or an internal one."""
    # Our answer to an internal note would be public.
    return not (note["system"] or note.get("internal") or note.get("confidential"))


def polled_note(note: Json) -> PolledComment:
    return PolledComment(
        number=int(note["noteable_iid"]),
        id=int(note["id"]),
        inline=note["type"] == "DiffNote",
        body=note["body"],
        author=account(note["author"]),
        created_at=datetime.fromisoformat(note["created_at"]),
        updated_at=datetime.fromisoformat(note["created_at"]),  # The order in which events are listed.
    )
