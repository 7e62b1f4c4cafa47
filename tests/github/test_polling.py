"""Polling, and the App that a daemon polls as."""

from datetime import timedelta

import pytest

from breakswhen.errors import UsageError
from breakswhen.forges.github.credentials import App


def test_an_idle_repository_costs_no_rate_limit(client, pull, github):
    poller = client().forge("acme/shop").poller
    polls = (poller.pull_requests, poller.comments, poller.inline_comments)
    first = [poll(None, None) for poll in polls]
    github.advance(60)
    again = [poll(earlier.at, earlier.etag) for poll, earlier in zip(polls, first, strict=True)]
    assert [(each.items, each.etag) for each in again] == [((), each.etag) for each in first]
    assert again[0].at - first[0].at >= timedelta(seconds=60)
    assert (github.counted, poller.rate_limit().remaining) == (3, github.limit - 3)


def test_a_poll_reads_every_page_that_is_new_and_no_more(client, shop, pull, github):
    for _ in range(300):
        pull.comment("author", "old")
    github.advance(60)
    poller = client().forge("acme/shop").poller
    before = poller.comments(None, None)
    new = [pull.comment("author", "new").id for _ in range(150)]
    shop.open_issue("Not a pull request").comment("author", "elsewhere")
    github.requests.clear()
    assert [remark.id for remark in poller.comments(before.at, before.etag).items] == new[::-1]
    assert len(github.requests) == 2


def test_a_polled_reply_names_its_pull_request(client, pull):
    reply = pull.start_thread("github-actions[bot]", "Bug", "app.py", 1).reply("maintainer", "won't fix")
    newest = client().forge("acme/shop").poller.inline_comments(None, None).items[0]
    assert (newest.number, newest.id, newest.inline, newest.author.login) == (1, reply.id, True, "maintainer")


def minted(github):
    return sum(request.path.endswith("/access_tokens") for request in github.requests)


def test_an_app_mints_one_token_for_each_owner_and_fetches_with_it(client, pull, github):
    connection = client(App(*github.app("reviewer")))
    for name in "acme/tools", "other/tools":
        connection.forge(github.repository(name).name).poller.pull_requests(None, None)
    forge = connection.forge("acme/shop")
    with forge.reader.open_change(forge.reader.pull_request(1)):
        assert forge.commenter.comment(1, "Hello").author.login == forge.reader.login() == "reviewer[bot]"
    assert minted(github) == 2


def test_an_apps_token_is_renewed_before_it_expires(client, pull, github):
    github.token_seconds = 300
    reader = client(App(*github.app("reviewer"))).forge("acme/shop").reader
    assert reader.pull_request(1) == reader.pull_request(1)
    assert minted(github) == 2


def test_a_bad_private_key_is_refused_at_once():
    with pytest.raises(UsageError, match="not an RSA private key"):
        App(1, "not a key")
