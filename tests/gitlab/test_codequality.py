import json
from dataclasses import replace

from breakswhen.findings import Finding, Review, Severity
from breakswhen.report import codequality

FINDING = Finding(
    "a.py", Severity.BLOCKING, "logic", 0.9, "Zero\x1b[2J fails", "f(0)", ("m:x",), line=7, id="one"
)


def entries(*args, **fields):
    return json.loads(codequality.render(Review(*args, **fields)))


def test_a_finding_has_the_fields_that_gitlab_requires():
    (entry,) = entries("complete", findings=(FINDING,))
    assert len(entry.pop("fingerprint")) == 64
    assert entry == {
        "check_name": "breakswhen/logic",
        "description": r"Zero\x1b[2J fails — breaks when: f(0)",
        "severity": "blocker",
        "location": {"path": "a.py", "lines": {"begin": 7}},
    }


def test_a_fingerprint_follows_its_finding_and_no_other():
    moved, other = replace(FINDING, line=None, claim="Reworded"), replace(FINDING, id="two")
    first, second, third = entries("complete", findings=(FINDING, moved, other))
    assert first["fingerprint"] == second["fingerprint"] != third["fingerprint"]
    assert second["location"]["lines"] == {"begin": 1}


def test_an_unfinished_review_is_not_an_empty_report():
    assert entries("complete") == []
    for status in ("partial", "failed"):
        (entry,) = entries(status, reasons=("the model timed out",))
        assert "the model timed out" in entry["description"]
