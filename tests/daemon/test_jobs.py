import os
import re
import time
from dataclasses import replace

import pytest

from breakswhen.daemon import disk, ledger
from breakswhen.daemon.ledger import Run
from support.daemon import is_reviewed_once, open_pull, ours


def test_three_failed_attempts_end_in_a_visible_failure(desk, shop, model):
    desk.open({"daemon.retry_seconds": 60})
    open_pull(shop)
    desk.work()
    model.fails_with(400)
    pull = open_pull(shop)
    for wait in (60, 120):
        desk.work()
        assert (list(desk.queued.values()), ours(pull)) == ([wait], [])
    desk.work()

    assert "3 attempts failed" in ours(pull)[0]
    assert "scripted failure" in desk.status.failed[f"{desk.host}/acme/shop#2 opened"]
    assert (len(model.requests), desk.queued) == (1 + 3, {})


def test_a_job_that_kills_three_workers_is_not_tried_again(desk, shop, model):
    desk.open()
    pull = open_pull(shop)
    desk.poll()
    (job,) = desk.queued
    for name in ("one", "two", "three"):
        desk.database.run(ledger.begin, Run(name, job, name, time.time()))
    desk.work()
    assert "its worker died" in ours(pull)[0]
    assert [run["outcome"] for run in desk.audit] == ["interrupted"] * 3 + ["failed"]
    assert not model.requests


def test_a_failure_that_cannot_even_be_posted_shows_in_the_status(desk, shop, github):
    desk.open()
    open_pull(shop)
    github.fail(404, "GET .*/pulls/1$", times=99, headers={})
    for _ in range(3):
        desk.work()
    assert (list(desk.status.failed), desk.queued) == ([f"{desk.host}/acme/shop#1 opened"], {})


@pytest.mark.parametrize("post", ["POST .*/issues/1/comments", "POST .*/reviews"])
@pytest.mark.parametrize("arrives", [False, True])
def test_another_host_finishes_a_failed_post_for_nothing(desk, shop, github, model, post, arrives):
    desk.open()
    pull = open_pull(shop)
    github.fail(502, post, after=arrives, headers={})
    desk.work()
    assert desk.audit[-1]["outcome"] == "failed"

    desk.open().work()
    assert is_reviewed_once(pull)
    assert len(model.requests) == 1


def test_a_turn_that_is_over_is_not_run_again(desk, shop):
    desk.open()
    open_pull(shop)
    desk.poll()
    (job,) = desk.queued
    desk.runner.run(job)
    desk.runner.run(job)
    assert len(desk.audit) == 1


def test_a_push_during_the_one_review_does_not_lose_it(desk, shop, model):
    desk.open()
    pull = open_pull(shop)
    model.before_end = lambda _: len(model.requests) == 1 and pull.push({"more.py": "x = 1\n"})
    desk.work()
    desk.work()
    assert is_reviewed_once(pull)
    assert desk.audit[-1]["commit"] == pull.head


def test_githubs_rate_limit_defers_a_job_without_using_up_attempts(desk, shop, github):
    desk.open()
    pull = open_pull(shop)
    github.fail(403, "GET .*/pulls/1$", times=4, headers={"Retry-After": "500"})
    for _ in range(4):
        desk.work()
        assert list(desk.queued.values()) == [500]
    desk.work()
    assert is_reviewed_once(pull)


def test_it_only_comments_whatever_the_settings_say(desk, shop, model):
    desk.open(
        {f"github.{power}": True for power in ("approve", "request_changes", "describe")} | {"fail_on": "nit"}
    )
    buggy, clean = open_pull(shop), shop.open_pull({"clean.py": "x = 1\n"})
    desk.work()
    assert desk.status.queue["done"] == 2
    assert [review.state for review in buggy.reviews + clean.reviews] == ["COMMENTED"]
    assert buggy.body == clean.body == ""


@pytest.mark.parametrize("limit", ["max_pull_files", "max_pull_lines"])
def test_an_oversized_pull_request_is_refused_before_any_fetch(desk, shop, github, limit):
    desk.open({f"daemon.{limit}": 1})
    pull = shop.open_pull({"a.py": "a = 1\n", "b.py": "b = 1\n"})
    desk.work()
    assert limit in ours(pull)[0]
    assert not [request for request in github.requests if request.is_git]
    assert not desk.queued


def test_a_full_disk_costs_the_mirrors_and_holds_jobs_back(desk, shop):
    desk.open()
    open_pull(shop)
    desk.work()
    mirrors = desk.cache / "mirrors"
    assert list(mirrors.glob("*.git"))

    desk.open({"cache_dir": str(desk.cache), "daemon.min_free_mb": 10**12})
    open_pull(shop)
    desk.work()
    assert desk.status.waiting == {"the disk is nearly full": 1}
    assert not list(mirrors.glob("*.git"))


@pytest.mark.parametrize(("days", "kept"), [(13, 1), (15, 0)])
def test_a_mirror_goes_after_two_idle_weeks(desk, shop, days, kept):
    desk.open()
    open_pull(shop)
    desk.work()
    for path in (desk.cache / "mirrors").iterdir():
        os.utime(path, (time.time() - days * 86_400,) * 2)
    disk.remove_old_mirrors(desk.settings)
    assert len(list(desk.cache.glob("mirrors/*.git"))) == kept


def test_a_job_never_goes_to_a_host_that_has_taken_the_place_of_its_own(desk, shop, github):
    desk.open()
    open_pull(shop)
    desk.poll()
    (job,) = desk.queued
    desk.database.run(desk.runner.queue.add, moved := replace(job, host="old.invalid"))
    github.requests.clear()
    desk.runner.run(moved)
    assert (desk.audit[-1]["detail"], github.requests) == ("skipped: old.invalid is no longer watched", [])


def test_guidelines_reach_only_their_own_repositories(desk, shop, model, tmp_path):
    for name in ("all", "Acme/owner", "acme/shop/own", "acme/till/sibling", "other/stranger"):
        file = tmp_path / "library" / f"{name}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"Rule of {file.stem}.\r\n", encoding="utf-8-sig")
    desk.open({"daemon.guidelines_dir": str(tmp_path / "library")})
    open_pull(shop)
    desk.work()
    assert re.findall(r"Rule of (\w+)\.", model.requests[0].text) == ["all", "owner", "own"]


def test_a_broken_settings_file_in_the_repository_is_told_on_the_pull_request(desk, shop):
    shop.commit({".breakswhen.toml": "max_cost = 99\n"})
    desk.open()
    pull = open_pull(shop)
    for _ in range(3):
        desk.work()
    assert "host-only" in ours(pull)[0]
