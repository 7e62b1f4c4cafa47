import copy
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from breakswhen.errors import UsageError
from breakswhen.forges.github.events import from_event
from breakswhen.forges.values import Ignored, Trigger

PULL = {"number": 7, "head": {"sha": "abc"}}
COMMENT = {"comment": {"id": 5}, "issue": {"number": 7, "pull_request": {}}, "pull_request": PULL}
QUEUED = {"head_sha": "def", "head_ref": "refs/heads/gh-readonly-queue/pr-1-a/pr-7-0123abcd"}


def read(name, action, **payload):
    return from_event(name, {"action": action, "repository": {"full_name": "acme/shop"}, **payload})


def test_each_event_points_at_its_pull_request():
    pushed = Trigger("automatic", "acme/shop", 7, "abc")
    assert read("pull_request", "synchronize", pull_request=PULL) == pushed
    assert read("pull_request_target", "ready_for_review", pull_request=PULL) == pushed
    run = {"event": "pull_request", "head_sha": "abc", "pull_requests": []}
    assert read("workflow_run", "completed", workflow_run=run) == Trigger(
        "automatic", "acme/shop", None, "abc"
    )
    queued = read("merge_group", "checks_requested", merge_group=QUEUED)
    assert queued == Trigger("merge_group", "acme/shop", 7, "def")
    assert read("issue_comment", "created", **COMMENT) == Trigger("comment", "acme/shop", 7, comment=5)
    assert read("pull_request_review_comment", "created", **COMMENT).inline


@pytest.mark.parametrize(
    ("name", "action", "payload"),
    [
        ("pull_request", "closed", {"pull_request": PULL}),
        ("workflow_run", "completed", {"workflow_run": {"event": "push"}}),
        ("merge_group", "destroyed", {"merge_group": QUEUED}),
        ("issue_comment", "edited", COMMENT),
        ("issue_comment", "created", COMMENT | {"issue": {"number": 7}}),
        ("pull_request_review_comment", "deleted", COMMENT),
    ],
)
def test_some_events_ask_for_nothing(name, action, payload):
    assert isinstance(read(name, action, **payload), Ignored)


def test_the_wrong_event_or_payload_is_named():
    with pytest.raises(UsageError, match="cannot run on the event `push`"):
        read("push", None)
    with pytest.raises(UsageError, match="not the payload of a `pull_request` event"):
        read("pull_request", "opened")


EVENTS = {
    "pull_request": {"action": "opened", "pull_request": PULL},
    "workflow_run": {"workflow_run": {"event": "pull_request", "head_sha": "abc"}},
    "merge_group": {"action": "checks_requested", "merge_group": QUEUED},
    "issue_comment": {"action": "created", **COMMENT},
    "pull_request_review_comment": {"action": "created", **COMMENT},
}
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=8) | st.just(f"/pr-{'9' * 5000}-a"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


def fields(thing):
    for key, value in thing.items():
        yield thing, key
        yield from fields(value) if isinstance(value, dict) else ()


@given(st.sampled_from(sorted(EVENTS)), st.integers(0, 99), JSON)
def test_a_damaged_event_is_refused_or_points_somewhere_sound(name, position, value):
    payload = copy.deepcopy(EVENTS[name]) | {"repository": {"full_name": "acme/shop"}}
    places = list(fields(payload))
    holder, key = places[position % len(places)]
    holder[key] = value
    try:
        trigger = from_event(name, payload)
    except UsageError:
        return
    if isinstance(trigger, Trigger):
        assert re.fullmatch(r"[\w-]+/[\w.-]+", trigger.repository)
        assert isinstance(trigger.number, int) or (name == "workflow_run" and trigger.number is None)
        assert isinstance(trigger.comment, int) if trigger.kind == "comment" else trigger.commit.isalnum()
