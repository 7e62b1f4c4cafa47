"""What is particular to GitLab's merge requests and notes."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from breakswhen.errors import UsageError
from breakswhen.forges.gitlab.events import from_variables
from breakswhen.forges.values import Account, Ignored, Size, Trigger
from support.beds import GitLabBed, connect
from support.bot import BEFORE, REFUND, ZERO

JOB = {
    "CI_PROJECT_ID": "4",
    "CI_MERGE_REQUEST_PROJECT_ID": "4",
    "CI_MERGE_REQUEST_PROJECT_PATH": "acme/web/shop",
    "CI_MERGE_REQUEST_IID": "3",
    "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "",
    "CI_COMMIT_SHA": "ab12",
}


@pytest.fixture
def pull(gitlab):
    return gitlab.repository({"refund.py": BEFORE}, public=False).open_pull({"refund.py": REFUND})


@pytest.fixture
def bed(gitlab, repo, model):
    model.finds(ZERO)
    return GitLabBed(gitlab, repo)


@pytest.fixture
def forge(pull, env):
    with connect("gitlab", env) as connection:
        yield connection.forge(pull.project.name)


def test_a_new_merge_request_is_waited_for(gitlab, bed, pull):
    pull.has_diff = False
    gitlab.meanwhile("merge_requests/1$", lambda: setattr(pull, "has_diff", True), skip=1)
    assert bed.repo.run("review", f"{pull.url}/diffs#note_1", "--json").json["target"] == "acme/web/shop!1"


def test_a_command_in_a_thread_is_answered_there(bed, pull):
    bed.deliver(pull)
    (thread,) = pull.threads
    bed.deliver(pull, command := thread.reply("author", "@breakswhen resolve"))
    assert (thread.resolved, len(thread.notes), command.reactions) == (True, 3, ["eyes", "thumbsup"])


def test_the_history_outlasts_a_new_token(gitlab, bed, pull, model):
    bed.deliver(pull)
    pull.force_push()
    bed.deliver(pull)
    bed.deliver(pull, GITLAB_TOKEN=gitlab.token_for(gitlab.me))
    assert len(model.requests) == 1


def test_a_refused_place_does_not_cost_the_next_finding_its_comment(gitlab, repo, pull, model):
    model.finds(
        ZERO, ZERO | {"quote": "    return order.pay_back(amount)", "claim": "Pays twice", "fix": None}
    )
    gitlab.fail(400, "POST .*/discussions")
    assert repo.run("review", pull.url, "--post").exit_code == 0
    assert len(pull.threads) == 1


def test_its_size_is_told_in_files(forge):
    assert forge.reader.pull_request(1).size == Size(0, 1, 0)


def test_only_developers_may_write(gitlab, forge):
    names = ("maintainer", "author", "guest", "outsider")
    assert [forge.reader.can_write(Account(gitlab.user_id(n), n)) for n in names] == [
        True,
        True,
        False,
        False,
    ]


def test_a_confidential_issue_is_not_read(pull, forge):
    pull.project.open_issue("Open")
    pull.project.open_issue("Secret").confidential = True
    assert [bool(forge.tracker.issue(forge.repository, number)) for number in (1, 2)] == [True, False]


def test_polling_finds_what_is_new_and_public(gitlab, pull, forge):
    for number in range(250):
        pull.comment("author", f"Old {number}")
    gitlab.skew = 100
    since = datetime.fromtimestamp(gitlab.now(), UTC).replace(microsecond=0)
    pull.project.open_pull({"b.py": "1\n"}).comment("author", "New")
    pull.comment("author", "Internal", internal=True)
    pull.comment("author", "On a line", {"new_path": "refund.py"})
    polled = forge.poller.pull_requests(since, None)
    assert [each.number for each in polled.items] == [2]
    assert polled.at >= since
    assert [(each.number, each.body) for each in forge.poller.comments(since, None).items] == [(2, "New")]
    assert [each.body for each in forge.poller.inline_comments(since, None).items] == ["On a line"]
    assert len(gitlab.requests) == 3
    assert "Internal" not in [each.body for each in forge.reader.comments(1)]


def test_a_job_names_the_head_and_not_gitlabs_merge_of_it():
    assert from_variables(JOB) == Trigger("automatic", "acme/web/shop", 3, "ab12")
    assert from_variables(JOB | {"CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "cd34"}).commit == "cd34"
    assert isinstance(from_variables(JOB | {"CI_PROJECT_ID": "5"}), Ignored)


@given(
    st.dictionaries(
        st.sampled_from(list(JOB)), st.text() | st.sampled_from(["../x", "a/../b", "²", "0", "3\n"])
    )
)
def test_any_variables_give_a_sound_trigger_or_a_clear_error(changes):
    try:
        trigger = from_variables(JOB | changes)
    except UsageError:
        return
    if isinstance(trigger, Trigger):
        assert trigger.number > 0
        assert int(trigger.commit, 16) >= 0
        assert ".." not in trigger.repository.split("/")
