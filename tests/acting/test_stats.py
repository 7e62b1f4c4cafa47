"""`breakswhen stats`."""

import json
import subprocess
import sys
from dataclasses import replace
from datetime import date

import pytest

from breakswhen.budget import Call, Usage
from breakswhen.findings import Closed, Review, Severity
from breakswhen.stats.figures import statistics
from breakswhen.stats.ledger import ActivityLog
from breakswhen.stats.records import Activity, FindingRecord
from breakswhen.stats.reports import as_html, as_text
from support.bugs import aws_key
from support.model import finding
from support.reviews import variant

MONDAY = date(2026, 3, 2)


def paid(cost, *findings):
    return Review("complete", findings=findings, calls=(Call("a:b", "review", Usage(1, cost_usd=cost), 1),))


@pytest.fixture
def log(repo):
    return ActivityLog(repo.path / ".git/breakswhen")


def figures(repo, *flags):
    report = repo.run("stats", "--json", *flags).json
    return [report[name] for name in ("raised", "fixed", "dismissed", "open")]


def test_it_counts_a_review_a_fix_and_a_dismissal_once_each(repo, model, log):
    repo.edit("app.py", f"a = 1\nb = 1\nc = 1  # {aws_key()}\n")
    model.finds(finding("app.py", "a = 1", fix="a = 2"), finding("app.py", "b = 1", claim="Another"))
    numbers = {each["line"]: each["number"] for each in repo.run("review", "--json").json["findings"]}
    recorded = log.file.read_text()
    repo.run("review")
    assert log.file.read_text() == recorded
    assert figures(repo) == [3, 0, 0, 3]

    repo.run("fix", numbers[1], "--dry-run")
    repo.run("dismiss", numbers[2], "--reason", "It is meant")
    assert figures(repo) == [3, 0, 1, 2]
    repo.run("fix", numbers[1])
    repo.run("gc")
    assert figures(repo) == [3, 1, 1, 1]
    assert not any(text in log.file.read_text() for text in (aws_key(), "app.py", "Another", "It is meant"))


def test_figures_by_week_severity_category_and_confidence(repo, log):
    first, second = variant(1), variant(2, severity=Severity.NIT, category="style", confidence=0.6)
    log.add_review(paid(0.5, first), MONDAY.replace(day=8))
    log.add_review(replace(paid(0.25, second), closed=(Closed(first),)), MONDAY.replace(day=9))

    report = repo.run("stats", "--json").json

    assert (report["cost_usd"], report["cost_per_fix_usd"], report["acted_on"]) == (0.75, 0.75, 0.5)
    weeks = {week: (each["fixed"], each["cost_usd"]) for week, each in report["by_week"].items()}
    assert weeks == {"2026-03-02": (1, 0.5), "2026-03-09": (0, 0.25)}
    assert list(report["by_confidence"]) == ["0.9-1.0", "0.6-0.7"]
    assert (
        report["by_severity"]["nit"] == report["by_category"]["style"] == report["by_confidence"]["0.6-0.7"]
    )
    assert "50% acted on · $0.75 · $0.75 for each fixed bug" in repo.run("stats").stdout
    assert figures(repo, "--since", "2026-03-09") == [1, 0, 0, 1]


def test_a_silenced_finding_is_not_fixed_and_one_that_returns_is_open_again(repo, log):
    log.add_review(paid(None, variant(1), variant(2)), MONDAY)
    log.add_review(
        replace(paid(None), closed=(Closed(variant(1)), Closed(variant(2), silenced=True))), MONDAY
    )
    assert figures(repo) == [2, 1, 0, 1]
    log.add_review(paid(None, variant(1)), MONDAY)
    assert figures(repo) == [2, 0, 0, 2]
    assert repo.run("stats", "--json").json["cost_usd"] is None


@pytest.mark.parametrize(
    "damage", [b'{"format":1,"find', b'{"format":2}', b"\xff[]", b'{"format":1,"findings":[[1,2,3,4,5]]}']
)
def test_a_damaged_line_is_named_and_costs_no_other(repo, log, damage):
    log.add_review(paid(1, variant(1)), MONDAY)
    log.file.write_bytes(log.file.read_bytes() + damage)
    log.add_review(paid(1, variant(2)), MONDAY)
    report = repo.run("stats", "--json").json
    assert (report["raised"], report["cost_usd"], "left out 1 line" in report["notes"][0]) == (2, 2, True)


def test_two_writers_lose_nothing(log):
    script = """import sys, pathlib; from breakswhen.stats.ledger import ActivityLog
log = ActivityLog(pathlib.Path(sys.argv[1]))
for n in range(40): log.add_fate([f"{n}-{m}" for m in range(900)], "fixed")"""
    writers = [subprocess.Popen([sys.executable, "-c", script, log.folder]) for _ in range(2)]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert [len(json.loads(line)["fates"]) for line in log.file.read_text().split()] == [900] * 80


def floors(*groups):
    records = [
        FindingRecord("", "2026-03-02", severity, "logic", confidence, fate)
        for number, severity, confidence, fate in groups
        for _ in range(number)
    ]
    return [(each.setting, each.value) for each in statistics(Activity(tuple(records)), "").floors]


def test_a_floor_is_suggested_only_where_the_record_supports_it():
    good, noise = (20, "important", 0.9, "fixed"), (12, "important", 0.55, "dismissed")
    assert floors(good, noise) == [("min_confidence", 0.6)]
    assert floors(good, (12, "nit", 0.9, "dismissed")) == [("min_severity", "important")]
    assert floors(good, (9, *noise[1:])) == []
    assert floors(good, noise, (4, "important", 0.5, "fixed")) == []
    assert floors(good, noise, (1, "blocking", 0.5, "fixed")) == []
    assert floors(noise, (12, "important", 0.95, "dismissed")) == []


def test_the_page_stands_alone_and_its_text_stays_text(repo, log, tmp_path):
    log.add_review(paid(1, variant(1)), MONDAY)
    assert repo.run("stats", "--html", tmp_path / "stats.html").exit_code == 0
    page = (tmp_path / "stats.html").read_text()
    assert page.strip() == repo.run("stats", "--html").stdout.strip()
    assert '<i class="open" style="height: 100.0%">' in page
    assert not any(text in page for text in ("<script", "src=", "href=", "url("))

    odd = "<script>\x1b"
    stats = statistics(Activity((FindingRecord("", "2026-03-02", "nit", odd, 1),), notes=(odd,)), odd)
    assert ("<script" in as_html(stats), "\x1b" in as_html(stats) + as_text(stats)) == (False, False)


def test_a_new_clone_has_nothing_on_record_and_a_plain_folder_is_an_error(repo):
    assert repo.run("stats").stdout == "Nothing is on record for this clone.\n"
    assert "Nothing is on record" in repo.run("stats", "--html").stdout
    assert (figures(repo), repo.run("stats", "--json").json["cost_usd"]) == ([0, 0, 0, 0], 0)
    assert repo.run("stats", cwd="../home").exit_code == 2
