"""A state as text that fits in the summary comment, so that a runner needs no storage of its own."""

import base64
import zlib
from collections.abc import Iterator
from dataclasses import replace

from breakswhen.bot.state import State
from breakswhen.errors import Refusal
from breakswhen.findings import Finding, Review
from breakswhen.report.wording import shorten
from breakswhen.store import versioned

MAX_CHARACTERS = 40_000
_MAX_BYTES = 8_000_000
_ABRIDGED = "some details of this review were too large to keep; `full review` brings them back"


def encode(state: State) -> str:
    """At most `MAX_CHARACTERS` of base64. Mutes, spend, the gate and what commands have set always stay."""
    for smaller in _ever_smaller(state):
        data = versioned.dump(smaller)
        text = base64.b64encode(zlib.compress(data)).decode()
        if len(text) <= MAX_CHARACTERS and len(data) <= _MAX_BYTES:
            return text
    raise Refusal("this pull request has more mutes than its summary can hold", remedy="open a new one")


def decode(text: str) -> State | None:
    """None for anything but what this version wrote."""
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(text, validate=True), _MAX_BYTES)
    except (ValueError, zlib.error):
        return None
    return versioned.load(State, data)


def _ever_smaller(state: State) -> Iterator[State]:
    """Each step costs a second look at most."""
    yield state
    state = replace(state, history=replace(state.history, seen={}))
    yield state
    overview = replace(state.history.overview, walkthrough={})
    history = replace(state.history, overview=overview, hidden=(), trees="")
    state = replace(state, history=history, review=state.review and _abridged(state.review), unannounced=())
    yield state
    most = max(len(history.findings), len(state.review.findings) if state.review else 0)
    while True:
        yield _with_best(state, most)
        if not most:
            return
        most //= 2


def _abridged(review: Review) -> Review:
    return replace(
        review,
        overview=replace(review.overview, walkthrough={}),
        reasons=tuple(shorten(reason, 300) for reason in review.reasons[:5]),
        notes=(_ABRIDGED,),
        hidden=(),
        closed=(),
        coverage=(),
        calls=(),
    )


def _with_best(state: State, most: int) -> State:
    """Without its key, the history has the next round look at everything again."""
    best = sorted(state.history.findings, key=lambda each: (each.severity.rank, -each.confidence))[:most]
    history = replace(state.history, findings=tuple(map(_brief, best)), key="")
    review = state.review
    if review and len(review.findings) > most and review.status == "complete":
        review = replace(review, status="partial", reasons=("there were too many findings to keep",))
    review = review and replace(review, findings=tuple(map(_brief, review.findings[:most])))
    # An id that no finding has cannot be muted, so the gate stays tripped for those that were dropped.
    blocking = (*state.blocking[:most], "more") if len(state.blocking) > most else state.blocking
    return replace(state, history=history, review=review, listed=(), blocking=blocking)


def _brief(finding: Finding) -> Finding:
    claim, breaks_when = shorten(finding.claim, 200), shorten(finding.breaks_when, 200)
    return replace(finding, claim=claim, breaks_when=breaks_when, fix=None, opinions=(), proof=None)
