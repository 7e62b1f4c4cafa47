"""What is particular to Gitea, against the real one."""

from datetime import UTC, datetime

import pytest

from breakswhen.forges.errors import Forbidden
from breakswhen.forges.values import Account, Size
from support.beds import GiteaBed, connect
from support.bot import BEFORE, REFUND, ZERO
from support.gitea.server import SCOPES

pytestmark = pytest.mark.programs


@pytest.fixture
def pull(gitea):
    return gitea.repository({"refund.py": BEFORE}, private=True).open_pull({"refund.py": REFUND})


@pytest.fixture
def bed(gitea, repo, model):
    model.finds(ZERO)
    return GiteaBed(gitea, repo)


@pytest.fixture
def forge(pull, env):
    with connect("gitea", env) as connection:
        yield connection.forge(pull.repository.name)


def test_a_reply_in_a_thread_is_polled_obeyed_and_answered_at_the_top(gitea, bed, pull, forge):
    bed.deliver(pull)
    (ours,) = pull.line_comments
    assert "```suggestion" not in ours.body
    assert ZERO["fix"] in ours.body
    gitea.next_second()
    since = datetime.now(UTC).replace(microsecond=0)
    command = ours.reply("maintainer", "@breakswhen resolve")
    assert [(each.number, each.id) for each in forge.poller.inline_comments(since, None).items] == [
        (1, command.id)
    ]
    assert bed.deliver(pull, command).exit_code == 0
    assert "**Closed.**" in pull.line_comments[0].body
    assert (len(pull.comments), sorted(command.reactions)) == (2, ["+1", "eyes"])


def test_a_comment_that_a_writer_has_turned_into_a_command_is_not_obeyed(gitea, bed, pull):
    comment = pull.comment("maintainer", "Looks fine")
    gitea.next_second()
    comment.edit("author", "@breakswhen pause")
    assert "edited" in bed.deliver(pull, comment).stdout
    assert not gitea.writes


def test_a_summary_that_is_copied_from_another_pull_request_is_not_trusted(bed, pull, model):
    other = pull.repository.open_pull({"refund.py": REFUND})
    bed.deliver(pull)
    bed.deliver(other)
    bed.summary(other).edit("author", bed.summary(pull).body)
    bed.deliver(other)
    assert len(model.requests) == 3


def test_a_team_that_only_reads_cannot_give_commands(gitea, pull, env):
    def may_write(name, *scopes):
        token = gitea.token_for("reviewer", [*SCOPES, *scopes])
        with connect("gitea", env | {"GITEA_TOKEN": token}) as connection:
            account = Account(gitea.call("GET", f"/users/{name}")["id"], name)
            return connection.forge(pull.repository.name).reader.can_write(account)

    assert (may_write("author"), may_write("outsider")) == (True, False)
    units = dict.fromkeys(("repo.code", "repo.pulls"), "read")
    team = gitea.call("POST", "/orgs/acme/teams", name=f"readers-{gitea.new_id()}", units_map=units)["id"]
    gitea.call("PUT", f"/teams/{team}/members/outsider")
    gitea.call("PUT", f"/teams/{team}/repos/{pull.repository.name}")
    with pytest.raises(Forbidden) as refusal:
        may_write("author")
    assert "read:organization" in refusal.value.remedy
    assert may_write("author", "read:organization")
    with pytest.raises(Forbidden):
        may_write("outsider", "read:organization")


@pytest.mark.parametrize(
    ("text", "states"), [("My own thought", ["PENDING"]), ("<!-- breakswhen left -->", ["COMMENT"])]
)
def test_a_persons_draft_stays_a_draft_and_one_that_we_left_is_removed(bed, pull, text, states):
    comments = [{"path": "refund.py", "new_position": 1, "body": text}]
    pull.repository.call(
        "POST", "/pulls/1/reviews", "reviewer", event="PENDING", body=text, comments=comments
    )
    assert bed.deliver(pull).exit_code == 0
    assert ([each["state"] for each in pull.reviews], len(pull.line_comments)) == (states, 1)
    assert ZERO["claim"] in bed.summary(pull).body


def test_text_links_to_nothing(gitea, bed, pull, model):
    hostile = f"See !1, #1, {pull.repository.name}!1 and @maintainer"
    model.finds(ZERO | {"claim": hostile}, summary=hostile)
    bed.deliver(pull)
    assert gitea.rendered(hostile, pull.repository).count("<a ") == 4
    for comment in (bed.summary(pull), *pull.line_comments):
        html = gitea.rendered(comment.body, pull.repository)
        assert not any(sign in html for sign in ("ref-issue", '/maintainer"', "seal", "breakswhen:default"))


def test_a_merge_base_that_lags_behind_a_rebase_brings_in_no_work_of_others(gitea, bed, pull, model):
    stale = pull.base
    pull.repository.commit({"theirs.py": "THEIRS = 1 / 0\n"})
    pull.rebase()
    gitea.fail(
        200, "/pulls/1$", times=9, body=pull.repository.call("GET", "/pulls/1") | {"merge_base": stale}
    )
    assert bed.deliver(pull).exit_code == 0
    assert "THEIRS" not in model.requests[0].text


def test_polling_finds_what_is_new_on_every_page(gitea, pull, forge):
    pull.comment("author", "Old")
    gitea.next_second()
    since = datetime.now(UTC).replace(microsecond=0)
    assert forge.poller.comments(since, None).items == ()
    gitea.copy_comment(pull.comment("author", "New"), 119)
    pull.repository.call(
        "POST", f"/issues/{pull.repository.open_issue('An issue')}/comments", body="Elsewhere"
    )
    assert [each.body for each in forge.poller.comments(since, None).items] == ["New"] * 120
    polled = forge.poller.pull_requests(since, None)
    assert [(each.number, each.head_commit) for each in polled.items] == [(1, pull.head)]
    assert polled.at >= since
    assert forge.reader.pull_request(1).size == Size(0, 1, 2)


def test_a_list_is_read_past_its_first_page(pull, forge):
    for number in range(51):
        pull.repository.call("POST", "/issues", "reviewer", title=f"Issue {number}")
    assert [issue.number for issue in forge.tracker.own_issues()] == list(range(2, 53))


@pytest.fixture
def muted(gitea, repo, model):
    """A pull request whose one finding is muted."""
    model.finds(ZERO)
    pull = gitea.repository({"refund.py": BEFORE}).open_pull({"refund.py": REFUND})
    for event in (pull.event(), pull.comment_event(pull.comment("maintainer", "@breakswhen ignore 1"))):
        repo.run("action", env=gitea.runner(*event))
    return pull


def test_another_token_is_named_as_the_cause_and_the_spend_still_counts(gitea, repo, model, muted):
    env = {"GITEA_TOKEN": gitea.token_for("maintainer"), "BREAKSWHEN_GITEA_BOT_LOGIN": "reviewer"}
    (note,) = repo.run("review", muted.url, "--json", env=env).json["notes"]
    assert note.startswith("the summary is sealed with another token")

    env = {"GITEA_TOKEN": gitea.token_for("reviewer"), "BREAKSWHEN_GITEA_MAX_PULL_REQUEST_TOKENS": "100"}
    run = repo.run("action", env=gitea.runner(*muted.event()) | env)
    for text in (" ".join(run.stdout.split()), GiteaBed(gitea, repo).summary(muted).body):
        assert "sealed with another token" in text
        assert "had 0 tokens left" in text


def test_a_renamed_repository_keeps_its_mutes_and_another_cannot_borrow_them(gitea, repo, muted):
    url = muted.repository.call("PATCH", "", name=f"renamed-{gitea.new_id()}")["html_url"]
    report = repo.run("review", f"{url}/pulls/1", "--json").json
    assert (report["findings"], report["notes"]) == ([], [])

    other = gitea.repository({"refund.py": BEFORE}).open_pull({"refund.py": REFUND})
    (sealed, *_) = gitea.call("GET", f"/repos/acme/{url.rpartition('/')[2]}/issues/1/comments")
    other.comment("reviewer", sealed["body"])
    assert repo.run("review", other.url, "--json").json["findings"]
