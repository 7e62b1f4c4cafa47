"""The HTTP client that engines share, and what it means when its connection fails."""

import ssl

import httpx2

from breakswhen.engines.engine import Failure
from breakswhen.errors import UsageError

_TIMEOUT = httpx2.Timeout(24 * 3600, connect=15)
"""The gateway times each reply, but the SDKs want a number."""


def client() -> httpx2.AsyncClient:
    """It honours the proxy variables, the system's certificates and `SSL_CERT_FILE`."""
    try:
        return httpx2.AsyncClient(timeout=_TIMEOUT)
    except (OSError, ValueError, ImportError) as error:
        remedy = "check SSL_CERT_FILE and the proxy variables"
        raise UsageError(f"cannot set up a connection: {error}", remedy=remedy) from error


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
        return Failure(f"the connection dropped: {reason}", passing=True, usage=None)
    return Failure(f"cannot connect: {reason}", remedy="check that the endpoint is up", passing=True)
