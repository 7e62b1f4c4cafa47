"""HTTP for the stand-in: requests, replies, injected faults, and git's own server program."""

import json
import re
import subprocess
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from support.github.storage import ENV


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object = field(repr=False)
    data: bytes = field(repr=False)
    user: object = None
    status: int | None = None

    @property
    def is_git(self):
        return bool(re.fullmatch(r"/[^/]+/[^/]+\.git/(info/refs|git-\w+-pack)", self.path))

    @property
    def body(self):
        return json.loads(self.data) if self.data and not self.is_git else None

    @property
    def is_write(self):
        if self.path.endswith("/graphql"):
            return self.body["query"].lstrip().startswith("mutation")
        return self.method != "GET" and not self.is_git and not self.path.endswith("/access_tokens")

    def __str__(self):
        return f"{self.method} {self.path}"


@dataclass
class Reply:
    """`body` is bytes, or else anything to send as JSON. A status of None drops the connection."""

    status: int | None
    body: object = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Fault:
    reply: Reply | None
    on: object
    skip: int
    times: float
    after: bool
    action: object = None
    hits: int = 0

    def takes(self, request):
        matches = self.on(request) if callable(self.on) else re.search(self.on, str(request))
        if self.hits >= self.times or not matches:
            return False
        self.skip -= 1
        self.hits += self.skip < 0
        return self.skip < 0


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, hub):
        super().__init__(("127.0.0.1", 0), Handler)
        self.hub = hub

    def handle_error(self, request, client_address):
        """Tests kill clients in mid-request."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def exchange(self):
        path, _, query = self.path.partition("?")
        reply = self.server.hub.serve(
            Request(self.command, path, dict(parse_qsl(query)), self.headers, self.read_body())
        )
        if reply.status is None:
            self.close_connection = True
            return
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response_only(reply.status)
        usual = {"Date": self.date_time_string(self.server.hub.now()), "Content-Type": "application/json"}
        for name, value in (usual | reply.headers | {"Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = exchange  # noqa: N815

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            length = int(self.headers["Content-Length"] or 0)
            if len(body := self.rfile.read(length)) < length:
                raise ConnectionError("the client was killed")
            return body
        chunks = []
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            chunks.append(chunk)
        return b"".join(chunks)


def git_backend(repository, request):
    assert "receive-pack" not in f"{request.path}{request.query}", "nothing may push"
    variables = {
        "GIT_PROJECT_ROOT": str(repository.storage.path),
        "GIT_HTTP_EXPORT_ALL": "1",
        "PATH_INFO": request.path.rpartition(".git")[2],
        "QUERY_STRING": "&".join(f"{name}={value}" for name, value in request.query.items()),
        "REQUEST_METHOD": request.method,
        "CONTENT_TYPE": request.headers["Content-Type"] or "",
        "HTTP_CONTENT_ENCODING": request.headers["Content-Encoding"] or "",
        "GIT_PROTOCOL": request.headers["Git-Protocol"] or "",
    }
    done = subprocess.run(
        ["git", "http-backend"], env=ENV | variables, input=request.data, capture_output=True
    )
    head, _, body = done.stdout.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
    return Reply(int(headers.pop("Status", "200")[:3]), body, headers)
