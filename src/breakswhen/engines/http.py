"""The HTTP client that engines share, and what it means when its connection fails."""

import socket
import ssl
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

import httpx2

from breakswhen.engines import faults
from breakswhen.engines.engine import Failure
from breakswhen.errors import UsageError

_TIMEOUT = httpx2.Timeout(24 * 3600, connect=15)
"""The gateway times each reply, but the SDKs want a number."""
_PROBE_SECONDS = 60


class _Client(httpx2.AsyncClient):
    """Keeps a silent connection alive, and gives an error that came with the status 200 its own status."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        request.extensions["trace"] = _keep_alive
        response = await super().send(request, **options)
        if response.status_code != 200 or "application/json" not in response.headers.get("content-type", ""):
            return response
        await response.aread()
        with suppress(ValueError):
            response.status_code = faults.status_within(response.json()) or 200
        return response


async def _keep_alive(event: str, details: dict[str, Any]) -> None:
    """Turn on TCP keepalive.

    Hosted runners and NAT drop a connection after four idle minutes, and a model can think longer.
    """
    if event.endswith("connect_tcp.complete"):
        connection = details["return_value"].get_extra_info("socket")
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):  # Each system has two of them.
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), _PROBE_SECONDS)


class Connector:
    """Makes an engine's clients. They share the certificates, which are slow to load."""

    def client(self) -> httpx2.AsyncClient:
        """A new HTTP client.

        It honours the proxy variables, the system's certificates and `SSL_CERT_FILE`.
        """
        try:
            return _Client(timeout=_TIMEOUT, verify=self._tls)
        except (OSError, ValueError, ImportError) as error:
            remedy = "check SSL_CERT_FILE and the proxy variables"
            raise UsageError(f"cannot set up a connection: {error}", remedy=remedy) from error

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx2.create_ssl_context()


def retry_after(response: httpx2.Response) -> float | None:
    """The seconds that the server asks us to wait, given as a number or as a date."""
    stated = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(stated))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(stated).timestamp() - time.time())
    return None


def broken(error: BaseException, *, sent: bool | None = None) -> Failure:
    if sent is None:
        sent = not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
    while not isinstance(error, ssl.SSLError) and (cause := error.__cause__ or error.__context__):
        error = cause
    if isinstance(error, ssl.SSLCertVerificationError):
        remedy = "add your network's certificate authority to the system's store, or name it in SSL_CERT_FILE"
        return Failure(f"the endpoint's certificate is not trusted: {error}", remedy=remedy)
    reason = str(error) or type(error).__name__
    if sent:
        return Failure(f"the connection dropped: {reason}", transient=True, usage=None)
    return Failure(f"cannot connect: {reason}", remedy="check that the endpoint is up", transient=True)
