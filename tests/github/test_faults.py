"""When GitHub fails, limits us, or answers nonsense."""

import pytest

from breakswhen.forges.errors import Forbidden, ForgeError, RateLimited
from breakswhen.forges.values import Anchor, Check
from support.github import GitHub


def dismiss(forge, pull):
    pull.review(pull.hub.me, "CHANGES_REQUESTED")
    forge.verdicts.dismiss(1, forge.verdicts.reviews(1)[0], "Met")
    return pull.reviews


def reply(forge, pull):
    thread = pull.start_thread("author", "Why?", "app.py", 1)
    forge.threads.reply(1, forge.line_comments.threads(1)[0], "Because")
    return thread.comments[1:]


def react(forge, pull):
    comment = pull.comment("author", "Hello")
    forge.reactions.react(1, next(forge.reader.comments(1)), "eyes")
    return comment.reactions


WRITES = {
    "comment": lambda forge, pull: forge.commenter.comment(1, "Hello") and pull.comments,
    "review": lambda forge, pull: (
        forge.line_comments.post(
            forge.reader.pull_request(1), "One", [(Anchor("app.py", "app.py", 1), "Here")]
        )
        or pull.threads
    ),
    "verdict": lambda forge, pull: forge.verdicts.submit(1, pull.head, "APPROVE", "Good") or pull.reviews,
    "check": lambda forge, pull: (
        forge.gate.publish(forge.reader.pull_request(1), Check("c", pull.head, "success", "T", "S"))
        or pull.checks
    ),
    "issue": lambda forge, pull: forge.tracker.create("Mutes", "None") and pull.repository.issues[1:],
    "dismissal": dismiss,
    "reply": reply,
    "reaction": react,
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("after", [False, True])
def test_a_write_that_draws_a_502_is_made_exactly_once(forge, pull, github, write, after):
    fault = github.fail(502, "(POST|PUT) /repos", after=after)
    assert len(WRITES[write](forge, pull)) == 1
    assert fault.hits == 1


def test_a_dropped_connection_is_read_back_too(forge, pull, github):
    github.fail(None, "POST /repos", after=True)
    assert forge.commenter.comment(1, "Hello").id == pull.comments[0].id
    assert len(pull.comments) == 1


def test_an_earlier_comment_in_the_same_words_is_not_taken_for_the_new_one(forge, pull, github):
    forge.commenter.comment(1, "Done")
    github.fail(502, "POST /repos")
    forge.commenter.comment(1, "Done")
    assert len(pull.comments) == 2


def test_a_write_is_not_repeated_while_it_cannot_be_read_back(client, pull, github):
    github.fail(502, "POST /repos", after=True)
    github.fail(200, "GET .*/comments", skip=1, times=99, body={"message": "degraded"})
    with pytest.raises(ForgeError, match="unexpected"):
        client(patience=0.5).forge("acme/shop").commenter.comment(1, "Hello")
    assert len(pull.comments) == 1


@pytest.mark.parametrize("status", [403, 429])
def test_a_short_rate_limit_is_sat_out(forge, pull, github, status):
    github.fail(status, times=2)
    assert forge.reader.pull_request(1).title == "Divide"


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [
        ({"status": 403, "headers": {"Retry-After": "45"}}, 45),
        ({"status": 403, "headers": {}, "body": {"message": "You have exceeded a secondary rate limit"}}, 60),
        ({"status": 429, "headers": {"Retry-After": "soon"}}, 60),
    ],
)
def test_no_request_is_made_before_the_time_that_github_names(client, pull, github, fault, seconds):
    github.fail(**fault)
    with pytest.raises(RateLimited) as caught:
        client(patience=30).forge("acme/shop").reader.pull_request(1)
    assert (caught.value.seconds, len(github.requests)) == (seconds, 1)


def test_a_spent_primary_limit_says_when_it_resets(forge, pull, github):
    github.remaining = 0
    with pytest.raises(RateLimited) as caught:
        forge.reader.pull_request(1)
    assert caught.value.seconds == pytest.approx(github.resets_in, abs=60)


def test_a_rate_limit_in_a_graphql_body_is_sat_out(forge, pull, github):
    fault = github.fail(200, "graphql", body={"errors": [{"type": "RATE_LIMITED", "message": "Slow down"}]})
    assert (list(forge.reader.comments(1)), fault.hits) == ([], 1)


@pytest.mark.parametrize(("status", "error"), [(401, Forbidden), (403, Forbidden), (406, ForgeError)])
def test_a_lasting_refusal_is_not_retried(forge, pull, github, status, error):
    github.fail(status, headers={})
    with pytest.raises(error, match=str(status)):
        forge.reader.pull_request(1)
    assert len(github.requests) == 1


def test_retries_end(forge, pull, github):
    github.fail(429, times=99)
    with pytest.raises(RateLimited):
        forge.reader.pull_request(1)
    assert len(github.requests) == 5


@pytest.mark.parametrize("body", [b"<html>Unicorn!</html>", b"", b"null", {}, [None], [{}], {"data": None}])
def test_nonsense_is_never_taken_for_an_empty_list(client, pull, github, body):
    github.fail(200, times=99, body=body)
    connection = client(patience=0)
    reader = connection.forge("acme/shop").reader
    for read in (
        connection.forge("acme/shop").verdicts.reviews,
        lambda n: list(reader.comments(n)),
        connection.forge("acme/shop").line_comments.threads,
        reader.pull_request,
    ):
        with pytest.raises(ForgeError, match="unexpected"):
            read(1)
    with pytest.raises(ForgeError, match="unexpected"):
        connection.forge("acme/shop").poller.pull_requests(None, None)


def test_neither_a_redirect_nor_a_next_page_leads_to_another_host(forge, pull, github, tmp_path):
    with GitHub(tmp_path / "other") as other:
        github.fail(301, headers={"Location": f"{other.url}/repos/acme/shop"})
        github.fail(200, headers={"Link": f'<{other.url}/repos/acme/shop>; rel="next"'}, body=[])
        for _ in range(2):
            with pytest.raises(ForgeError, match="another host"):
                forge.verdicts.reviews(1)
    assert other.requests == []


def test_a_renamed_repository_is_followed(client, pull, github):
    github.fail(301, "/repos/old/name", headers={"Location": f"{github.url}/repos/acme/shop/pulls/1"})
    assert client().forge("old/name").reader.pull_request(1).repository == "acme/shop"
