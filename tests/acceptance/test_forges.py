"""One story, told on each forge: real Gitea, and the stand-ins for GitHub and GitLab."""

import os
import re
from collections import Counter

import pytest

from support.beds import Mark, on_gitlab_and_gitea
from support.model import finding

HEADER = '"""Totals."""\n\nCURRENCY = "EUR"\n\n\n'
AVERAGE = "def average(prices):\n    return sum(prices) / len(prices)\n"
SAFE_AVERAGE = "def average(prices):\n    return sum(prices) / max(1, len(prices))\n"
REFUND = "def refund(order, requested):\n    return requested or order.total\n"
CRASH = finding("totals.py", AVERAGE.splitlines()[1], severity="blocking", claim="Empty orders crash")
ZERO = finding(
    "refunds.py", REFUND.splitlines()[1], claim="A refund of zero is a full refund", breaks_when="0"
)


@pytest.fixture
def careful(model):
    """A model that raises each bug that it is shown, and says so when the first is mended."""

    def answer(request):
        is_mended = SAFE_AVERAGE.splitlines()[1] in request.text
        fixed = re.findall(r"(?m)^#(\d+) totals\.py:", request.text) if is_mended else []
        bugs = [
            bug for bug in (CRASH, ZERO) if bug["quote"] in request.text and not (is_mended and bug is CRASH)
        ]
        return {"summary": "", "findings": bugs, "fixed": [*map(int, fixed)]}

    model.answers(answer)
    return model


def story(bed, model, deliver):
    bed.configure(check=True)
    pull = bed.repository({"totals.py": HEADER}).open_pull({"totals.py": HEADER + AVERAGE})

    def expect(*, calls, marks, gate):
        before = len(model.requests)
        run = deliver(pull)
        assert run.exit_code == int(gate == "failure"), run.stdout + run.stderr
        assert len(model.requests) - before == calls
        assert (len(pull.comments), bed.marks(pull), bed.gate(pull)) == (1, marks, [gate])

    crash, zero = Mark("totals.py", 7), Mark("refunds.py", 2)
    expect(calls=1, marks=[crash], gate="failure")
    first = bed.summary(pull)
    assert "Empty orders crash" in first.body

    pull.push({"refunds.py": REFUND})
    expect(calls=1, marks=[crash, zero], gate="failure")

    pull.force_push()
    expect(calls=0, marks=[crash, zero], gate="failure")

    pull.push({"totals.py": HEADER + SAFE_AVERAGE})
    expect(calls=1, marks=[Mark("totals.py", 7, closed=True), zero], gate="success")
    assert "1 fixed" in bed.summary(pull).body

    writes = len(bed.server.writes)
    assert deliver(pull, pull.comment("outsider", "@breakswhen pause")).exit_code == 0
    assert (len(bed.server.writes), len(pull.comments)) == (writes, 2)

    assert deliver(pull, pull.comment("maintainer", "@breakswhen ignore 2")).exit_code == 0
    assert (len(pull.comments), len(model.requests)) == (4, 3)
    assert "1 muted" in bed.summary(pull).body
    assert bed.summary(pull).id == first.id


def test_a_pull_requests_life(bed, careful):
    story(bed, careful, bed.deliver)


def test_a_finding_that_comes_back_gets_one_live_comment_again(bed, careful):
    pull = bed.repository({"totals.py": HEADER}).open_pull({"totals.py": HEADER + AVERAGE})
    bed.deliver(pull)
    for code in (SAFE_AVERAGE, AVERAGE):
        pull.push({"totals.py": HEADER + code})
        bed.deliver(pull)
    bed.deliver(pull)
    assert bed.marks(pull) == [Mark("totals.py", 7, closed=True), Mark("totals.py", 7)]


@pytest.mark.parametrize("rest", [{}, {"other.py": "x = 1\n"}])
def test_a_finding_that_leaves_the_change_is_closed_but_not_called_fixed(bed, careful, rest):
    shop = bed.repository({"totals.py": HEADER})
    pull = shop.open_pull({"refunds.py": REFUND, **rest})
    bed.deliver(pull)
    pull.push({"refunds.py": None})
    bed.deliver(pull)
    (comment,) = pull.line_comments if bed.kind == "gitea" else pull.threads
    assert bed.marks(pull) == [Mark("refunds.py", 2, closed=True)]
    assert ("No longer in this change." in comment.body, "Fixed" in comment.body) == (True, False)
    stats = bed.repo.run("stats", "--json", "--repo", shop.url).json
    assert [stats[each] for each in ("raised", "fixed", "open", "gone")] == [1, 0, 0, 1]

    pull.push({"refunds.py": REFUND})
    bed.deliver(pull)
    assert bed.marks(pull)[1:] == [Mark("refunds.py", 2)]


def test_with_each_request_failing_once(bed, careful):
    """A write takes effect although it seems to fail."""

    def deliver(pull, comment=None):
        tried = set()

        def is_first_try(request):
            key = str(request) if request.is_git else (str(request), str(request.query), request.data)
            is_new = key not in tried
            tried.add(key)
            return is_new

        fault = bed.server.fail(502, is_first_try, times=99, after=True)
        run = bed.deliver(pull, comment)
        bed.server.faults.clear()
        assert fault.hits >= 3
        return run

    story(bed, careful, deliver)


@pytest.mark.skipif(not os.environ.get("TEST_ALL_PROGRAMS"), reason="slow; set TEST_ALL_PROGRAMS=1")
def test_with_a_run_ended_by_an_outage_at_each_request_in_turn(bed, careful, tmp_path):
    """Each run gets one request further than the last. That request takes effect, and ends the run."""

    def deliver(pull, comment=None):
        ended_a_run = set()
        while True:
            counts = Counter()

            def is_new(request, counts=counts):
                counts[name := f"{request} {request.query}"] += 1
                is_untried = not request.is_git and (name, counts[name]) not in ended_a_run
                ended_a_run.add((name, counts[name]))
                return is_untried

            fault = bed.server.fail(429, is_new, after=True, headers={"Retry-After": "900"})
            run = bed.deliver(pull, comment, XDG_CACHE_HOME=str(tmp_path / "lasting"))
            bed.server.faults.clear()
            if not fault.hits:
                return run

    story(bed, careful, deliver)


@pytest.mark.parametrize("ahead_of_the_summary", [True, False])
def test_a_push_takes_at_most_twenty_requests_among_500_comments(bed, careful, ahead_of_the_summary):
    bed.configure(check=True)
    pull = bed.repository({"totals.py": HEADER}).open_pull({"totals.py": HEADER + AVERAGE})
    steps = [lambda: bed.chatter(pull, 500), lambda: bed.deliver(pull)]
    for step in steps if ahead_of_the_summary else reversed(steps):
        step()
    pull.push({"totals.py": HEADER + SAFE_AVERAGE, "refunds.py": REFUND})
    if bed.kind == "gitlab":
        pull.run_pipeline(test="running")
    bed.server.requests.clear()
    assert bed.deliver(pull).exit_code == 0
    asked = [str(each) for each in bed.server.requests if not each.is_git]
    assert bed.marks(pull) == [Mark("totals.py", 7, closed=True), Mark("refunds.py", 2)]
    print(f"{bed.kind}: {len(asked)} requests, and {len(bed.server.requests) - len(asked)} by git")
    assert len(asked) <= 20, "\n".join(asked)


def test_comments_stand_on_added_removed_and_unchanged_lines_of_a_renamed_file(bed, model):
    lines = [f"step_{n} = run({n})" for n in range(1, 31)]
    after = ["import os", *lines[:9], "risky = total / count", *lines[9:19], *lines[20:]]
    pull = bed.repository({"old.py": "\n".join([*lines, ""])}).open_pull(
        {"old.py": None, "new.py": "\n".join([*after, ""])}
    )
    model.finds(
        finding("new.py", "risky = total / count", line=11, claim="A count of zero crashes"),
        finding("new.py", "step_11 = run(11)", line=13, claim="Nothing guards this step now"),
        finding("new.py", "step_20 = run(20)", line=22, claim="Removing it skips the audit"),
        finding("new.py", "step_30 = run(30)", line=31, claim="Too far from any edit to be shown"),
    )
    assert bed.repo.run("review", pull.url, "--post").exit_code == 0
    assert set(bed.marks(pull)) == {Mark("new.py", 11), Mark("new.py", 13), Mark("new.py", -20)}
    assert "Too far from any edit" in bed.summary(pull).body


def test_a_dry_run_of_all_open_pull_requests_a_forks_too_writes_nothing(bed, careful):
    shop = bed.repository({"totals.py": HEADER})
    shop.open_pull({"totals.py": HEADER + AVERAGE})
    shop.open_pull({"refunds.py": REFUND}, fork=True)
    run = bed.repo.run("review", "--all-open", "--repo", shop.url, "--dry-run")
    assert run.exit_code == 0, run.stderr
    assert all(bug["claim"] in run.stdout for bug in (CRASH, ZERO))
    assert not bed.server.writes


def test_a_marker_that_someone_else_has_edited_is_not_trusted(bed, careful):
    pull = bed.repository({"totals.py": HEADER}).open_pull({"totals.py": HEADER + AVERAGE})
    bed.deliver(pull)
    bed.deliver(pull)
    assert len(careful.requests) == 1
    summary = bed.summary(pull)
    summary.edit("maintainer", summary.body.replace("Empty orders crash", "All is well"))
    bed.deliver(pull)
    assert len(careful.requests) == 2
    assert "edited the summary" in bed.summary(pull).body
    bed.deliver(pull)
    assert len(careful.requests) == 2


def test_the_cap_on_a_pull_request_holds_across_fresh_runners(bed, careful):
    pull = bed.repository({"totals.py": HEADER}).open_pull({"totals.py": HEADER + AVERAGE})
    bed.deliver(pull)
    bed.configure(max_pull_request_tokens=100)
    pull.push({"refunds.py": REFUND})
    assert bed.deliver(pull).exit_code == 3
    assert len(careful.requests) == 1
    assert "had 0 tokens left" in bed.summary(pull).body


@on_gitlab_and_gitea
def test_a_description_an_approval_a_linked_issue_and_a_learned_mute(bed, model):
    bed.configure(describe=True, learn=True, linked_issues=True, approve=True)
    shop = bed.repository({"totals.py": HEADER})
    shop.open_issue("Refunds", "A refund of nothing must pay nothing.")
    first = shop.open_pull({"refunds.py": REFUND}, title="Fixes #1")
    model.finds(ZERO, summary="Adds refunds.")
    bed.deliver(first)
    assert any("must pay nothing" in request.text for request in model.requests)
    assert "Adds refunds." in first.description
    assert not first.approvers

    bed.deliver(first, first.comment("maintainer", "@breakswhen ignore 1"))
    second = shop.open_pull({"refunds.py": REFUND})
    bed.deliver(second)
    assert (bed.marks(second), len(second.approvers)) == ([], 1)

    model.finds(CRASH)
    second.push({"totals.py": HEADER + AVERAGE})
    bed.deliver(second)
    assert not second.approvers


@on_gitlab_and_gitea
def test_a_wrong_token_host_or_permission_names_its_remedy(bed, careful):
    pull = bed.repository({"totals.py": HEADER}).open_pull({"totals.py": HEADER + AVERAGE})
    token, url = f"{bed.kind.upper()}_TOKEN", f"BREAKSWHEN_{bed.kind.upper()}_URL"

    def error(target=pull.url, **env):
        run = bed.repo.run("review", target, "--post", env=env)
        assert run.exit_code in (2, 3), run.stdout
        return " ".join(run.stderr.split())

    assert f"set {token} to one with the scope" in error(**{token: None})
    assert f"{token} is wrong, has expired" in error(**{token: "not-a-token"})
    assert f"{token} needs the scope" in error(**{token: bed.server.read_only_token()})
    assert "the token may read that repository" in error(pull.url.replace("shop", "typo"))
    root = bed.server.url.removesuffix(bed.server.path)
    assert f"correct `{bed.kind}.url`" in error(pull.url.replace(bed.server.url, root), **{url: root})

    bed.server.requests.clear()
    assert f"set {url}=https://localhost" in error(pull.url.replace("127.0.0.1", "localhost"))
    assert not bed.server.requests


@on_gitlab_and_gitea
def test_a_token_follows_no_redirect_to_another_host(bed):
    pull = bed.repository({"totals.py": HEADER}).open_pull({"totals.py": HEADER + AVERAGE})
    bed.server.fail(307, headers={"Location": pull.url.replace("127.0.0.1", "localhost")})
    assert "another host" in bed.repo.run("review", pull.url).stderr
    assert len(bed.server.requests) == 1


@pytest.mark.parametrize("kind", ["gitlab", "gitea"])
def test_plain_http_is_refused_beyond_loopback(kind):
    from breakswhen.errors import UsageError
    from support.beds import connect

    environ = {f"BREAKSWHEN_{kind.upper()}_URL": "http://forge.invalid", f"{kind.upper()}_TOKEN": "dummy"}
    with pytest.raises(UsageError, match="https://"), connect(kind, environ):
        pass
