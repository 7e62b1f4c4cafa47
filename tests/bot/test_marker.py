import base64
import hashlib
import zlib
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from breakswhen.bot import marker
from breakswhen.bot.state import Glass, State
from breakswhen.budget import Usage
from breakswhen.errors import Refusal
from breakswhen.findings import Coverage, History, Mute
from support.reviews import EVERYTHING, ORDINARY, variant

MUTES = (Mute("a.py", "x = 1 / 0", "maria"),)
SPENT = Usage(3, 9_000, 400, cost_usd=0.12)


def noise(seed, length=64):
    return hashlib.shake_128(str(seed).encode()).hexdigest(length // 2)


def state_of(review, **history):
    state = State(("7",), History(mutes=MUTES, spent=SPENT), paused=True, glass=Glass("c" * 40, "maria"))
    known = History(key="k", trees="t", findings=review.findings, last_number=9, **history)
    return state.showing(replace(review, history=known), "c" * 40, [each.id for each in review.findings])


def kept(state):
    text = marker.encode(state)
    assert len(text) <= marker.MAX_CHARACTERS
    back = marker.decode(text)
    assert (back.history.mutes, back.history.spent, back.history.last_number) == (MUTES, SPENT, 9)
    assert (back.paused, back.glass, back.review.tripped) == (True, state.glass, state.review.tripped)
    return back


def test_a_state_comes_back_whole():
    state = state_of(EVERYTHING, seen={"a.py": ("1234",)})
    assert kept(state) == state


def test_what_was_seen_is_dropped_first():
    state = state_of(EVERYTHING, seen={f"{n}.py": (noise(n),) for n in range(3_000)})
    assert kept(state) == replace(state, history=replace(state.history, seen={}))


def test_findings_outlast_a_long_list_of_files():
    coverage = tuple(Coverage(noise(n), "reviewed") for n in range(3_000))
    back = kept(state_of(replace(ORDINARY, coverage=coverage)))
    assert (back.review.status, back.review.findings) == ("complete", ORDINARY.findings)


def test_muting_all_that_could_be_kept_does_not_pass_the_gate():
    many = tuple(variant(n, quote=noise(n), claim=noise(-n, 900)) for n in range(1, 600))
    back = kept(state_of(replace(ORDINARY, findings=many, tripped=True)))
    assert 0 < len(back.findings) < len(many)
    assert back.muting(Mute.of(each, "maria") for each in back.findings).review.tripped
    assert (back.review.status, back.history.key, back.history.trees) == ("partial", "", "")


def test_mutes_are_never_dropped_to_make_room():
    with pytest.raises(Refusal, match="more mutes than"):
        marker.encode(State().muting(Mute("a.py", noise(n)) for n in range(2_000)))


@pytest.mark.parametrize(
    "data",
    [b'{"format": 2, "value": {}}', b'{"format": 1, "value": {"paused": []}}', b"[" * 9_000, b" " * 2**24],
    ids=["newer", "wrong type", "deep", "huge"],
)
def test_another_version_or_a_bomb_is_not_read(data):
    assert marker.decode(base64.b64encode(zlib.compress(data)).decode()) is None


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
    assert marker.decode(text[:start] + insert + text[start + length :]) in (None, state)
