"""Telling what went wrong from a provider's status, words and counts."""

import re

from breakswhen.budget import Usage, estimate_tokens
from breakswhen.engines.engine import NOTHING, Completion, Failure, Turn
from breakswhen.engines.request import ModelError, TooLong

STATE_THE_WINDOW = "state the model's `window` under [models] in the host's settings"

_TOO_LONG = re.compile(r"(?i)context.(length|size|window)|(prompt|input) is too long|input token count")
_NEVER_ADMITTED = re.compile(r"(?i)request too large")
"""A rate limit that this one request passes alone, so that no wait helps."""
_OUTPUT_LIMIT = re.compile(
    r"(?i)max.?(output|completion|new)?.?tokens|maximum tokens you requested|output tokens|in the completion"
)
_FILTERED = re.compile(r"(?i)content.(filter|policy|management policy)|flagged")
_WORD = re.compile(r"[A-Za-z]+|[0-9]+|[^\x00-\x7f]{8}")
_SMALLEST_CONTEXT = 500
"""A lower count is a placeholder, and tells nothing."""
_CONTEXT_SIZES = {2**power - spare for power in range(11, 18) for spare in (0, 1)}
_BAD_SHAPE = re.compile(r"(?i)schema|grammar|response_format|\broles?\b|\bturns?\b")
_TIMED_OUT_UPSTREAM = (504, 524)
"""A proxy gave up waiting, so the model behind it may well have run."""
_REMEDIES = {
    401: "check the key",
    403: "check that the key may use this model",
    404: "check the model's name and `base_url`",
}


def refusal(
    status: int, body: object, retry_after: float | None = None, usage: Usage | None = NOTHING
) -> ModelError:
    message = f"HTTP {status}: {words(body)}"
    if _NEVER_ADMITTED.search(message) and usage == NOTHING:
        return TooLong(message, remedy="ask the provider for a higher rate limit")
    if status == 413 or (status != 429 and _TOO_LONG.search(str(body)) and usage == NOTHING):
        return TooLong(message, remedy=STATE_THE_WINDOW)
    return Failure(
        message,
        remedy=_remedy(status, message),
        transient=(status in (408, 429) or status >= 500) and "insufficient_quota" not in str(body),
        status=status,
        body=str(body),
        retry_after=retry_after,
        quota=status in (402, 429),
        declined=status in (400, 403) and bool(_FILTERED.search(str(body))),
        bad_shape=status in (400, 422, 500) and bool(_BAD_SHAPE.search(message)),
        usage=None if status in _TIMED_OUT_UPSTREAM else usage,
    )


def _remedy(status: int, message: str) -> str | None:
    if status in (400, 422) and _OUTPUT_LIMIT.search(message):
        return "state the model's `max_output_tokens` under [models] in the host's settings"
    return _REMEDIES.get(status)


def status_within(body: object) -> int | None:
    """The status of an error that came with the status 200, as a router sends when its upstream fails."""
    match body:
        case {"error": error} | {"choices": [{"error": error}]} if error:
            code = str(error.get("code")) if isinstance(error, dict) else ""
            return int(code) if re.fullmatch(r"[45]\d\d", code) else 502
    return None


def blames_output_limit(error: ModelError) -> bool:
    return not (isinstance(error, Failure) and error.transient) and bool(_OUTPUT_LIMIT.search(str(error)))


def tokens_if_truncated(turn: Turn, completion: Completion) -> int | None:
    """How many tokens the server read, if its own count shows that it dropped part of the prompt."""
    if not completion.usage:
        return None
    read, text = completion.usage.input_tokens, turn.prompt.system + turn.text
    sent = estimate_tokens(text)
    if sent < min(_CONTEXT_SIZES) or not _SMALLEST_CONTEXT <= read < sent:
        return None
    # Tokenizers give nearly every word a token or more, however much white space they squeeze.
    too_few = read < min(sent / 2, len(_WORD.findall(text)))
    return read if too_few or read in _CONTEXT_SIZES else None


def filtered(why: str, usage: Usage | None) -> Failure:
    message = f"the provider's content filter stopped the reply ({why or 'no reason given'})"
    return Failure(message, remedy="name another model in `fallback_models`", declined=True, usage=usage)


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
