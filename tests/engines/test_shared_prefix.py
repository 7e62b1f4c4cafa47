import json
import threading

import pytest


@pytest.mark.parametrize(
    ("provider", "mark"), [("anthropic", "cache_control"), ("openai", "cache_breakpoint")]
)
def test_lenses_wait_for_the_first_reply_to_start_and_then_share_its_prefix(
    buggy, model, use, provider, mark
):
    use(provider)
    alone, all_arrived = [], threading.Barrier(4, timeout=20)
    model.delay = 0.3
    model.answers(lambda _: alone.append(len(model.requests)) or {"findings": []})
    model.before_end = lambda _: all_arrived.wait()
    assert buggy.run("--fan-out", "--json").json["status"] == "complete"
    assert alone[0] == 1
    bodies = [json.dumps(request.body) for request in model.requests]
    prefixes = {body[: body.index(mark, body.index("sum(prices)"))] for body in bodies}
    assert (len(prefixes), len(set(bodies))) == (1, 4)


def test_a_lone_request_does_not_pay_to_fill_the_cache(buggy, model, use):
    use("anthropic")
    buggy.run("--quick")
    assert "cache_control" not in json.dumps(model.requests[0].body)
