"""Each power of the seam, against the stand-in."""

import pytest

from breakswhen.errors import UsageError
from breakswhen.forges.errors import Forbidden, NotFound, Rejected
from breakswhen.forges.github.credentials import Token
from breakswhen.forges.values import Account, Anchor, Annotation, Check, Size


def test_a_pull_request_is_read_with_its_size(forge, shop):
    made = shop.open_pull({"app.py": "x = 2\n"}, title="Two", fork=True, draft=True, labels=["wip"])
    read = forge.reader.pull_request(made.number)
    assert (read.name, read.title, read.body, read.labels) == ("acme/shop#1", "Two", "", ("wip",))
    assert (read.fork, read.draft, read.open, read.head_commit) == (True, True, True, made.head)
    assert read.size == Size(commits=1, files=1, lines=2)


def test_a_missing_pull_request_is_named(forge):
    with pytest.raises(NotFound, match="/repos/acme/shop/pulls/9"):
        forge.reader.pull_request(9)


def test_comments_that_are_read_from_both_ends_come_once_each_and_in_order(forge, pull):
    for total in (0, 100, 199, 200, 201, 400, 501):
        while len(pull.comments) < total:
            pull.comment("maintainer", "A remark")
        assert [each.id for each in forge.reader.comments(1)] == [each.id for each in pull.comments]


def test_every_list_is_read_to_its_last_page(forge, pull):
    for index in range(101):
        pull.comment("maintainer", f"comment {index}")
        pull.review("maintainer", body=f"review {index}")
        thread = pull.start_thread("maintainer", f"thread {index}", "app.py", 1)
    for index in range(125):
        thread.reply("author", f"reply {index}")
    threads = forge.line_comments.threads(1)
    assert [comment.body for comment in forge.reader.comments(1)] == [c.body for c in pull.comments]
    assert len(forge.verdicts.reviews(1)) == len(threads) == 101
    assert [comment.body for comment in threads[-1].comments] == [c.body for c in thread.comments]


def test_a_bot_is_told_from_a_person_of_the_same_name_and_editors_are_named(forge, pull):
    pull.comment("github-actions", "a person")
    pull.comment("github-actions[bot]", "a bot").edit("maintainer", "edited")
    person, bot = forge.reader.comments(1)
    assert (person.author.login, person.author.is_bot, person.editor) == ("github-actions", False, None)
    assert (bot.author.login, bot.author.is_bot) == (forge.reader.login(), True)
    assert bot.editor.login == "maintainer"


@pytest.mark.parametrize(
    ("role", "expected"),
    [("admin", True), ("maintain", True), ("write", True), ("triage", False), ("read", False)],
)
def test_write_permission_is_asked_of_github(forge, shop, role, expected):
    shop.grant("someone", role)
    assert forge.reader.can_write(Account(1, "someone")) is expected
    assert not forge.reader.can_write(Account(1, "nobody"))


def test_a_file_is_read_without_a_fetch(forge, shop, github):
    shop.commit({"a b/é#.toml": "x = 1\n", "big": "x" * (2**20 + 1)})
    assert forge.reader.read_file("a b/é#.toml", "main") == b"x = 1\n"
    assert forge.reader.read_file("absent", "main") is None
    with pytest.raises(UsageError, match="larger than 1 MB"):
        forge.reader.read_file("big", "main")
    assert not any(request.is_git for request in github.requests)


def test_issues_of_other_repositories_are_read_with_their_visibility(forge, pull, github):
    github.repository("acme/plans", private=True).open_issue("Plan", "Secret")
    assert forge.tracker.issue("acme/plans", 1).body == "Secret"
    assert forge.tracker.issue("acme/shop", pull.number).is_pull_request
    assert forge.tracker.issue("acme/plans", 2) is forge.tracker.issue("acme/..", 1) is None
    assert [forge.tracker.is_public(f"acme/{name}") for name in ("shop", "plans", "gone")] == [
        True,
        False,
        False,
    ]


def test_comments_are_made_edited_and_reacted_to(forge, pull):
    pull.start_thread("maintainer", "Why?", "app.py", 1)
    for made in (
        forge.commenter.comment(1, "One"),
        forge.threads.reply(1, forge.line_comments.threads(1)[0], "One"),
    ):
        forge.commenter.edit(1, made, "Two")
        for _ in range(2):
            forge.reactions.react(1, made, "eyes")
    for stored in pull.comments[0], pull.threads[0].comments[1]:
        assert (stored.body, stored.reactions) == ("Two", [("github-actions[bot]", "eyes")])


def test_a_review_places_lines_ranges_and_removed_lines(forge, pull):
    comments = [
        (Anchor("app.py", "app.py", 1), "line"),
        (Anchor("app.py", "app.py", 2, start_line=1), "range"),
        (Anchor("app.py", "app.py", None, 1), "removed"),
    ]
    forge.line_comments.post(forge.reader.pull_request(1), "Three", comments)
    assert [(t.start_line, t.line, t.side) for t in pull.threads] == [
        (None, 1, "RIGHT"),
        (1, 2, "RIGHT"),
        (None, 1, "LEFT"),
    ]


def test_a_bad_anchor_is_rejected_with_githubs_reason(forge, pull):
    with pytest.raises(Rejected, match="must be part of the diff"):
        forge.line_comments.post(
            forge.reader.pull_request(1), "One", [(Anchor("app.py", "app.py", 90), "far")]
        )


def test_a_pending_review_is_never_deleted_to_make_room(forge, pull, github):
    draft = pull.review(github.me, "PENDING", "Unfinished thoughts")
    with pytest.raises(Rejected, match="one pending review"):
        forge.line_comments.post(
            forge.reader.pull_request(1), "One", [(Anchor("app.py", "app.py", 1), "here")]
        )
    assert pull.reviews == [draft]
    assert len(github.writes) == 1


def test_a_refusal_in_the_body_of_a_graphql_reply_is_raised(forge, pull, github):
    pull.start_thread(github.me, "Bug", "app.py", 1)
    [thread] = forge.line_comments.threads(1)
    github.permissions["contents"] = "read"
    with pytest.raises(Forbidden, match="not accessible"):
        forge.threads.resolve(1, thread)
    github.permissions["contents"] = "write"
    forge.threads.resolve(1, thread)
    assert forge.line_comments.threads(1)[0].resolved


def test_a_missing_permission_is_named_in_the_remedy(forge, pull, github):
    github.permissions["pull_requests"] = "read"
    with pytest.raises(Forbidden) as caught:
        forge.commenter.comment(1, "Hello")
    assert "pull_requests=write" in caught.value.remedy


def test_an_apps_check_run_is_cut_to_githubs_limits(client, github, pull):
    forge = client(Token(github.token_for("reviewer[bot]"))).forge("acme/shop")
    notes = (Annotation("app.py", 1, 1, "failure", "é" * 300, "m" * 70_000),) * 51
    forge.gate.publish(
        forge.reader.pull_request(1), Check("review", pull.head, "failure", "Title", "é" * 70_000, notes)
    )
    assert len(pull.checks[0].annotations) == 50
    assert len(pull.checks[0].summary.encode()) <= 65_535


@pytest.mark.parametrize("us", ["github-actions[bot]", "a-person", "an-app[bot]"])
def test_the_latest_check_is_our_own(pull, client, github, us):
    forge = client(Token(github.token_for(us))).forge("acme/shop")
    assert not forge.gate.reported(forge.reader.pull_request(1), "review", pull.head)
    for conclusion in "neutral", "failure":
        forge.gate.publish(forge.reader.pull_request(1), Check("review", pull.head, conclusion, "Ours", ""))
    other = client(Token(github.token_for("other[bot]"))).forge("acme/shop")
    other.gate.publish(forge.reader.pull_request(1), Check("review", pull.head, "success", "Theirs", ""))
    ours = forge.gate.reported(forge.reader.pull_request(1), "review", pull.head)
    assert [(each.conclusion, each.number) for each in ours] == [("failure", 1), ("neutral", 1)]


def test_the_tracker_edits_only_our_own_issues(forge, shop, github):
    shop.open_issue("Theirs")
    shop.open_pull({"a": "b"}, author=github.me)
    ours = forge.tracker.create("Mutes", "One")
    forge.tracker.edit(ours, "Two")
    assert [issue.body for issue in forge.tracker.own_issues()] == ["Two"]
    for number in 1, 2:
        with pytest.raises(Forbidden):
            forge.tracker.edit(forge.tracker.issue(shop.name, number), "Overwritten")


def test_verdicts_and_descriptions_are_powers_that_can_be_withheld(forge, pull):
    forge.verdicts.submit(1, pull.head, "REQUEST_CHANGES", "No")
    forge.verdicts.dismiss(1, forge.verdicts.reviews(1)[0], "Met")
    forge.describer.describe(1, "New")
    assert (pull.reviews[0].state, pull.body) == ("DISMISSED", "New")
    assert forge.comments_only().verdicts is forge.comments_only().describer is None


def test_a_workflows_token_gates_by_a_commit_status(forge, pull, github):
    read = forge.reader.pull_request(1)
    for conclusion in "neutral", "action_required", "failure", "success":
        forge.gate.publish(read, check := Check("review", pull.head, conclusion, "Title", "", number=1))
        assert forge.gate.reported(read, "review", pull.head)[0] == check
    assert [each.state for each in pull.checks] == ["success", "pending", "failure", "success"]
    github.permissions["statuses"] = "read"
    with pytest.raises(Forbidden) as caught:
        forge.gate.publish(read, check)
    assert "statuses: write" in caught.value.remedy
