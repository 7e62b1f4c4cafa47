"""The stand-in as a whole: accounts, tokens, routing and pages."""

import base64
import itertools
import re
import secrets
import time
from pathlib import Path
from urllib.parse import unquote, urlencode

import graphql

from support.forge_server import ForgeServer
from support.github.wire import Reply, git_backend
from support.gitlab import rest, shapes
from support.gitlab.world import Project

_SCHEMA = graphql.build_schema("""
scalar NoteID
type UserCore { id: ID!, username: String! }
type Note { lastEditedBy: UserCore }
type Query { note(id: NoteID!): Note }
""")


class GitLab(ForgeServer):
    """`token` acts as `me`, a project's bot with the role Developer."""

    def __init__(self, folder):
        super().__init__("/gitlab")
        self.folder, self.new_id, self.skew = Path(folder), itertools.count(1001).__next__, 0
        self.users, self.tokens, self.projects = {}, {}, []
        self.me = "project_7_bot_0a1b"
        self.token = self.token_for(self.me)

    def now(self):
        return time.time() + self.skew

    def user_id(self, name):
        return self.users.setdefault(name, len(self.users) + 1)

    def token_for(self, user, scope="api"):
        self.tokens[token := f"stand-in-{secrets.token_hex(16)}"] = (user, scope)
        return token

    def read_only_token(self):
        return self.token_for(self.me, "read_api")

    def repository(self, files=None, name="acme/web/shop", *, public=True, fork_of=None):
        """A new project whose `main` holds `files`."""
        self.projects.append(project := Project(self, name, files or {}, public, fork_of))
        return project

    @property
    def variables(self):
        return {"BREAKSWHEN_GITLAB_URL": self.url, "GITLAB_TOKEN": self.token}

    def runner(self, request):
        """The variables of a fresh job, with an empty cache, in a pipeline of this merge request."""
        return {
            "GITLAB_CI": "true",
            "CI_SERVER_URL": self.url,
            "CI_PIPELINE_SOURCE": "merge_request_event",
            "CI_JOB_URL": f"{request.project.url}/-/jobs/7",
            "CI_COMMIT_SHA": request.head,
            "CI_PROJECT_ID": str(request.source.id),
            "CI_MERGE_REQUEST_IID": str(request.number),
            "CI_MERGE_REQUEST_PROJECT_ID": str(request.project.id),
            "CI_MERGE_REQUEST_PROJECT_PATH": request.project.name,
            "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": str(request.source.id),
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "",
            "XDG_CACHE_HOME": str(self.folder / f"cache-{self.new_id()}"),
            "BREAKSWHEN_GITLAB_URL": None,
        }

    def answer(self, request, path):
        assert not any(each in f"{path}{request.query}" for each in list(self.tokens)), "a token in a URL"
        try:
            user = self._authenticate(request)
            if request.is_git:
                return git_backend(self._project(path[1:].rpartition(".git/")[0], user), request)
            with self.lock:
                return self._reply(self._content(request, path, user), request)
        except rest.Refusal as refusal:
            return Reply(refusal.status, refusal.body)

    def _authenticate(self, request):
        token = (request.headers["Authorization"] or "").partition(" ")[2]
        if request.is_git:
            token = base64.b64decode(token).decode().partition(":")[2]
        if token not in self.tokens:
            raise rest.Refusal(401, "Unauthorized")
        user, scope = self.tokens[token]
        if scope != "api" and request.is_write:
            raise rest.Refusal(403, {"error": "insufficient_scope", "scope": "api"})
        return user

    def _project(self, name, user):
        visible = (each for each in self.projects if each.public or user in each.members)
        return rest.one((each for each in visible if name.lower() in (each.name, str(each.id))), "Project")

    def _content(self, request, path, user):
        if path == "/api/graphql":
            root = {"note": lambda _, **arguments: self._note(arguments["id"])}
            done = graphql.graphql_sync(_SCHEMA, request.body["query"], root, None, request.body["variables"])
            assert not done.errors, done.errors
            return {"data": done.data}
        if path == "/api/v4/user":
            return shapes.user(self, user)
        name, below = re.fullmatch(r"/api/v4/projects/([^/]+)(.*)", path).groups()
        place = project = self._project(unquote(name), user)
        for method, pattern, role, function in rest.ROUTES:
            if method == request.method and (match := pattern.fullmatch(below)):
                if project.members.get(user, 0) < role:
                    raise rest.Refusal(403, "Forbidden")
                values = {name: unquote(value) for name, value in match.groupdict().items()}
                if number := values.pop("request", None):
                    place = rest.one(each for each in project.pulls if each.number == int(number))
                query = {
                    name: value for name, value in request.query.items() if name not in ("page", "per_page")
                }
                return function(place, user, **values, **query, **(request.body or {}))
        raise AssertionError("no such route")

    def _note(self, gid):
        notes = (note for project in self.projects for request in project.pulls for note in request.notes)
        note = next((each for each in notes if gid == f"gid://gitlab/Note/{each.id}"), None)
        editor = note and note.editor
        by = editor and {"id": f"gid://gitlab/User/{self.user_id(editor)}", "username": editor}
        return note and {"lastEditedBy": by}

    def _reply(self, content, request):
        if not isinstance(content, rest.Page):
            is_made = request.method == "POST" and "graphql" not in request.path
            return Reply(204) if content is None else Reply(201 if is_made else 200, content)
        size, number = min(int(request.query.get("per_page", 20)), 100), int(request.query.get("page", 1))
        query = urlencode(request.query | {"page": number + 1})
        url = f"{self.url.removesuffix(self.path)}{request.path}?{query}"
        more = {"Link": f'<{url}>; rel="next"'} if size * number < len(content.things) else {}
        things = content.things[size * (number - 1) : size * number]
        return Reply(200, [content.shape(each) for each in things], more)
