"""The REST API of a project. A route takes only the parameters that its function names."""

import base64
import re
from dataclasses import dataclass

from support.gitlab import shapes
from support.gitlab.world import DEVELOPER, MAINTAINER, Job

ROUTES = []
_REQUEST = "/merge_requests/:request"


class Refusal(Exception):
    def __init__(self, status, message):
        self.status, self.body = (
            status,
            message if isinstance(message, dict) else {"message": f"{status} {message}"},
        )


@dataclass
class Page:
    things: list
    shape: object


def route(method, path, role=0):
    """The function is given the project, or the merge request if the path names one, and the account."""

    def register(function):
        ROUTES.append((method, re.compile(re.sub(r":(\w+)", r"(?P<\1>[^/]+)", path)), role, function))
        return function

    return register


def one(things, what=""):
    for thing in things:
        return thing
    raise Refusal(404, f"{what} Not Found" if what else "Not found")


def _ordered(things, order_by, sort):
    assert order_by in ("created_at", "updated_at")
    return sorted(
        things, key=lambda each: (getattr(each, order_by), each.id), reverse={"asc": 0, "desc": 1}[sort]
    )


@route("GET", "")
def project(project, _):
    return {"id": project.id, "visibility": "public" if project.public else "private"}


@route("GET", "/members/all/:user_id")
def member(project, _, user_id):
    name = one(each for each in project.members if project.lab.user_id(each) == int(user_id))
    return shapes.user(project.lab, name) | {"access_level": project.members[name]}


@route("GET", "/repository/commits/:sha")
def commit(project, _, sha):
    return {"id": sha, "parent_ids": project.storage.git("rev-parse", f"{sha}^@").decode().split()}


@route("GET", "/repository/files/:path")
def file(project, _, path, ref):
    content = one((each for each in [project.storage.read(ref, path)] if each is not None), "File")
    return {"file_path": path, "encoding": "base64", "content": base64.b64encode(content).decode()}


@route("GET", "/events")
def events(project, _, action, sort="desc"):
    assert action == "commented"
    notes = [note for request in project.pulls for note in request.notes if not note.system]
    return Page(_ordered(notes, "created_at", sort), shapes.event)


@route("GET", "/merge_requests")
def requests(project, _, state="all", order_by="created_at", sort="desc", updated_after=""):
    wanted = [each for each in project.pulls if state in ("all", each.state)]
    recent = [each for each in wanted if shapes.time(each.updated_at)[:19] >= updated_after[:19]]
    return Page(_ordered(recent, order_by, sort), shapes.listed_request)


@route("GET", _REQUEST)
def request(request, _):
    return shapes.request(request)


@route("PUT", _REQUEST, DEVELOPER)
def describe(request, user, description):
    request.description = request.interpret(user, description)
    return shapes.request(request)


@route("GET", f"{_REQUEST}/approvals")
def approvals(request, _):
    return {"approved_by": [{"user": shapes.user(request.lab, name)} for name in request.approvers]}


@route("POST", f"{_REQUEST}/approve")
def approve(request, user, sha):
    if sha != request.head:
        raise Refusal(409, "SHA does not match HEAD of source branch")
    if user in request.approvers or request.project.members.get(user, 0) < DEVELOPER:
        raise Refusal(401, "Unauthorized")
    request.approvers.append(user)
    return approvals(request, user)


@route("POST", f"{_REQUEST}/unapprove")
def unapprove(request, user):
    request.approvers.remove(one(each for each in request.approvers if each == user))
    return approvals(request, user)


@route("GET", f"{_REQUEST}/notes")
def notes(request, _, order_by="created_at", sort="desc"):
    return Page(_ordered(request.notes, order_by, sort), shapes.note)


@route("GET", f"{_REQUEST}/notes/:note_id")
def note(request, _, note_id):
    return shapes.note(_note(request, note_id))


@route("POST", f"{_REQUEST}/notes")
def comment(request, user, body):
    return shapes.note(request.comment(user, _checked(body)))


@route("PUT", f"{_REQUEST}/notes/:note_id")
def edit(request, user, note_id, body):
    (note := _note(request, note_id, editor=user)).edit(user, _checked(body))
    return shapes.note(note)


@route("DELETE", f"{_REQUEST}/notes/:note_id")
def delete(request, user, note_id):
    _note(request, note_id, editor=user).delete()


@route("POST", f"{_REQUEST}/notes/:note_id/award_emoji")
def award(request, user, note_id, name):
    assert name in ("eyes", "thumbsup", "thumbsdown", "rocket", "confused")
    if name in (note := _note(request, note_id)).reactions:
        raise Refusal(404, "Award Emoji Name has already been taken Not Found")
    note.reactions.append(name)
    note.updated_at = request.lab.now()
    return {"name": name, "user": shapes.user(request.lab, user)}


def _note(request, note_id, editor=None):
    note = one(each for each in request.notes if each.id == int(note_id))
    if editor not in (None, note.author) and request.project.members.get(editor, 0) < MAINTAINER:
        raise Refusal(403, "Forbidden")
    return note


def _checked(body):
    if not 0 < len(body) <= 1_000_000:
        raise Refusal(400, 'Bad request - Note {:note=>["can\'t be blank, or is too long"]}')
    return body


@route("GET", f"{_REQUEST}/discussions")
def discussions(request, _):
    return Page([each for each in request.discussions if each.notes], shapes.discussion)


@route("POST", f"{_REQUEST}/discussions")
def start_thread(request, user, body, position):
    refs, lines = shapes.diff_refs(request), (position.get("old_line"), position.get("new_line"))
    assert position.keys() - {"old_line", "new_line"} == {*refs, "position_type", "old_path", "new_path"}
    assert position["position_type"] == "text"
    if not refs.items() <= position.items() or lines not in _lines(request, refs["base_sha"], position):
        raise Refusal(400, 'Bad request - Note {:line_code=>["must be a valid line code"]}')
    return shapes.discussion(request.comment(user, _checked(body), position).discussion)


def _lines(request, base, position):
    """The old and new number of each line that the diff of this file shows."""
    diff = request.project.storage.git("diff", "--find-renames", base, request.head).decode()
    for patch in re.split(r"(?m)^diff --git ", diff):
        if patch.startswith(f"a/{position['old_path']} b/{position['new_path']}\n"):
            for old, new, hunk in re.findall(r"(?m)^@@ -(\d+)\S* \+(\d+).*\n((?:[-+ \\].*\n)*)", patch):
                old, new = int(old), int(new)
                for sign in re.findall(r"(?m)^[-+ ]", hunk):
                    yield (old if sign != "+" else None, new if sign != "-" else None)
                    old, new = old + (sign != "+"), new + (sign != "-")


@route("POST", f"{_REQUEST}/discussions/:discussion_id/notes")
def reply(request, user, discussion_id, body):
    return shapes.note(_discussion(request, discussion_id).reply(user, _checked(body)))


@route("PUT", f"{_REQUEST}/discussions/:discussion_id", DEVELOPER)
def resolve(request, _, discussion_id, resolved):
    (discussion := _discussion(request, discussion_id)).resolved = resolved
    for each in discussion.notes:
        each.updated_at = request.lab.now()
    return shapes.discussion(discussion)


def _discussion(request, discussion_id):
    return one((each for each in request.discussions if each.id == discussion_id), "Discussion")


@route("GET", "/pipelines")
def pipelines(project, _, sha):
    return Page([each for each in reversed(project.pipelines) if each.sha == sha], shapes.pipeline)


@route("GET", "/repository/commits/:sha/statuses")
def statuses(project, _, sha, name=None, pipeline_id=None, **query):
    wanted = (each for each in project.pipelines if each.sha == sha and pipeline_id in (None, str(each.id)))
    jobs = [
        (each, job) for each in wanted for job in (each.jobs if query == {"all": "true"} else each.latest)
    ]
    return Page([pair for pair in jobs if name in (None, pair[1].name)], lambda pair: shapes.status(*pair))


@route("POST", "/statuses/:sha", DEVELOPER)
def set_status(
    project, user, sha, state, name, ref=None, pipeline_id=None, description=None, target_url=None
):
    """Where no pipeline matches, it makes one, which becomes the merge request's own."""
    assert state in ("pending", "running", "success", "failed", "canceled")
    if len(description or "") > 255:
        raise Refusal(400, "description is too long (maximum is 255 characters)")
    matching = [
        p for p in project.pipelines if p.sha == sha and ref in (None, p.ref) and pipeline_id in (None, p.id)
    ]
    pipeline = matching[-1] if matching else project.add_pipeline(sha, one(filter(None, [ref])), "external")
    if state == "pending" and any((job.name, job.status) == (name, state) for job in pipeline.latest):
        raise Refusal(400, "Cannot transition status via :enqueue from :pending")
    pipeline.jobs.append(job := Job(project.lab.new_id(), name, state, user, description, target_url))
    for each in project.pulls:
        if each.source is project and (each.branch, each.head) == (pipeline.ref, sha):
            each.head_pipeline = pipeline
    return shapes.status(pipeline, job)


@route("GET", "/issues")
def issues(project, _, state, author_username, order_by="created_at", sort="desc"):
    wanted = [each for each in project.issues if (each.state, each.author) == (state, author_username)]
    return Page(_ordered(wanted, order_by, sort), shapes.issue)


@route("GET", "/issues/:number")
def issue(project, _, number):
    return shapes.issue(one(each for each in project.issues if each.number == int(number)))


@route("POST", "/issues")
def open_issue(project, user, title, description):
    return shapes.issue(project.open_issue(title, description, user))


@route("PUT", "/issues/:number")
def edit_issue(project, user, number, description):
    found = one(each for each in project.issues if each.number == int(number))
    found.description = found.interpret(user, description)
    return shapes.issue(found)
