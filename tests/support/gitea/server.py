"""Starting Gitea, and the proxy in front of it."""

import itertools
import json
import os
import pwd
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx2

from support.forge_server import ForgeServer
from support.gitea.world import Repository, eventually
from support.github.wire import Reply
from support.programs import program

PASSWORD = "only-for-tests"
SCOPES = ("write:repository", "write:issue", "read:user")
"""What the manual asks for."""
_SETTINGS = """\
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {url}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$50
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Warn
[cron.update_checker]
ENABLED = false
"""
_NOT_FORWARDED = {"host", "connection", "content-length", "transfer-encoding", "accept-encoding", "date"}


class Gitea(ForgeServer):
    """`admin` owns the organisation `acme`. Of the other accounts, all but `outsider` may write there."""

    def __init__(self):
        super().__init__("/gitea")
        self.new_id = itertools.count(1).__next__
        self.events = []
        """The name and payload of each event that Gitea has sent. Its Actions get the same."""

    def __enter__(self):
        self._program = program("gitea")
        self.folder = Path(tempfile.mkdtemp(prefix="gitea-"))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (self.folder / "app.ini").write_text(_SETTINGS.format(folder=self.folder, port=port, url=self.url))
        self._http = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False)
        self._process = self._start()
        super().__enter__()
        try:
            eventually(self._is_up)
            self._populate()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._http.close()
        shutil.rmtree(self.folder, ignore_errors=True)
        super().__exit__()

    def _start(self):
        options = {"cwd": self.folder, "env": {"PATH": os.defpath, "HOME": str(self.folder)}}
        if (
            os.geteuid() == 0
        ):  # Gitea refuses to run as root, and the account `nobody` may not reach the tools.
            nobody = pwd.getpwnam("nobody")
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            self._program = shutil.copy(self._program, self.folder)
            for path in (self.folder, self.folder / "app.ini"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        options["env"]["USER"] = pwd.getpwuid(options.get("user", os.geteuid())).pw_name
        gitea = [self._program, "--config", self.folder / "app.ini"]
        admin = f"--admin --username admin --password {PASSWORD} --email admin@example.test"
        for step in ("migrate", f"admin user create {admin} --must-change-password=false"):
            done = subprocess.run([*gitea, *step.split()], capture_output=True, text=True, **options)
            assert done.returncode == 0, done.stdout + done.stderr
        with (self.folder / "log.txt").open("w") as log:
            return subprocess.Popen([*gitea, "web"], stdout=log, stderr=log, **options)

    def _is_up(self):
        assert self._process.poll() is None, (self.folder / "log.txt").read_text()
        with suppress(httpx2.TransportError):
            return self._http.get("/api/healthz").is_success

    def _populate(self):
        self.call("POST", "/orgs", username="acme")
        units = dict.fromkeys(("repo.code", "repo.issues", "repo.pulls"), "write")
        team = self.call(
            "POST", "/orgs/acme/teams", name="all", includes_all_repositories=True, units_map=units
        )
        for name in ("reviewer", "author", "maintainer", "outsider"):
            account = {"username": name, "email": f"{name}@example.test", "password": PASSWORD}
            self.call("POST", "/admin/users", **account, must_change_password=False)
            if name != "outsider":
                self.call("PUT", f"/teams/{team['id']}/members/{name}")
        hook = {"url": f"{self.url}/-/events", "content_type": "json"}
        self.call("POST", "/orgs/acme/hooks", type="gitea", active=True, config=hook, events=["pull_request"])
        self.token = self.token_for("reviewer")

    def call(self, method, path, by="admin", **body):
        """Use the API as a person does, past the proxy."""
        response = self._http.request(method, f"/api/v1{path}", json=body or None, auth=(by, PASSWORD))
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def git_url(self, repository, by):
        return str(self._http.base_url.copy_with(username=by, password=PASSWORD, path=f"/{repository}.git"))

    def rendered(self, text, repository):
        """The HTML that Gitea makes of a comment."""
        body = {"Text": text, "Mode": "comment", "Context": f"{self.path}/{repository.name}"}
        return self._http.post(
            f"/api/v1/repos/{repository.name}/markup", json=body, auth=("admin", PASSWORD)
        ).text

    def token_for(self, user, scopes=SCOPES):
        return self.call("POST", f"/users/{user}/tokens", user, name=f"t{self.new_id()}", scopes=scopes)[
            "sha1"
        ]

    def read_only_token(self):
        return self.token_for("reviewer", [scope.replace("write", "read") for scope in SCOPES])

    def copy_comment(self, comment, times):
        """Straight into the database, since the API takes a tenth of a second for each."""
        with closing(sqlite3.connect(self.folder / "data/gitea.db", timeout=30)) as database, database:
            columns = ", ".join(
                f'"{row[1]}"' for row in database.execute("PRAGMA table_info(comment)") if not row[5]
            )
            copy = f"INSERT INTO comment ({columns}) SELECT {columns} FROM comment WHERE id = ?"
            database.executemany(copy, [(comment.id,)] * times)

    def browser(self, user):
        """A client that has signed in to the web pages, for what the API cannot do."""
        client = httpx2.Client(base_url=self._http.base_url, trust_env=False)
        client.post("/user/login", data={"user_name": user, "password": PASSWORD})
        for _ in range(2):  # Its cookies are for the sub-path, and the second of them comes with a page.
            client.cookies = {cookie.name: cookie.value for cookie in client.cookies.jar}
            client.get("/")
        return client

    def repository(self, files=None, *, private=False):
        """A new repository of `acme`, whose `main` holds `files`."""
        return Repository(self, f"shop-{self.new_id()}", files or {}, private)

    @property
    def variables(self):
        return {"BREAKSWHEN_GITEA_URL": self.url, "GITEA_TOKEN": self.token}

    def runner(self, name, payload):
        """The variables of a fresh Actions runner, with an empty cache, that this event has started."""
        temp = self.folder / f"runner-{self.new_id()}"
        temp.mkdir()
        (temp / "event.json").write_text(json.dumps(payload))
        return {
            "GITEA_ACTIONS": "true",
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(temp / "event.json"),
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_API_URL": f"{self.url}/api/v1",
            "GITHUB_RUN_NUMBER": "7",
            "GITHUB_OUTPUT": str(temp / "output"),
            "RUNNER_TEMP": str(temp),
            "XDG_CACHE_HOME": str(temp / "cache"),
            "BREAKSWHEN_GITEA_URL": None,
        }

    def next_second(self):
        """Wait until Gitea's timestamps, which have whole seconds, have moved on."""
        time.sleep(1.05 - time.time() % 1)

    def serve(self, received):
        if received.path.endswith("/-/events"):
            self.events.append((received.headers["X-Gitea-Event"], received.body))
            return Reply(204)
        return super().serve(received)

    def answer(self, request, path):
        assert self.token not in f"{request.path}{request.query}", "a token in a URL"
        headers = {
            name: value for name, value in request.headers.items() if name.lower() not in _NOT_FORWARDED
        }
        reply = self._http.request(
            request.method, path, params=request.query, headers=headers, content=request.data
        )
        kept = {name.title(): value for name, value in reply.headers.items() if name not in _NOT_FORWARDED}
        kept.pop("Content-Encoding", None)
        return Reply(reply.status_code, reply.content, kept)
