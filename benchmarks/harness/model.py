"""A loopback stand-in for a model's API, which records what a reviewer sends."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import wire
from harness.replies import BUG, CLAIM, Place, Replier
from harness.wire import Json, Prompt, Reply

WINDOW = 200_000


@dataclass(frozen=True)
class Script:
    """How the stand-in behaves."""

    latency: float = 0
    bug: Place | None = None
    cut_off: bool = False
    """Whether a reply that reports the bug ends in the middle of it."""
    rate_limited: bool = False
    """Whether the first request is answered with 429."""


@dataclass(frozen=True)
class Call:
    """One request. Its times are on the monotonic clock."""

    arrived: float
    answered: float
    prompt: Prompt


class StandIn(ThreadingHTTPServer):
    """Answers in one reviewer's format. Set `script` before a run, and read `calls` after it."""

    request_queue_size = 128

    def __init__(self, replier: Replier, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replier = replier
        self.script = Script()
        self.calls: list[Call] = []

    def answer(self, path: str, body: Json, prompt: Prompt) -> tuple[int, str]:
        if self.script.rate_limited and not self.calls:
            return 429, wire.error("rate_limit_exceeded", "Rate limit reached")
        if prompt.tokens > WINDOW:
            return 400, wire.too_long(path, prompt.tokens, WINDOW)
        time.sleep(self.script.latency)
        return 200, wire.encode(path, body, self._reply(prompt), prompt.tokens)

    def _reply(self, prompt: Prompt) -> Reply:
        reply = self.replier(prompt, [self.script.bug] if self.script.bug and BUG in prompt.text else [])
        payload = reply.payload.removeprefix(prompt.prefill)
        if self.script.cut_off and CLAIM in payload:
            return Reply(payload[: payload.index(CLAIM) + 4], reply.tool, cut_off=True)
        return Reply(payload, reply.tool)


@contextmanager
def serve(replier: Replier, port: int = 0) -> Iterator[StandIn]:
    with StandIn(replier, port) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: StandIn

    def do_POST(self) -> None:
        arrived = time.monotonic()
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = Prompt.parse(body)
        status, text = self.server.answer(self.path.partition("?")[0], body, prompt)
        # Recorded before sending, so that a call caused by this reply always arrives later.
        self.server.calls.append(Call(arrived, time.monotonic(), prompt))
        self.send_response(status)
        streamed = status == 200 and body.get("stream")
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(text.encode())))
        if status == 429:
            self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: object) -> None:
        """`calls` is the log."""
