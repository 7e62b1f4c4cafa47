from hypothesis import given
from hypothesis import strategies as st

from breakswhen.errors import UsageError
from breakswhen.forges.gitea.events import from_event
from breakswhen.forges.values import Ignored, Trigger

PUSH = {
    "action": "synchronized",
    "repository": {"full_name": "acme/shop"},
    "pull_request": {"number": 3, "head": {"sha": "ab12"}},
}
COMMENT = {
    "action": "created",
    "repository": {"full_name": "acme/shop"},
    "issue": {"number": 3, "pull_request": {"merged": False}},
    "comment": {"id": 9},
}
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("../.."),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


def test_a_push_and_a_new_comment_on_a_pull_request_count():
    assert from_event("pull_request_target", PUSH) == Trigger("automatic", "acme/shop", 3, "ab12")
    assert from_event("issue_comment", COMMENT) == Trigger("comment", "acme/shop", 3, comment=9, inline=None)
    assert isinstance(from_event("pull_request", PUSH | {"action": "closed"}), Ignored)
    assert isinstance(from_event("issue_comment", COMMENT | {"action": "edited"}), Ignored)
    assert isinstance(from_event("issue_comment", COMMENT | {"issue": {"number": 3}}), Ignored)


def damaged(value):
    """`value`, with junk in place of one of its parts."""
    parts = value.items() if isinstance(value, dict) else ()
    return st.one_of(
        JUNK, *(damaged(part).map(lambda new, key=key: value | {key: new}) for key, part in parts)
    )


@given(
    st.tuples(st.just("pull_request"), damaged(PUSH)) | st.tuples(st.just("issue_comment"), damaged(COMMENT))
)
def test_any_payload_gives_a_sound_trigger_or_a_clear_error(event):
    try:
        trigger = from_event(*event)
    except UsageError:
        return
    if isinstance(trigger, Trigger):
        assert (type(trigger.number), trigger.repository.count("/")) == (int, 1)
        assert int(trigger.commit or "0", 16) >= 0
