"""Each review here uses 10,000 tokens."""

import pytest

from support.daemon import CLAIM, is_reviewed_once, open_pull, ours

HOUR = 3_600


def spend(desk, tokens):
    sql = """
        INSERT INTO runs (id, job, repository, number, contributor, login, worker, started, ended, tokens)
        VALUES (:now, 'old', 'a/b', 1, 1, 'someone', 'old', :now, :now, :tokens)"""
    desk.database.run(lambda db: db(sql, tokens=tokens))


def test_service_runs_down_with_the_allowance_and_returns_with_time(desk, shop, model):
    desk.open({"max_tokens": 30_000, "daemon.allowance.five_hours.tokens": 300_000})
    spend(desk, 250_000)
    first = open_pull(shop)
    desk.work()
    assert is_reviewed_once(first)
    assert desk.status.service == "mentions only"

    second = open_pull(shop)
    desk.work()
    assert "kept for mentions" in ours(second)[0]
    second.comment("author", "@breakswhen review")
    desk.work()
    assert is_reviewed_once(second)

    spend(desk, 1)
    assert desk.status.service == "scanners only"
    third = open_pull(shop)
    third.comment("author", "@breakswhen review")
    desk.work()
    assert "only scanners ran" in ours(third)[0]
    assert "allowance is spent" in ours(third)[0]
    assert [run["status"] for run in desk.audit] == ["complete", "partial", "complete", "partial", "partial"]
    assert len(model.requests) == 2

    desk.skew += 5 * HOUR
    third.comment("author", "@breakswhen review")
    desk.work()
    assert is_reviewed_once(third)


def test_scanners_still_find_things_once_it_is_spent(desk, shop, model):
    desk.open()
    spend(desk, 10_000_000)
    pull = shop.open_pull({"keys.py": f"key = '{'AKIA' + 'Q7ZM4XW2KD9PLB3R'}'\n"})
    desk.work()
    assert "AWS access key" in ours(pull)[0]
    assert not model.requests


def test_one_contributor_cannot_use_up_what_is_for_all(desk, shop):
    desk.open({"daemon.contributor.day.tokens": 105_000})
    pulls = [open_pull(shop, author=author) for author in ("author", "author", "maintainer")]
    desk.work()
    assert sorted(CLAIM in ours(pull)[0] for pull in pulls[:2]) == [False, True]
    assert is_reviewed_once(pulls[2])


def test_dollars_count_against_a_share_of_the_allowance(desk, shop, model):
    del desk.fleet.env["BREAKSWHEN_MODEL"]
    priced = {"model": "dear", "models.dear.model": "openai-compatible:scripted"}
    priced |= {"models.dear.price.input": 100, "models.dear.price.output": 100}
    desk.open({**priced, "max_cost": 5, "daemon.allowance.week.usd": 13, "daemon.allowance.share": 0.5})
    for _ in range(3):
        open_pull(shop)
    desk.work()
    assert [run["usd"] for run in desk.audit] == [1, 1, None]
    assert (desk.status.windows[-1].limit, desk.status.repositories[0].usd) == (6.5, 2)


def test_a_job_waits_while_running_ones_hold_the_allowance(desk, shop, model):
    desk.open({"daemon.allowance.day.tokens": 150_000, "daemon.polling.fastest_seconds": 10})
    pulls = [open_pull(shop), open_pull(shop)]
    desk.poll()
    first, second = desk.queued
    model.before_end = lambda _: desk.runner.run(second)
    desk.runner.run(first)
    assert desk.status.waiting == {"running jobs hold the rest of the allowance": 1}

    model.before_end = lambda _: None
    desk.work()
    assert all(map(is_reviewed_once, pulls))


def test_ignore_rules_come_before_any_reservation(desk, shop, model):
    desk.open({"pull_requests.ignore_labels": "skip"})
    desk.database.run(lambda db: db("UPDATE breaker SET trips = 1, paused_until = :now + 900"))
    open_pull(shop, labels=["skip"])
    desk.work()
    assert (desk.status.queue["skipped"], desk.queued, model.requests) == (1, {}, [])


def test_pacing_defers_a_command_and_never_drops_it(desk, shop, model):
    desk.open({"daemon.pace_seconds": 600})
    pull = open_pull(shop)
    desk.work()
    pull.comment("author", "@breakswhen help")
    pull.comment("author", "@breakswhen full review")
    for _ in range(4):
        desk.work()
    assert list(desk.queued.values()) == [pytest.approx(600, abs=60)]
    assert (len(ours(pull)), len(model.requests)) == (2, 1)

    desk.skew += 600
    desk.work()
    assert (len(model.requests), desk.queued) == (2, {})


def test_a_quota_error_pauses_work_and_lowers_the_limits_for_a_while(desk, shop, model, github):
    desk.open()
    desk.work()
    pulls = [open_pull(shop)]
    desk.work()
    model.fails_with(429, headers={"Retry-After": "3600"})
    pulls += [open_pull(shop), open_pull(shop)]
    desk.work()
    asked = len(github.requests)
    desk.work()
    assert (len(model.requests), len(github.requests)) == (2, asked + 3)
    assert list(desk.queued.values()) == [pytest.approx(900, abs=60)] * 2
    assert not ours(pulls[1]) + ours(pulls[2])
    assert desk.status.windows[0].limit == 5_000_000

    desk.skew += 900
    desk.work()
    assert desk.status.breaker.paused_seconds == pytest.approx(1_800, abs=60)
    assert desk.status.windows[0].limit == 2_500_000

    model.finds()
    desk.skew += 1_800 + 2 * HOUR
    desk.work()
    assert desk.status.queue["done"] == 3
    assert desk.status.windows[0].limit == 5_000_000
    desk.skew += 2 * HOUR
    assert desk.status.windows[0].limit == 10_000_000
