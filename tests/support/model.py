"""A scripted model on loopback. It speaks each provider's API, and refuses a request of the wrong shape."""

import json
import re
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, replace
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.model_apis import APIS, Said, sse, whole

_LABELS = {"role", "type", "id", "call_id", "tool_call_id", "tool_use_id"}


def finding(file, quote, **overrides):
    """A plausible important finding about the line `quote`."""
    return {
        "file": file,
        "line": 1,
        "quote": quote,
        "severity": "important",
        "category": "logic",
        "confidence": 0.9,
        "claim": "An empty order is handled wrongly",
        "breaks_when": "total([]) raises ZeroDivisionError instead of returning 0",
        "fix": None,
    } | overrides


def look(kind, path="", **more):
    return {"kind": kind, "path": path, **more}


@dataclass(frozen=True)
class Received:
    path: str
    headers: Message
    body: dict
    text: str
    """All the text of the prompt, tool results included."""
    schema: dict | None


@dataclass(frozen=True)
class Fails:
    """An error status or, with none, a connection that is closed without an answer."""

    status: int | None
    headers: dict | None = None
    body: object = None
    streamed: bool = False


class ModelServer(ThreadingHTTPServer):
    """Each scripted reply is used once, but for the last, which repeats until another is added."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"
        self.requests = []
        self.malformed = []
        self.delay = 0
        self.before_end = lambda request: None
        """Called when all of a reply but its last event has been sent."""
        self._script = []
        self._latest = lambda request: {"summary": "Nothing of note.", "findings": []}
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answers(self, compute):
        """`compute` takes the request, and gives a text, a dict, a `Said` or a `Fails`."""
        self._script.append(compute)

    def replies_with(self, reply, stop="stop"):
        self.answers(lambda request: replace(_said(reply), stop=stop))

    def finds(self, *findings, summary="", **extra):
        self.replies_with({"summary": summary, "findings": list(findings), **extra})

    def looks(self, *looks):
        """Ask for a round of looks, each a dict such as `look("read", "orders.py", start=1, end=9)`."""
        self.replies_with({"looks": list(looks)})

    def calls_tool(self, name, /, **arguments):
        """For an agent program, which has tools of its own."""
        self.answers(lambda request: Said(tool=name, arguments=arguments))

    def fails_with(self, status, headers=None, body=None):
        """Unless given headers, it asks for a retry at once, which keeps tests quick."""
        self.answers(lambda request: Fails(status, headers, body))

    def respond(self, path, headers, body):
        api = next((api for api in APIS if api.path in path), None)
        if api is None:
            return Fails(404), None
        schema, prompt = api.read(body, headers)
        text = "\n".join(_strings(prompt))
        if not schema and (told := re.search(r"Its schema:\n(.*)", text)):
            schema = json.loads(told[1])
        request = Received(path, headers, body, text, schema)
        with self._lock:
            self.requests.append(request)
            compute = self._latest = self._script.pop(0) if self._script else self._latest
        time.sleep(self.delay)
        if isinstance(reply := compute(request), Fails):
            return reply, request
        said = _said(reply)
        counts = {"input_tokens": len(text) // 4, "output_tokens": len(said.text) // 4 + 1}
        return api.write(said if said.input_tokens else replace(said, **counts), path, body), request


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            reply, request = self.server.respond(self.path, self.headers, body)
        except (AssertionError, KeyError):
            self.server.malformed.append(traceback.format_exc())
            reply, request = Fails(400), None
        with suppress(ConnectionError):  # The client may have timed out, or been interrupted.
            if not isinstance(reply, Fails):
                self._send(200, {}, *reply, request)
            elif reply.status:
                headers = {"Retry-After": "0"} if reply.headers is None else reply.headers
                error = {"error": {"type": "error", "code": reply.status, "message": "scripted failure"}}
                written = sse([reply.body]) if reply.streamed else whole(reply.body or error)
                self._send(reply.status, headers, *written, request)
            else:
                self.close_connection = True

    def _send(self, status, headers, content_type, chunks, request):
        self.send_response(status)
        for name, value in {
            "Content-Type": content_type,
            "Content-Length": sum(map(len, chunks)),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"".join(chunks[:-1]))
        self.server.before_end(request)
        self.wfile.write(chunks[-1])

    def log_message(self, *_):
        pass


def _said(reply):
    return reply if isinstance(reply, Said) else Said(reply if isinstance(reply, str) else json.dumps(reply))


def _strings(value):
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in _LABELS]
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [value] if isinstance(value, str) else []


@pytest.fixture
def model(env, monkeypatch):
    """The model that `env` is set up to use."""
    monkeypatch.setattr("breakswhen.engines.client.FIRST_WAIT", 0.01)
    with ModelServer() as server:
        env.update(BREAKSWHEN_MODEL="openai-compatible:scripted", BREAKSWHEN_BASE_URL=server.url)
        yield server
    assert not server.malformed, server.malformed[0]
