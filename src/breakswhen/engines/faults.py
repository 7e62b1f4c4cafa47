"""What a provider's error status means."""

import re

from breakswhen.budget import Usage
from breakswhen.engines.engine import NOTHING, Failure
from breakswhen.engines.request import ModelError, TooLong

STATE_THE_WINDOW = "state the model's `window` under [models] in the host's settings"

_TOO_LONG = re.compile(r"(?i)context.(length|size|window)|(prompt|input) is too long|input token count")
_OUTPUT_LIMIT = re.compile(r"(?i)max.?(output|completion)?.?tokens|maximum tokens you requested")
_BAD_SHAPE = re.compile(r"(?i)schema|grammar|response_format|\broles?\b|\bturns?\b")
_TIMED_OUT_UPSTREAM = (504, 524)
"""A proxy gave up waiting, so the model behind it may well have run."""
_REMEDIES = {
    401: "check the key",
    403: "check that the key may use this model",
    404: "check the model's name and --base-url",
}


def refusal(
    status: int, body: object, retry_after: float | None = None, usage: Usage = NOTHING
) -> ModelError:
    message = f"HTTP {status}: {words(body)}"
    if status == 413 or (status != 429 and _TOO_LONG.search(str(body)) and not usage.calls):
        return TooLong(message, remedy=STATE_THE_WINDOW)
    return Failure(
        message,
        remedy=_remedy(status, message),
        passing=status in (408, 429) or status >= 500,
        retry_after=retry_after,
        quota=status in (402, 429),
        bad_shape=status in (400, 422, 500) and bool(_BAD_SHAPE.search(message)),
        usage=None if status in _TIMED_OUT_UPSTREAM else usage,
    )


def _remedy(status: int, message: str) -> str | None:
    if status in (400, 422) and _OUTPUT_LIMIT.search(message):
        return "state the model's `max_output_tokens` under [models] in the host's settings"
    return _REMEDIES.get(status)


def too_long(message: str) -> TooLong | None:
    return TooLong(message, remedy=STATE_THE_WINDOW) if _TOO_LONG.search(message) else None


def words(body: object) -> str:
    """The message inside an error's body."""
    while isinstance(body, dict):
        inner = next(filter(None, map(body.get, ("error", "Error", "message", "Message"))), None)
        if inner is None:
            break
        body = inner
    return str(body or "no reason given")
