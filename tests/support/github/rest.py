"""The REST API. A route is named as in GitHub's description, and enforces what GitHub is known to."""

import base64
import re
from dataclasses import dataclass
from urllib.parse import unquote

from support.github import shapes
from support.github.world import Check, Status

LONGEST_BODY = 65_536
ROUTES = []
_PULL = "/pulls/{pull_number}"


class Refusal(Exception):
    def __init__(self, status, message, headers=None):
        self.status, self.body, self.headers = status, {"message": message}, headers or {}


@dataclass
class Page:
    """A list for the server to cut into pages, in the field `key` if there is one."""

    things: list
    shape: object
    key: str | None = None


def route(method, path, needs=None, status=200):
    """A path that does not start with `/app` lies under a repository. `needs` is a write permission."""
    template = path if path.startswith("/app") else "/repos/{owner}/{repo}" + path
    pattern = re.sub(r"\{(\w+)\}", lambda m: f"(?P<{m[1]}>{_pattern(m[1])})", template)

    def register(function):
        ROUTES.append((method, re.compile(pattern), template, needs, status, function))
        return function

    return register


def _pattern(name):
    return r"\d+" if name.endswith(("_id", "_number")) else ".+" if name in ("path", "basehead") else "[^/]+"


def dispatch(hub, request, path):
    """The route's template, and a function that gives the status and the content."""
    for method, pattern, template, needs, status, function in ROUTES:
        if method == request.method and (match := pattern.fullmatch(path)):
            values = {
                k: int(v) if _pattern(k) == r"\d+" else unquote(v) for k, v in match.groupdict().items()
            }
            return template, lambda: _call(hub, request, values, needs, status, function)  # noqa: B023
    raise AssertionError(f"no route for {request.method} {path}")


def _call(hub, request, values, needs, status, function):
    place = hub
    if "owner" in values:
        place = found(hub.repositories.get(f"{values.pop('owner')}/{values.pop('repo')}".lower()))
    if needs and hub.permissions.get(needs) != "write":
        raise Refusal(
            403, "Resource not accessible by integration", {"X-Accepted-GitHub-Permissions": f"{needs}=write"}
        )
    body = request.body or {}
    for text in (each.get("body") or "" for each in (body, *body.get("comments", ()))):
        require(len(text) <= LONGEST_BODY, "Body is too long (maximum is 65536 characters)")
    return status, function(place, request, *values.values())


def found(thing):
    if thing is None:
        raise Refusal(404, "Not Found")
    return thing


def require(condition, message):
    if not condition:
        raise Refusal(422, message)


def numbered(things, number):
    return found(next((thing for thing in things if thing.number == number), None))


def with_id(things, wanted):
    return found(next((thing for thing in things if thing.id == wanted), None))


def ordered(things, request, direction):
    key = request.query.get("sort", "created") + "_at"
    recent = [thing for thing in things if shapes.moment(thing.updated_at) >= request.query.get("since", "")]
    backwards = request.query.get("direction", direction) == "desc"
    return sorted(recent, key=lambda thing: (getattr(thing, key), thing.id), reverse=backwards)


def in_state(things, request):
    return [
        t for t in things if request.query.get("state", "open") in ("all", "open" if t.open else "closed")
    ]


def top_level(repo):
    return [comment for issue in repo.issues for comment in issue.comments]


def inline(pulls):
    return [comment for pull in pulls for thread in pull.threads for comment in thread.comments]


@route("GET", "/app")
def app(hub, request):
    return {"slug": request.user.login.removesuffix("[bot]")}


@route("GET", "/installation")
def installation(repo, request):
    return {"id": repo.hub.user(repo.name.split("/")[0]).id}


@route("POST", "/app/installations/{installation_id}/access_tokens", status=201)
def mint(hub, request, _):
    return {"token": hub.token_for(request.user), "expires_at": shapes.moment(hub.now() + hub.token_seconds)}


@route("GET", "")
def repository(repo, request):
    return shapes.repository(repo)


@route("GET", "/collaborators/{username}/permission")
def permission(repo, request, login):
    role = repo.permissions.get(
        found(repo.hub.users.get(login.lower())).login, "none" if repo.private else "read"
    )
    return {"permission": {"maintain": "write", "triage": "read"}.get(role, role), "role_name": role}


@route("GET", "/contents/{path}")
def contents(repo, request, path):
    data = found(repo.storage.read(request.query.get("ref", repo.head), path))
    if len(data) > 2**20:
        return {"type": "file", "encoding": "none", "content": ""}
    return {"type": "file", "encoding": "base64", "content": base64.encodebytes(data).decode()}


@route("GET", "/compare/{basehead}")
def compare(repo, request, basehead):
    base, head = (found(repo.storage.resolve(name)) for name in basehead.split("..."))
    return {"base_commit": {"sha": base}, "merge_base_commit": {"sha": repo.storage.merge_base(base, head)}}


@route("GET", "/pulls")
def list_pulls(repo, request):
    return Page(ordered(in_state(repo.pulls, request), request, "desc"), shapes.listed_pull)


@route("GET", _PULL)
def get_pull(repo, request, number):
    return shapes.pull(numbered(repo.pulls, number))


@route("PATCH", _PULL, "pull_requests")
def edit_pull(repo, request, number):
    numbered(repo.pulls, number).update(**request.body)
    return get_pull(repo, request, number)


@route("GET", "/issues")
def list_issues(repo, request):
    things = [
        t for t in in_state(repo.issues, request) if request.query.get("creator") in (None, t.author.login)
    ]
    return Page(ordered(things, request, "desc"), shapes.issue)


@route("POST", "/issues", "issues", 201)
def create_issue(repo, request):
    return shapes.issue(repo.open_issue(request.body["title"], request.body["body"], request.user))


@route("GET", "/issues/{issue_number}")
def get_issue(repo, request, number):
    return shapes.issue(numbered(repo.issues, number))


@route("PATCH", "/issues/{issue_number}", "issues")
def edit_issue(repo, request, number):
    numbered(repo.issues, number).update(**request.body)
    return get_issue(repo, request, number)


@route("GET", "/commits/{ref}/check-runs")
def list_checks(repo, request, commit):
    runs = [
        run
        for run in repo.checks
        if isinstance(run, Check)
        and run.commit == commit
        and request.query.get("check_name") in (None, run.name)
    ]
    return Page(runs[::-1], shapes.check, "check_runs")


@route("POST", "/check-runs", "checks", 201)
def create_check(repo, request):
    if not request.user.is_bot:
        raise Refusal(403, "You must authenticate via a GitHub App.")
    body, output = request.body, request.body["output"]
    notes = output.get("annotations", [])
    require(repo.storage.resolve(body["head_sha"]), "No commit found for SHA")
    require(
        all(len(note.get("title", "")) <= 255 and note["start_line"] >= 1 for note in notes),
        "Invalid annotation",
    )
    facts = (body["name"], body["head_sha"], body["conclusion"], output["title"], output["summary"], notes)
    repo.checks.append(
        run := Check(
            repo.hub.new_id(), request.user, *facts, body.get("external_id", ""), body.get("details_url")
        )
    )
    return shapes.check(run)


@route("GET", "/commits/{ref}/statuses")
def list_statuses(repo, request, commit):
    statuses = [each for each in repo.checks if isinstance(each, Status) and each.commit == commit]
    return Page(statuses[::-1], shapes.status)


@route("POST", "/statuses/{sha}", "statuses", 201)
def create_status(repo, request, commit):
    body = request.body
    require(repo.storage.resolve(commit), "No commit found for SHA")
    require(len(body["description"]) <= 140, "description is too long (maximum is 140 characters)")
    made = Status(
        repo.hub.new_id(),
        request.user,
        body["context"],
        commit,
        body["state"],
        body["description"],
        body.get("target_url"),
    )
    repo.checks.append(made)
    return shapes.status(made)
