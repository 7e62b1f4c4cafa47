from contextlib import nullcontext
from datetime import UTC, datetime

import pytest
import sqlalchemy

from breakswhen.daemon.schedule import Schedule
from breakswhen.forges.errors import ForgeError
from breakswhen.forges.values import RateLimit
from breakswhen.settings.daemon import Polling
from support.daemon import is_reviewed_once, open_pull, ours
from support.github import GitHub


def keys(desk):
    desk.poll()
    return sorted(job.key.removeprefix(f"{desk.host}/acme/shop") for job in desk.queued)


def test_a_first_start_takes_up_no_backlog_but_a_draft_in_it_once_ready(desk, shop, github):
    old, draft = open_pull(shop), open_pull(shop, draft=True)
    old.comment("maintainer", "@breakswhen review")
    github.advance(1)
    desk.open()
    old.comment("maintainer", "Any news?")
    assert keys(desk) == []

    draft.update(draft=False)
    assert keys(desk) == ["#2 opened"]


def test_an_empty_listing_at_the_first_start_does_not_make_the_backlog_new(desk, shop, github):
    old = open_pull(shop)
    github.advance(1)
    github.fail(200, "GET .*/pulls$", body=[])
    desk.open()
    old.push({"more.py": "x = 1\n"})
    assert keys(desk) == []


def test_pushes_to_the_newest_pull_request_do_not_trigger_again(desk, shop, github, model):
    desk.open()
    pull = open_pull(shop)
    desk.work()
    for number in range(3):
        github.advance(100)
        pull.push({"more.py": f"x = {number}\n"})
        desk.work()
    for draft in (True, False):
        pull.update(draft=draft)
        desk.work()
    assert len(model.requests) == len(desk.audit) == 1


def test_a_degraded_github_does_not_get_one_commit_reviewed_again(desk, shop, github, model):
    desk.open()
    pull = open_pull(shop)
    desk.work()
    for body in ([], {"message": "Something went wrong"}, [{"id": 1}]):
        pull.touch()
        fault = github.fail(200, "GET .*/(pulls|reviews|comments)$", times=99, body=body)
        with pytest.raises(ForgeError) if body else nullcontext():
            desk.work()
        github.faults.remove(fault)
        desk.open().work()
    assert len(model.requests) == 1
    assert is_reviewed_once(pull)


def test_only_allowed_ids_count_and_write_permission_is_not_enough(desk, shop):
    shop.grant("colleague")
    desk.open()
    pull = open_pull(shop, author="colleague")
    pull.comment("colleague", "@breakswhen review")
    pull.comment("maintainer", "Looks fine to me")
    shop.open_issue("Not a pull request").comment("maintainer", "@breakswhen review")
    assert keys(desk) == []

    inline = pull.start_thread("maintainer", "@breakswhen why?", "app.py", 1).comments[0]
    assert keys(desk) == [f"#1 mention inline {inline.id}"]


def test_every_page_is_read(desk, shop):
    pull = open_pull(shop)
    desk.open()
    mention = pull.comment("maintainer", "@breakswhen review")
    for _ in range(120):
        pull.comment("author", "Bump")
    assert keys(desk) == [f"#1 mention {mention.id}"]


@pytest.mark.parametrize("skew", [-86_400, 86_400])
def test_watermarks_follow_githubs_clock_and_not_ours(desk, shop, github, skew):
    github.advance(skew)
    old = open_pull(shop)
    old.comment("maintainer", "@breakswhen review")
    github.advance(1)
    desk.open()
    open_pull(shop)
    mention = old.comment("maintainer", "@breakswhen help")
    assert keys(desk) == [f"#1 mention {mention.id}", "#2 opened"]


def test_a_watermark_does_not_move_unless_the_job_is_stored(desk, shop):
    desk.open()
    open_pull(shop)
    desk.database.run(
        lambda db: db(
            "CREATE TRIGGER full BEFORE INSERT ON workflow_status BEGIN SELECT RAISE(ABORT, 'full'); END"
        )
    )
    with pytest.raises(sqlalchemy.exc.IntegrityError):
        desk.poll()
    desk.database.run(lambda db: db("DROP TRIGGER full"))
    assert keys(desk) == ["#1 opened"]


def test_idle_polls_are_free_even_after_a_restart(desk, shop, github):
    open_pull(shop).comment("author", "Hello")
    desk.open()
    used, asked = github.counted, len(github.requests)
    assert not desk.poll()
    desk.open()
    assert (github.counted, len(github.requests)) == (used, asked + 6)


def test_a_pull_request_made_a_draft_before_its_turn_is_reviewed_once_ready(desk, shop):
    desk.open()
    pull = open_pull(shop)
    desk.poll()
    pull.update(draft=True)
    desk.work()
    assert not ours(pull)

    pull.update(draft=False)
    desk.work()
    assert is_reviewed_once(pull)


def conclusions(pull):
    return [check.conclusion for check in pull.checks]


def test_each_change_of_target_is_reviewed(desk, shop, github):
    desk.open({"github.check": True})
    pull = open_pull(shop)
    desk.work()
    for target in ("release", "main", "release"):
        github.advance(100)
        pull.retarget(target)
        desk.work()
    assert [(each["cause"], each["outcome"]) for each in desk.audit[1:]] == [("retarget", "done")] * 3
    assert conclusions(pull) == ["success", *["action_required", "success"] * 3]


def test_an_outsiders_change_of_target_loses_its_pass_and_costs_nothing(desk, shop, github, model):
    desk.open({"github.check": True})
    reviewed, other = open_pull(shop, author="outsider"), open_pull(shop, author="outsider")
    reviewed.comment("maintainer", "@breakswhen review")
    desk.work()
    github.advance(100)
    for pull in (reviewed, other):
        pull.retarget("release")
    desk.work()
    assert (conclusions(reviewed), len(model.requests)) == (["success", "action_required"], 1)
    assert (other.checks, other.comments) == ([], [])


@pytest.mark.parametrize("pushed_first", [False, True])
def test_a_push_that_a_draft_hid_is_reviewed_once_it_is_ready(desk, shop, github, pushed_first):
    desk.open({"daemon.pushes.review": pushed_first})
    pull = open_pull(shop)
    desk.work()
    steps = [lambda: pull.update(draft=True), lambda: pull.push({"more.py": "x = 1\n"})]
    for step in reversed(steps) if pushed_first else steps:
        step()
        desk.poll()
    desk.work()
    pull.update(draft=False)
    desk.work()
    assert (desk.audit[-1]["cause"], desk.audit[-1]["commit"]) == ("ready", pull.head)


def test_pushes_wait_for_enough_commits_and_quiet_minutes(desk, shop, model):
    desk.open({"daemon.pushes.review": True, "daemon.pushes.commits": 3, "daemon.pushes.minutes": 5})
    pull = open_pull(shop)
    desk.work()
    pull.push({"a.py": "a = 1\n"})
    desk.work()
    assert "1 of the 3 commits" in desk.audit[-1]["detail"]

    for name in "bcd":
        pull.push({f"{name}.py": f"{name} = 1\n"})
        desk.poll()
    assert list(desk.queued.values()) == [300] * 3
    desk.work()
    assert len(model.requests) == 2
    assert desk.audit[-1]["commit"] == pull.head


def test_it_works_as_an_app_on_enterprise_server(desk, tmp_path):
    with GitHub(tmp_path / "enterprise", enterprise=True) as github:
        shop, (app_id, key) = (
            github.repository("acme/shop", {"app.py": "share = 1\n"}),
            github.app("reviewer"),
        )
        (tmp_path / "key.pem").write_text(key)
        desk.fleet.github = github
        desk.fleet.env |= {"BREAKSWHEN_GITHUB_API_URL": github.api_url, "GH_TOKEN": ""}
        desk.open({"daemon.app_id": app_id, "daemon.app_key_file": str(tmp_path / "key.pem")})
        pull = open_pull(shop)
        desk.work()
    assert [comment.author.login for comment in pull.comments] == ["reviewer[bot]"]


def waits(schedule, polls, at=None):
    """The seconds between polls, each made as soon as it is due. `at` gives the news of some."""
    now, found = 0, []
    for index in range(polls):
        schedule.polled(now, **{"changed": False, "rate": None} | (at or {}).get(index, {}))
        found.append(schedule.seconds_left(now))
        now += found[-1]
    return found


def test_polling_slows_when_idle_and_speeds_up_on_news():
    found = waits(Schedule(["a/b"], Polling()), 16, at={14: {"changed": True}})
    assert found[:14] == sorted(found[:14])
    assert (found[0], found[13], found[14]) == (10, 600, 10)


def test_polling_is_slowest_near_the_rate_limit():
    nearly = RateLimit(5_000, 900, datetime.now(UTC))
    assert waits(Schedule(["a/b"], Polling()), 1, at={0: {"changed": True, "rate": nearly}}) == [600]


def test_many_repositories_are_polled_within_the_secondary_limit():
    assert sum(waits(Schedule([f"a/{number}" for number in range(1_000)], Polling()), 300)) > 60
