"""What the test beds for GitLab and Gitea share: a loopback server that lists requests and injects faults."""

import threading
import traceback

from support.github import wire


class Request(wire.Request):
    @property
    def is_git(self):
        return ".git/" in self.path and "/api/" not in self.path


class ForgeServer:
    """`requests` lists all that was asked. A subclass gives `answer`. The forge lives under a sub-path."""

    def __init__(self, path):
        self.requests, self.faults, self.violations = [], [], []
        self.lock = threading.RLock()
        self._server = wire.Server(self)
        self.path, self.url = path, f"http://127.0.0.1:{self._server.server_port}{path}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert not self.violations, "\n".join(self.violations)

    def now(self):
        """None is the present."""

    @property
    def writes(self):
        return [request for request in self.requests if request.is_write]

    def fail(self, status, on="", *, skip=0, times=1, after=False, headers=None, body=None):
        """As `GitHub.fail`."""
        headers = {"Retry-After": "0"} if headers is None else headers
        reply = wire.Reply(status, {"message": "Injected"} if body is None else body, headers)
        self.faults.append(fault := wire.Fault(reply, on, skip, times, after))
        return fault

    def meanwhile(self, on, action, *, skip=0):
        """Call `action` just before the next matching request is served."""
        self.faults.append(wire.Fault(None, on, skip, 1, False, action))

    def serve(self, received):
        request = Request(**vars(received))
        with self.lock:
            self.requests.append(request)
            fault = next(
                (each for each in self.faults if each.takes(request)), wire.Fault(None, "", 0, 0, False)
            )
        if fault.action:
            fault.action()
        reply = fault.reply if fault.reply and not fault.after else self._answer_or_blame(request)
        reply = fault.reply or reply
        request.status = reply.status
        return reply

    def _answer_or_blame(self, request):
        if not request.path.startswith(f"{self.path}/"):
            return wire.Reply(404, b"<h1>Not Found</h1>", {"Content-Type": "text/html"})
        try:
            return self.answer(request, request.path.removeprefix(self.path))
        except Exception:  # noqa: BLE001 (the test fails with it)
            self.violations.append(f"{request}: {traceback.format_exc()}")
            return wire.Reply(400, {"message": self.violations[-1][-300:]})
