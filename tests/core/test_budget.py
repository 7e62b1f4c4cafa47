"""No mix of parallel calls and failures spends past the cap."""

import asyncio
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from breakswhen.budget import Budget, Usage, estimate_tokens
from breakswhen.errors import Refusal

calls = st.tuples(
    st.integers(1, 60),
    st.floats(0, 1),
    st.integers(0, 5),
    st.sampled_from(["answers", "never starts", "is lost", "is cancelled"]),
)


def usage(tokens):
    return Usage(1, tokens, cost_usd=tokens / 64)


@settings(max_examples=300)
@given(st.lists(calls, max_size=25), st.integers(0, 200), st.integers(0, 200))
def test_what_is_billed_never_passes_either_cap(plan, most_tokens, most_64ths):
    budget, billed = Budget(most_64ths / 64, most_tokens), []

    async def call(worst, share, turns, fate):
        with suppress(Refusal, ConnectionError, asyncio.CancelledError):
            async with budget.reserve(usage(worst)) as reservation:
                actual = 0 if fate == "never starts" else int(worst * share)
                billed.append(actual)
                for _ in range(turns):
                    await asyncio.sleep(0)
                if fate in ("is lost", "is cancelled"):
                    raise ConnectionError if fate == "is lost" else asyncio.CancelledError
                reservation.settle(usage(actual))

    async def together():
        await asyncio.gather(*(call(*each) for each in plan))

    asyncio.run(together())
    assert sum(billed) <= budget.spent.tokens <= min(most_tokens, most_64ths)


def test_a_chinese_character_counts_for_three_times_an_ascii_one():
    assert (estimate_tokens("word" * 100), estimate_tokens("处理失败" * 100)) == (100, 300)


def test_a_call_waits_for_others_to_settle_before_it_is_refused():
    budget = Budget(9, 100)

    async def call():
        async with budget.reserve(usage(80)) as reservation:
            await asyncio.sleep(0)
            reservation.settle(usage(10))

    async def together():
        return await asyncio.gather(*(call() for _ in range(4)), return_exceptions=True)

    assert [type(result) for result in asyncio.run(together())] == [type(None)] * 3 + [Refusal]
