"""A state as text that fits in the summary comment, so that a runner needs no storage of its own."""

import base64
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, replace

from breakswhen.budget import Usage
from breakswhen.errors import Error, Refusal
from breakswhen.findings import Finding, Review
from breakswhen.forges.seal import OTHER_TOKEN
from breakswhen.forges.values import Comment
from breakswhen.phrases import shorten
from breakswhen.pull_requests import stored
from breakswhen.pull_requests.state import State
from breakswhen.pull_requests.tags import Tags

MAX_CHARACTERS = 40_000
_MAX_BYTES = 8_000_000
_ABRIDGED = "some details of this review were too large to keep; `full review` brings them back"


class BadMarker(Error):
    """A summary's marker is damaged, or someone else has edited it."""


class NewerMarker(Error):
    """A later version wrote the marker. To write over it would lose its mutes and spending."""


def read(summary: Comment, tags: Tags) -> State:
    """The state in one of our summaries."""
    if summary.editor == OTHER_TOKEN:
        raise BadMarker("the summary is sealed with another token than the one in use")
    if summary.editor and not tags.is_us(summary.editor.login):
        raise BadMarker(f"{summary.editor.login} edited the summary")
    return decode(tags.read("summary", summary) or "")


def claimed_spend(summary: Comment, tags: Tags) -> Usage | None:
    """What a summary with another token's seal says was spent. To believe that can only tighten the caps."""
    with suppress(BadMarker, NewerMarker):
        spent = decode(tags.read("summary", summary) or "").charged
        if summary.editor == OTHER_TOKEN and all((each or 0) >= 0 for each in astuple(spent)):
            return spent
    return None


def decode(text: str) -> State:
    try:
        inflater = zlib.decompressobj()
        content = json.loads(inflater.decompress(base64.b64decode(text, validate=True), _MAX_BYTES))
        if inflater.eof and content["format"] > stored.FORMAT:
            raise NewerMarker(
                "a newer version of breakswhen wrote this pull request's summary",
                remedy="upgrade, or delete that comment to start afresh, without its mutes",
            )
        if inflater.eof:  # Only then has the checksum been compared.
            return stored.from_data(content["value"])
    except (ValueError, LookupError, TypeError, RecursionError, zlib.error):
        pass
    raise BadMarker("the history in the summary could not be read")


def encode(state: State) -> str:
    """`state` in at most `MAX_CHARACTERS` of base64. Mutes, spend, the gate and commands always stay."""
    for smaller in _ever_smaller(state):
        data = stored.to_json(smaller)
        text = base64.b64encode(zlib.compress(data)).decode()
        if len(text) <= MAX_CHARACTERS and len(data) <= _MAX_BYTES:
            return text
    raise Refusal("this pull request has more mutes than its summary can hold", remedy="open a new one")


def _ever_smaller(state: State) -> Iterator[State]:
    """`state`, then ever smaller copies: without cached results, then details, then the mildest findings."""
    yield state
    results = state.history.results
    while results := results[: len(results) * 3 // 4]:
        yield replace(state, history=replace(state.history, results=results))
    yield (state := replace(state, history=stored.without_cache(state.history)))
    yield (state := replace(state, review=state.review and _abridged(state.review)))
    most = max(len(state.history.findings), len(state.history.past), len(state.records))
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
        hidden=tuple(each for each in review.hidden if each.mute),
        closed=(),
        coverage=(),
        calls=(),
        looks=(),
    )


def _with_best(state: State, most: int) -> State:
    """`state` with only its `most` gravest findings, each shortened."""
    # A review that loses a finding is no longer complete, so no mute of the others can pass the gate.
    findings, review = state.history.findings, state.review
    best = sorted(findings, key=lambda each: (each.severity.rank, -each.confidence))[:most]
    history = replace(state.history, findings=tuple(map(_brief, best)), past=state.history.past[:most])
    if review and len(findings) > most and review.status == "complete":
        review = replace(review, status="partial", reasons=("there were too many findings to keep",))
    if review:
        review = replace(
            review, findings=tuple(map(_brief, review.findings[:most])), hidden=review.hidden[:most]
        )
    return replace(state, history=history, review=review, listed=(), records=state.records[:most])


def _brief(finding: Finding) -> Finding:
    claim, breaks_when = shorten(finding.claim, 200), shorten(finding.breaks_when, 200)
    return replace(
        finding, claim=claim, breaks_when=breaks_when, fix=None, more_edits=(), opinions=(), proof=None
    )
