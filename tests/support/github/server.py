"""The stand-in as a whole: accounts, tokens, rate limits and faults."""

import base64
import hashlib
import itertools
import json
import secrets
import threading
import time
import traceback
from pathlib import Path
from urllib.parse import urlencode

from support.github import descriptions, rest, rest_comments  # noqa: F401 (it registers routes)
from support.github.wire import Fault, Reply, Server, git_backend
from support.github.world import Repository, User

_MESSAGES = {403: "You have exceeded a secondary rate limit.", 429: "Too Many Requests"}


class GitHub:
    """`token` acts as `me`, with `permissions`. `requests` lists all that was asked.

    `remaining` is what is left of the primary rate limit, and `counted` how much of it has been used.
    """

    def __init__(self, folder, *, enterprise=False, validate=True):
        self.folder, self.validate = Path(folder), validate
        self.lock, self.new_id = threading.RLock(), itertools.count(1001).__next__
        self.users, self.tokens, self.apps, self.repositories = {}, {}, {}, {}
        self.requests, self.faults, self.violations = [], [], []
        self.permissions = dict.fromkeys(
            ("contents", "pull_requests", "issues", "checks", "statuses"), "write"
        )
        self.may_approve, self.token_seconds, self.skew = True, 3600, 0
        self.limit, self.remaining, self.counted, self.resets_in = 5000, 5000, 0, 3600
        self.me = self.user("github-actions[bot]")
        self.token = self.token_for(self.me)
        self._server = Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.api_url = self.url + ("/api/v3" if enterprise else "")
        self.graphql_url = self.url + ("/api/graphql" if enterprise else "/graphql")

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        if self.validate:
            descriptions.load("rest.json")
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert not self.violations, "\n".join(self.violations)

    def now(self):
        return time.time() + self.skew

    def advance(self, seconds):
        """Move GitHub's clock, whose timestamps have whole seconds."""
        self.skew += seconds

    def user(self, login):
        """The account of that name, made if need be. A name that ends in `[bot]` is a bot's."""
        return (
            login
            if isinstance(login, User)
            else self.users.setdefault(login.lower(), User(self.new_id(), login))
        )

    def token_for(self, user):
        self.tokens[token := f"stand-in-{secrets.token_hex(16)}"] = self.user(user)
        return token

    def app(self, slug):
        """Register a GitHub App, installed everywhere. Return its id and its private key."""
        from cryptography.hazmat.primitives import serialization as form
        from cryptography.hazmat.primitives.asymmetric import rsa

        key, app_id = rsa.generate_private_key(65537, 2048), self.new_id()
        self.apps[str(app_id)] = (self.user(f"{slug}[bot]"), key.public_key())
        return app_id, key.private_bytes(
            form.Encoding.PEM, form.PrivateFormat.PKCS8, form.NoEncryption()
        ).decode()

    def repository(self, name="acme/shop", files=None, *, private=False, source=None):
        """A new repository whose `main` holds `files`, on top of the HEAD of the repository at `source`."""
        self.repositories[name.lower()] = made = Repository(self, name, files or {}, private, source)
        return made

    @property
    def variables(self):
        return {"BREAKSWHEN_GITHUB_API_URL": self.api_url, "GH_TOKEN": self.token}

    @property
    def writes(self):
        return [request for request in self.requests if request.is_write]

    def runner(self, event):
        """The variables of a fresh Actions runner, with an empty cache, that `event` has started."""
        temp = self.folder / f"runner-{self.new_id()}"
        temp.mkdir()
        (temp / "event.json").write_text(json.dumps(event.payload))
        return {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": event.name,
            "GITHUB_EVENT_PATH": str(temp / "event.json"),
            "GITHUB_REPOSITORY": event.payload["repository"]["full_name"],
            "GITHUB_ACTOR": event.payload["sender"]["login"],
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_API_URL": self.api_url,
            "GITHUB_GRAPHQL_URL": self.graphql_url,
            "GITHUB_RUN_ID": "7",
            "GITHUB_OUTPUT": str(temp / "output"),
            "GITHUB_STEP_SUMMARY": str(temp / "summary.md"),
            "RUNNER_TEMP": str(temp),
            "XDG_CACHE_HOME": str(temp / "cache"),
            "GH_TOKEN": self.token,
        }

    def fail(self, status, on="", *, skip=0, times=1, after=False, headers=None, body=None):
        """Answer `status` to requests whose "METHOD /path" matches `on`, once `skip` of them have passed.

        `on` may also be a function of the request. With `after`, the request takes effect first. A status of
        None drops the connection. Unless `headers` is given, the reply has `Retry-After: 0`, which makes a
        403 a secondary rate limit.
        """
        body = (
            {"message": _MESSAGES.get(status, "Server Error") if headers is None else "Refused"}
            if body is None
            else body
        )
        reply = Reply(status, body, {"Retry-After": "0"} if headers is None else headers)
        self.faults.append(fault := Fault(reply, on, skip, times, after))
        return fault

    def meanwhile(self, on, action, *, skip=0):
        """Call `action` just before the next matching request is served."""
        self.faults.append(Fault(None, on, skip, 1, False, action))

    def serve(self, request):
        with self.lock:
            self.requests.append(request)
            fault = next(
                (fault for fault in self.faults if fault.takes(request)), Fault(None, "", 0, 0, False)
            )
        if fault.action:
            fault.action()
        try:
            reply = None if fault.reply and not fault.after else self._answer(request)
        except rest.Refusal as refusal:
            reply = Reply(refusal.status, refusal.body, refusal.headers)
        except Exception:  # noqa: BLE001 (the test fails with it when the stand-in closes)
            self.violations.append(f"{request}: {traceback.format_exc()}")
            reply = Reply(400, {"message": self.violations[-1][-300:]})
        reply = fault.reply or reply
        request.status = reply.status
        return reply

    def _answer(self, request):
        assert not any(token in f"{request.path}{request.query}" for token in list(self.tokens)), (
            "a token in a URL"
        )
        request.user = self._authenticate(request)
        if request.is_git:
            name = request.path[1:].rpartition(".git/")[0].lower()
            return git_backend(rest.found(self.repositories.get(name)), request)
        with self.lock:
            if self.url + request.path == self.graphql_url:
                from support.github import queries

                return Reply(200, queries.answer(self, request))
            if not (self.url + request.path).startswith(self.api_url + "/"):
                raise rest.Refusal(404, "Not Found")
            return self._rest(request)

    def _authenticate(self, request):
        scheme, _, token = (request.headers["Authorization"] or "").partition(" ")
        if request.is_git and scheme.lower() == "basic":
            token = base64.b64decode(token).decode().partition(":")[2]
        elif request.is_git:
            raise rest.Refusal(401, "Unauthorized", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        if request.path.endswith(("/app", "/installation", "/access_tokens")) and token.count(".") == 2:
            return self._authenticate_app(token)
        if token not in self.tokens:
            raise rest.Refusal(401, "Bad credentials")
        return self.tokens[token]

    def _authenticate_app(self, token):
        import jwt

        try:
            user, key = self.apps[jwt.decode(token, options={"verify_signature": False})["iss"]]
            assert jwt.decode(token, key, ["RS256"])["exp"] <= time.time() + 600
        except (KeyError, jwt.InvalidTokenError) as error:
            raise rest.Refusal(401, "A JSON web token could not be decoded") from error
        return user

    def _rest(self, request):
        if self.remaining <= 0:
            raise rest.Refusal(403, "API rate limit exceeded", self._limit_headers())
        template, call = rest.dispatch(self, request, (self.url + request.path).removeprefix(self.api_url))
        status, content = call()
        content, headers = self._page(content, request) if isinstance(content, rest.Page) else (content, {})
        data = b"" if status == 204 else json.dumps(content).encode()
        headers["ETag"] = f'W/"{hashlib.sha256(data).hexdigest()}"'
        if request.method == "GET" and request.headers["If-None-Match"] == headers["ETag"]:
            return Reply(304, b"", headers | self._limit_headers())
        if self.validate:
            self.violations += descriptions.violations(request.method, template, request, status, content)
        self.counted, self.remaining = self.counted + 1, self.remaining - 1
        return Reply(status, data, headers | self._limit_headers())

    def _page(self, listing, request):
        size, number = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
        items = [listing.shape(thing) for thing in listing.things[size * (number - 1) : size * number]]
        following = f"{self.url}{request.path}?{urlencode(request.query | {'page': number + 1})}"
        headers = {"Link": f'<{following}>; rel="next"'} if size * number < len(listing.things) else {}
        return {"total_count": len(listing.things), listing.key: items} if listing.key else items, headers

    def _limit_headers(self):
        values = {
            "Limit": self.limit,
            "Remaining": self.remaining,
            "Reset": int(time.time() + self.resets_in),
        }
        return {f"X-RateLimit-{name}": value for name, value in (values | {"Resource": "core"}).items()}
