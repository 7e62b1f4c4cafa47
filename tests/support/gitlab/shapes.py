"""The JSON of each thing, with the fields that we read and few more."""

from datetime import UTC, datetime


def time(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def user(lab, name):
    return {"id": lab.user_id(name), "username": name, "state": "active"}


def _stamps(thing):
    return {
        "id": thing.id,
        "author": user(thing.lab, thing.author),
        "created_at": time(thing.created_at),
        "updated_at": time(thing.updated_at),
    }


def _issuable(thing):
    texts = {"title": thing.title, "description": thing.description or None, "state": thing.state}
    return _stamps(thing) | texts | {"iid": thing.number, "project_id": thing.project.id}


def issue(thing):
    return _issuable(thing) | {
        "confidential": thing.confidential,
        "references": {"full": f"{thing.project.name}#{thing.number}"},
        "web_url": f"{thing.project.url}/-/issues/{thing.number}",
    }


def listed_request(request):
    return _issuable(request) | {
        "draft": request.draft,
        "labels": request.labels,
        "source_branch": request.branch,
        "target_branch": "main",
        "source_project_id": request.source.id,
        "target_project_id": request.project.id,
        "sha": request.head if request.has_diff else None,
        "references": {"full": f"{request.project.name}!{request.number}"},
        "web_url": request.url,
    }


def diff_refs(request):
    base = request.project.storage.merge_base(request.start, request.head)
    return {"base_sha": base, "start_sha": request.start, "head_sha": request.head}


def request(thing):
    return listed_request(thing) | {
        "changes_count": str(len(thing.files)) if thing.has_diff else None,
        "diff_refs": diff_refs(thing) if thing.has_diff else None,
        "head_pipeline": thing.head_pipeline and pipeline(thing.head_pipeline),
    }


def pipeline(thing):
    facts = {name: getattr(thing, name) for name in ("id", "sha", "ref", "status", "source")}
    return facts | {"project_id": thing.project.id}


def status(pipeline, job):
    return {
        "id": job.id,
        "name": job.name,
        "status": job.status,
        "description": job.description,
        "target_url": job.link,
        "sha": pipeline.sha,
        "ref": pipeline.ref,
        "pipeline_id": pipeline.id,
        "author": user(pipeline.project.lab, job.author),
    }


def note(thing):
    discussion = thing.discussion
    kind = "DiffNote" if discussion.position else "DiscussionNote" if len(discussion.notes) > 1 else None
    shape = _stamps(thing) | {
        "type": kind,
        "body": thing.body,
        "system": thing.system,
        "confidential": thing.internal,
        "noteable_type": "MergeRequest",
        "noteable_iid": thing.request.number,
        "resolvable": bool(kind),
    }
    shape |= {"resolved": discussion.resolved} if kind else {}
    return shape | ({"position": discussion.position} if discussion.position else {})


def discussion(thing):
    notes = [note(each) for each in thing.notes]
    return {"id": thing.id, "individual_note": not notes[0]["type"], "notes": notes}


def event(thing):
    shape = note(thing)
    facts = {"action_name": "commented on", "target_type": shape["type"] or "Note", "note": shape}
    return {"id": thing.id, "created_at": shape["created_at"], **facts}
