from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from breakswhen.evaluate.intervals import f1, mean, rate, share


def test_intervals_agree_with_the_textbook():
    assert astuple(share(81, 263)) == pytest.approx((0.308, 0.2553, 0.3662), abs=1e-4)
    assert astuple(rate(0, 10)) == pytest.approx((0, 0, 0.3842), abs=1e-4)
    assert astuple(mean([9, 11])) == pytest.approx((10, 8.04, 11.96))


def test_nothing_measured_gives_no_figure():
    assert [share(0, 0), rate(0, 0), mean([]), f1(None, share(1, 2))] == [None] * 4


@given(st.integers(0, 500), st.integers(0, 500), st.integers(1, 500))
def test_an_interval_holds_its_value_and_is_never_a_point(hits, misses, more):
    precision, recall = share(hits, hits + more), share(more, more + misses)
    for each in (precision, recall, f1(precision, recall)):
        assert 0 <= each.low <= each.value <= each.high <= 1
        assert each.low < each.high
