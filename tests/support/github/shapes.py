"""The stand-in's things as REST's JSON. Only fields that mean something here are sent."""

from datetime import UTC, datetime


def moment(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def times(thing):
    return {"created_at": moment(thing.created_at), "updated_at": moment(thing.updated_at)}


def api_url(repo):
    return f"{repo.hub.api_url}/repos/{repo.name}"


def user(who):
    return {"id": who.id, "login": who.login, "type": "Bot" if who.is_bot else "User"}


def repository(repo):
    owner, name = repo.name.split("/")
    return {
        "id": repo.id,
        "name": name,
        "full_name": repo.name,
        "owner": user(repo.hub.user(owner)),
        "private": repo.private,
        "visibility": "private" if repo.private else "public",
        "default_branch": "main",
        "html_url": repo.url,
    }


def head_repository(change):
    target = repository(change.repository)
    name = f"{change.author.login}/{target['name']}"
    return (
        target | {"id": change.id, "full_name": name, "owner": user(change.author), "fork": True}
        if change.fork
        else target
    )


def _shared(thing):
    return times(thing) | {
        "id": thing.id,
        "number": thing.number,
        "title": thing.title,
        "body": thing.body or None,
        "user": user(thing.author),
        "state": "open" if thing.open else "closed",
        "labels": [{"name": label} for label in thing.labels],
        "html_url": thing.url,
    }


def issue(thing):
    marks = {"pull_request": {"html_url": thing.url}} if hasattr(thing, "head") else {}
    return _shared(thing) | {"repository_url": api_url(thing.repository)} | marks


def listed_pull(change):
    return _shared(change) | {
        "draft": change.draft,
        "base": {"ref": change.target, "sha": change.base, "repo": repository(change.repository)},
        "head": {"ref": change.branch, "sha": change.head, "repo": head_repository(change)},
    }


def pull(change):
    return listed_pull(change) | change.repository.storage.size(change.base, change.head)


def comment_url(note):
    return f"{note.issue.url}#{'discussion_r' if note.thread else 'issuecomment-'}{note.id}"


def comment(note):
    root, number = api_url(note.issue.repository), note.issue.number
    shared = times(note) | {
        "id": note.id,
        "body": note.body,
        "user": user(note.author),
        "html_url": comment_url(note),
    }
    if not (thread := note.thread):
        return shared | {"issue_url": f"{root}/issues/{number}"}
    reply = {} if note is thread.comments[0] else {"in_reply_to_id": thread.comments[0].id}
    return (
        shared
        | reply
        | {"pull_request_url": f"{root}/pulls/{number}", "path": thread.path, "line": thread.line}
    )


def review(made):
    return {
        "id": made.id,
        "user": user(made.author),
        "state": made.state,
        "commit_id": made.commit,
        "body": made.body,
    }


def check(run):
    return {
        "id": run.id,
        "name": run.name,
        "head_sha": run.commit,
        "status": "completed",
        "conclusion": run.conclusion,
        "external_id": run.external_id,
        "details_url": run.link,
        "app": {"slug": run.author.login.removesuffix("[bot]")},
        "output": {"title": run.title, "summary": run.summary, "annotations_count": len(run.annotations)},
    }


def status(made):
    return {
        "id": made.id,
        "context": made.name,
        "state": made.state,
        "description": made.description,
        "target_url": made.link,
        "creator": user(made.author),
    }
