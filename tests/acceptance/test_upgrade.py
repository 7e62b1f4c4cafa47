"""What the first release stored still opens whole. That release itself wrote the files in `release-1`."""

import base64
import hashlib
import json
import sqlite3
import time
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from breakswhen.pull_requests import marker, stored
from support.bot import BEFORE, FAULTY, FEE, MENDED, REFUND, ZERO, state_of, summary
from support.daemon import Fleet
from support.model import finding

RELEASE = Path(__file__).with_name("release-1")
SUMMARY = (RELEASE / "summary.md").read_text()
HEAD = "780494bd0c5777df4eb7bb75b6a6afeada2f8e34"
TAX = "def tax(total):\n    return total * 20\n"
RATE = finding("tax.py", "    return total * 20", line=2, severity="blocking", claim="Twenty is no rate")


@pytest.fixture
def pull(github):
    """Reviewed by the release for $0.25. Finding 2 of 3 was muted, reviews paused and the glass broken."""
    shop = github.repository("acme/shop", {"refund.py": BEFORE})
    pull = shop.open_pull({"refund.py": REFUND, "fee.py": FEE, "tax.py": TAX})
    pull.comment(github.me, SUMMARY)
    inline = json.loads((RELEASE / "inline.json").read_text())
    pull.review(github.me, body=inline["review"])
    for thread in inline["threads"]:
        pull.start_thread(github.me, thread["body"], thread["path"], thread["line"])
    return pull


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_all_but_the_cache_of_a_marker_is_kept():
    text = SUMMARY.split()[3]
    written = json.loads(zlib.decompress(base64.b64decode(text)))["value"]
    del written["blocking"]  # It follows from the findings.
    for cached in ("key", "trees", "seen", "overview", "scans"):
        del written["history"][cached]
    state = marker.decode(marker.encode(marker.decode(text)))
    assert holds(stored.to_data(state), written)
    assert (state.overridden_by(HEAD), state.history.spent.cost_usd) == ("maintainer", 0.25)
    assert [each.fate for each in state.activity("2027-01-04").findings] == ["dismissed", "open", "open"]


def test_a_pause_a_mute_the_numbers_and_the_threads_outlive_the_upgrade(reviewer, pull, model):
    reviewer.configure(check=True)
    assert "paused" in reviewer.act(pull.event("synchronize")).stdout
    model.finds(RATE, ZERO, fixed=[])
    reviewer.is_told(pull, "@breakswhen review")
    for words in ("Blocking 1:", "Important 3:", "1 muted", "**Paused:**", "max_findings=7", HEAD, "2 calls"):
        assert words in summary(pull)
    assert (RATE["claim"] in summary(pull), len(pull.threads), len(pull.reviews)) == (False, 3, 1)

    pull.push({"refund.py": REFUND.replace(FAULTY, MENDED)})
    model.finds(fixed=[1])
    reviewer.is_told(pull, "@breakswhen review")
    assert [thread.path for thread in pull.threads if thread.resolved] == ["refund.py"]
    assert pull.checks[-1].conclusion == "success"


def test_a_finding_of_the_release_is_muted_without_a_model(reviewer, pull, model):
    assert reviewer.is_told(pull.threads[0], "won't fix") == "Muted finding 1."
    review = state_of(pull).review
    assert ([each.number for each in review.findings], review.tripped, model.requests) == ([3], False, [])


def test_what_the_release_spent_counts_towards_the_cap(reviewer, pull, model):
    reviewer.configure(max_pull_request_tokens=250_200)
    reviewer.handle(pull, pull.comment("maintainer", "@breakswhen review"))
    assert ("100 tokens left" in summary(pull), model.requests) == (True, [])


def test_a_learning_issue_still_mutes_and_grows(reviewer, github, model):
    body = (RELEASE / "learning-issue.md").read_text()
    shop = github.repository("acme/shop", {"refund.py": BEFORE})
    issue = shop.open_issue("Findings that breakswhen has been told to ignore", body, github.me)
    later = shop.open_pull({"refund.py": REFUND, "tax.py": TAX})
    reviewer.configure(learn=True)
    model.finds(RATE, ZERO)
    reviewer.act(later.event())
    assert [thread.path for thread in later.threads] == ["refund.py"]
    reviewer.is_told(later, "@breakswhen ignore 1")
    assert set(body.split("\n")) < set(issue.body.split("\n"))


def test_the_daemon_runs_the_job_that_was_waiting_with_the_mutes_that_it_kept(tmp_path, env, github, model):
    def record_key(url):
        parts = [url, "Tags(login='github-actions[bot]', instance='default')"]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    pull = github.repository("acme/shop", {"refund.py": BEFORE}).open_pull({"refund.py": REFUND})
    order = pull.comment("maintainer", "@breakswhen full review")
    order.id = 4294968411
    (tmp_path / "fleet/state").mkdir(parents=True)
    with closing(sqlite3.connect(tmp_path / "fleet/state/daemon.sqlite")) as db, db:
        db.executescript((RELEASE / "daemon.sql").read_text())
        # The stand-in has another port today, and records lapse after 90 days.
        key, data = db.execute("SELECT key, data FROM records").fetchone()
        assert key == record_key(json.loads(data)["value"]["summary"]["url"].partition("#")[0])
        db.execute("UPDATE records SET key = ?, changed = ?", (record_key(pull.url), time.time()))
    model.finds(ZERO)
    with Fleet(tmp_path / "fleet", env, github) as fleet:
        fleet.start()
        fleet.finish(4)
        # That release kept no target branch, so one more job finds out that it has not changed.
        ends = fleet.query("SELECT state, key LIKE '% retarget %' FROM jobs ORDER BY state")
        assert ends == [*[("done", False)] * 3, ("skipped", True)]
    assert (len(model.requests), pull.threads, order.reactions[-1][1]) == (1, [], "+1")
    assert ("1 muted" in summary(pull), "in all, 2 calls" in summary(pull)) == (True, True)
