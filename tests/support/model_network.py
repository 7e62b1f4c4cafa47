"""A company's network on loopback: a proxy that notes where each connection was meant to go."""

import select
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class _Proxy(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.asked.append(self.path)
        if self.path not in self.server.routes:
            self.send_error(403)
            return
        with socket.create_connection(("127.0.0.1", self.server.routes[self.path])) as upstream:
            self.send_response(200)
            self.end_headers()
            other_end = {self.connection: upstream, upstream: self.connection}
            while data := (ready := select.select(other_end, [], [])[0][0]).recv(65_536):
                other_end[ready].sendall(data)

    do_GET = do_POST = do_HEAD = do_CONNECT  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(env):
    """It refuses all but `routes`, which map a host and port to a loopback port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Proxy) as server:
        server.asked, server.routes = [], {}
        url = f"http://127.0.0.1:{server.server_port}"
        env.update(HTTP_PROXY=url, HTTPS_PROXY=url, NO_PROXY="127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
