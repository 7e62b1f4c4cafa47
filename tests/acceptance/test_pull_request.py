"""A pull request's life, against the stand-in for GitHub. Each event gets a fresh runner with no cache."""

import copy
import itertools
import os

import pytest

from support.github.runner import run_action, run_command
from support.model import finding

AVERAGE = "def average(prices):\n    return sum(prices) / len(prices)\n"
SAFE_AVERAGE = "def average(prices):\n    return sum(prices) / max(1, len(prices))\n"
REFUND = "def refund(order, requested):\n    return requested or order.total\n"
HEADER = '"""Totals."""\n\nCURRENCY = "EUR"\n\n\n'
BUGS = [
    finding(
        "totals.py", "    return sum(prices) / len(prices)", severity="blocking", claim="Empty orders crash"
    ),
    finding(
        "refunds.py",
        "    return requested or order.total",
        claim="A refund of zero becomes a full refund",
        breaks_when="refund(order, 0) returns order.total",
    ),
]
SETTINGS = "github.check = true"
FAULTS = [(502, False), (502, True), (403, False), (429, False)]
"""A status, and whether the request takes effect all the same."""

exhaustive = pytest.mark.skipif(
    not os.environ.get("TEST_ALL_PROGRAMS"), reason="slow; set TEST_ALL_PROGRAMS=1"
)


@pytest.fixture
def reviewer(model):
    """A model that raises each bug that it is shown, every time, and says when the first is mended."""

    def answer(request):
        is_mended = "max(1, len(prices))" in request.text
        shown = [bug for bug in BUGS[is_mended:] if bug["quote"] in request.text]
        return {"summary": "", "findings": shown, "fixed": [1] if is_mended else []}

    model.answers(answer)
    return model


def snapshot(pull):
    """A function that takes back whatever is posted to `pull` from now on."""
    comments = [*pull.comments, *(comment for thread in pull.threads for comment in thread.comments)]
    saved = [(thing, copied(vars(thing))) for thing in (pull, pull.repository, *pull.threads, *comments)]
    return lambda: [vars(thing).update(copied(attributes)) for thing, attributes in saved]


def copied(attributes):
    return {
        name: copy.copy(value) if isinstance(value, list) else value for name, value in attributes.items()
    }


def life(github, model, deliveries):
    """Opened, pushed, force-pushed, rebased and fixed.

    `deliveries` is given an event and a way to undo its effects, and yields each job that it runs for it.
    """
    shop = github.repository("acme/shop", {"totals.py": HEADER})
    pull = shop.open_pull({"totals.py": HEADER + AVERAGE}, title="Add averages")

    def expect(action, *, calls, threads, check):
        before, restore = len(model.requests), snapshot(pull)
        for job in deliveries(pull.event(action), restore):
            assert (job.outputs["status"], job.exit_code) == ("complete", int(check == "failure")), job.log
            assert len(model.requests) - before == calls
            assert len(pull.comments) == 1
            assert [(thread.path, thread.resolved) for thread in pull.threads] == threads
            assert [run.conclusion for run in pull.checks] == [check]
            assert all(
                len({c.body for c in thread.comments}) == len(thread.comments) for thread in pull.threads
            )
            before = len(model.requests)
        return job

    both = [("totals.py", False), ("refunds.py", False)]
    expect("opened", calls=1, threads=both[:1], check="failure")
    [summary] = pull.comments
    assert "Empty orders crash" in summary.body

    pull.push({"refunds.py": REFUND})
    expect("synchronize", calls=1, threads=both, check="failure")

    pull.force_push()
    expect("synchronize", calls=0, threads=both, check="failure")

    shop.commit({"totals.py": "# Moves every line down.\n" + HEADER, "theirs.py": "THEIRS = 1 / 0\n"})
    pull.rebase({"totals.py": "# Moves every line down.\n" + HEADER + AVERAGE})
    rebased = expect("synchronize", calls=0, threads=both, check="failure")
    assert "\n::error file=totals.py,line=8," in rebased.log

    pull.push({"totals.py": "# Moves every line down.\n" + HEADER + SAFE_AVERAGE})
    expect("synchronize", calls=1, threads=[("totals.py", True), ("refunds.py", False)], check="success")
    assert pull.comments == [summary]
    assert "fixed" in summary.body.lower()
    assert len(pull.reviews) == 2
    assert not any("THEIRS" in request.text for request in model.requests)


def test_a_pull_requests_life_through_the_action(github, env, reviewer):
    life(github, reviewer, lambda event, _: [run_action(github, env, event, {"settings": SETTINGS})])


@pytest.mark.parametrize(("status", "after"), FAULTS)
def test_with_every_request_failing_at_its_first_try(repo, github, reviewer, status, after):
    repo.configure_host(SETTINGS)
    events = itertools.count()

    def deliveries(event, _):
        tried = set()

        def is_first_try(request):
            new = {(str(request), str(request.query), request.data)} - tried
            tried.update(new)
            return bool(new) and not request.is_git

        # A fetch is several requests, and starts over after each failure. Each event fails another of them.
        github.faults.clear()
        faults = [
            github.fail(status, r"\.git/", skip=next(events)),
            github.fail(status, is_first_try, times=99, after=after),
        ]
        yield run_command(repo, github, event)
        assert all(fault.hits for fault in faults)

    life(github, reviewer, deliveries)


@exhaustive
@pytest.mark.parametrize(("status", "after"), FAULTS)
def test_with_each_request_failing_in_turn(repo, github, reviewer, status, after):
    repo.configure_host(SETTINGS)

    def deliveries(event, restore):
        for position in itertools.count():
            fault = github.fail(status, skip=position, after=after)
            yield run_command(repo, github, event)
            github.faults.clear()
            if not fault.hits:
                return
            restore()

    life(github, reviewer, deliveries)


@exhaustive
def test_with_an_outage_from_each_request_in_turn_and_a_second_attempt(repo, github, reviewer, tmp_path):
    repo.configure_host(SETTINGS)

    def deliveries(event, restore):
        for position in itertools.count():
            cache = str(tmp_path / f"cache-{github.new_id()}")
            fault = github.fail(429, lambda request: not request.is_git, skip=position, times=999, after=True)
            run_command(repo, github, event, XDG_CACHE_HOME=cache)
            github.faults.clear()
            yield run_command(repo, github, event, XDG_CACHE_HOME=cache)
            if not fault.hits:
                return
            restore()

    life(github, reviewer, deliveries)


def test_many_findings_are_one_review_and_a_limited_post_is_repeated_for_free(repo, github, model):
    lines = [f"share_{index} = total / counts[{index}]" for index in range(65)]
    words = ["".join(letters) * 3 for letters in itertools.product("abcdefghi", repeat=2)]
    model.finds(
        *(
            finding("shares.py", line, line=2 * n + 1, claim=f"{words[n]} fails")
            for n, line in enumerate(lines)
        )
    )
    pull = github.repository().open_pull({"shares.py": "\n\n".join(lines) + "\n"})
    command = ("review", pull.name, "--post", "--max-findings", 65)
    github.fail(403, "POST .*/reviews", headers={"Retry-After": "900"})
    limited = repo.run(*command)
    assert (limited.exit_code, pull.threads) == (3, [])
    assert "try again in 900 seconds" in limited.stderr
    assert repo.run(*command).exit_code == 0
    assert (len(model.requests), len(pull.comments), len(pull.reviews), len(pull.threads)) == (1, 1, 1, 65)


def test_a_pending_review_stays_and_the_findings_are_still_told(repo, github, reviewer):
    pull = github.repository().open_pull({"totals.py": AVERAGE})
    draft = pull.review(github.me, "PENDING", "Unfinished thoughts")
    assert repo.run("review", pull.name, "--post").exit_code == 0
    assert (pull.reviews, draft.state) == ([draft], "PENDING")
    assert "Empty orders crash" in pull.comments[0].body
