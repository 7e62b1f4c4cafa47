import base64
import hashlib
import zlib
from contextlib import suppress
from dataclasses import fields, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from breakswhen.budget import Usage
from breakswhen.errors import Refusal
from breakswhen.findings import (
    Closed,
    Coverage,
    Edit,
    Finding,
    Hidden,
    History,
    Mute,
    Proof,
    Review,
    Severity,
    UnitResult,
)
from breakswhen.pull_requests import marker, stored
from breakswhen.pull_requests.state import GateOverride, State
from breakswhen.settings import Settings
from support.reviews import EVERYTHING, ORDINARY, variant

DAY = "2026-05-04"
MUTES = (Mute("a.py", "x = 1 / 0", "maria"),)
SPENT = Usage(3, 9_000, 400, cost_usd=0.12)


def noise(seed, length=64):
    return hashlib.shake_128(str(seed).encode()).hexdigest(length // 2)


def state_of(review, **history):
    state = State(
        ("7",), History(mutes=MUTES, spent=SPENT), paused=True, override=GateOverride("c" * 40, "maria")
    )
    known = History(findings=review.findings, last_number=9, **history)
    return state.showing(replace(review, history=known), "c" * 40, "main", Settings(), DAY)


def kept(state):
    text = marker.encode(state)
    assert len(text) <= marker.MAX_CHARACTERS
    back = marker.decode(text)
    assert (back.history.mutes, back.history.spent, back.history.last_number) == (MUTES, SPENT, 9)
    assert (back.paused, back.override, back.review.tripped) == (True, state.override, state.review.tripped)
    return back


def test_a_state_comes_back_whole():
    state = state_of(
        EVERYTHING, results=(UnitResult("key", findings=ORDINARY.findings),), past=ORDINARY.findings
    )
    state = state.reserving("run", SPENT)
    assert kept(state) == state


@pytest.mark.parametrize(
    ("ours", "schema", "not_kept"),
    [
        *((kind, kind.__name__, ()) for kind in (Finding, Proof, Edit, Mute, Hidden, Closed, Usage, State)),
        (Review, "Review", ("history", "out_of_quota", "retry_after")),
    ],
)
def test_the_schema_has_a_place_for_every_field_that_must_last(ours, schema, not_kept):
    assert {each.name for each in fields(ours)} == {
        *getattr(stored, f"_Stored{schema}").model_fields,
        *not_kept,
    }


def test_the_oldest_results_are_dropped_first():
    state = state_of(EVERYTHING, results=tuple(UnitResult(noise(n, 640)) for n in range(300)))
    results = kept(state).history.results
    assert 50 < len(results) < 300
    assert kept(state) == replace(
        state, history=replace(state.history, results=state.history.results[: len(results)])
    )


def test_a_cache_of_another_shape_lapses_and_takes_nothing_with_it():
    state = state_of(EVERYTHING)
    assert stored.from_data(stored.to_data(state) | {"cache": {"results": [{"key": []}]}}) == state


def test_findings_outlast_a_long_list_of_files():
    coverage = tuple(Coverage(noise(n), "reviewed") for n in range(3_000))
    back = kept(state_of(replace(ORDINARY, coverage=coverage)))
    assert (back.review.status, back.review.findings) == ("complete", ORDINARY.findings)


def test_muting_all_that_could_be_kept_does_not_pass_the_gate():
    many = tuple(variant(n, quote=noise(n), claim=noise(-n, 900)) for n in range(1, 600))
    back = kept(state_of(replace(ORDINARY, findings=many, gate=Severity.NIT, tripped=True)))
    assert 0 < len(back.findings) < len(many)
    muted = back.muting([Mute.of(each, "maria") for each in back.findings], Settings(), DAY).review
    assert (muted.findings, muted.status, muted.exit_code, back.history.results) == ((), "partial", 3, ())


def test_mutes_are_never_dropped_to_make_room():
    with pytest.raises(Refusal, match="more mutes than"):
        marker.encode(State().muting([Mute("a.py", noise(n)) for n in range(2_000)], Settings(), DAY))


@pytest.mark.parametrize(
    "data",
    [b"[]", b'{"format": 1, "value": {"paused": []}}', b"[" * 9_000, b" " * 2**24],
    ids=["a list", "wrong type", "deep", "huge"],
)
def test_nonsense_or_a_bomb_is_not_read(data):
    with pytest.raises(marker.BadMarker):
        marker.decode(base64.b64encode(zlib.compress(data)).decode())


@given(st.text(), st.text(), st.text())
def test_any_text_survives_and_none_can_end_the_comment(file, quote, claim):
    state = state_of(replace(ORDINARY, findings=(variant(1, file=file, quote=quote, claim=claim),)))
    text = marker.encode(state)
    assert not set(text) & set("->< \n")
    assert marker.decode(text) == state


@given(st.integers(0, 1_500), st.integers(0, 20), st.text(max_size=4))
def test_a_damaged_marker_is_never_misread(start, length, insert):
    state = state_of(EVERYTHING)
    text = marker.encode(state)
    with suppress(marker.BadMarker):
        assert marker.decode(text[:start] + insert + text[start + length :]) == state
