"""What engines that speak HTTP share: the client, and what its errors mean."""

import re
import ssl

import httpx2

from breakswhen.budget import Usage
from breakswhen.engines.engine import Failure
from breakswhen.engines.request import ModelError, TooLong
from breakswhen.errors import UsageError

STATE_THE_WINDOW = "state the model's `window` under [models] in the host's settings"

_TOO_LONG = re.compile(r"(?i)context.(length|size|window)|(prompt|input) is too long|too many tokens")
_TIMED_OUT_UPSTREAM = (504, 524)
"""A proxy gave up waiting, so the model behind it may well have run."""
_REMEDIES = {
    401: "check the key",
    403: "check that the key may use this model",
    404: "check the model's name and --base-url",
}


def client() -> httpx2.AsyncClient:
    """It honours proxy variables, the system's certificates and `SSL_CERT_FILE`. The gateway times replies."""
    try:
        return httpx2.AsyncClient(timeout=httpx2.Timeout(24 * 3600, connect=15))
    except (OSError, ValueError, ImportError) as error:
        raise UsageError(
            f"cannot set up a connection: {error}", remedy="check SSL_CERT_FILE and the proxy variables"
        ) from error


def refusal(status: int, body: object, retry_after: float | None) -> ModelError:
    """The meaning of an answer with an error status."""
    message = f"HTTP {status}: {words(body)}"
    if status == 413 or (status != 429 and _TOO_LONG.search(str(body))):
        return TooLong(message, remedy=STATE_THE_WINDOW)
    return Failure(
        message,
        remedy=_REMEDIES.get(status),
        passing=status in (408, 429) or status >= 500,
        retry_after=retry_after,
        quota=status in (402, 429),
        usage=None if status in _TIMED_OUT_UPSTREAM else Usage(),
    )


def broken(error: BaseException, *, sent: bool | None = None) -> Failure:
    """The meaning of a connection that failed."""
    if sent is None:
        sent = not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
    while cause := error.__cause__ or error.__context__:
        error = cause
    if isinstance(error, ssl.SSLCertVerificationError):
        remedy = "add your network's certificate authority to the system's store, or name it in SSL_CERT_FILE"
        return Failure(f"the endpoint's certificate is not trusted: {error.verify_message}", remedy=remedy)
    if sent:
        return Failure(f"the connection dropped: {error}", passing=True, usage=None)
    return Failure(f"cannot connect: {error}", remedy="check that the endpoint is up", passing=True)


def words(body: object) -> str:
    """The message inside an error's body."""
    while isinstance(body, dict) and (inner := body.get("error") or body.get("Error") or body.get("message")):
        body = inner
    return str(body or "no reason given")
