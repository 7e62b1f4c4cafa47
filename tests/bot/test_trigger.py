import pytest

from breakswhen.bot.trigger import Ignored, Trigger, from_event
from breakswhen.errors import UsageError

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
