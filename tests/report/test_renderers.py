import json
from dataclasses import replace

import click
import jsonschema
import pytest

from breakswhen.findings import Coverage, Overview, Proof, Scan
from breakswhen.report import json as json_report
from breakswhen.report import markdown, sarif, terminal
from support.programs import TOOLS, missing
from support.reviews import CLEAN, EVERYTHING, FAILED, ORDINARY, REFUND, variant

REVIEWS = {"clean": CLEAN, "ordinary": ORDINARY, "failed": FAILED, "everything": EVERYTHING}
ALL_OF_IT = {"show_hidden": True, "usage_detail": True, "prompts": True}
GREEN = "\x1b[32m"


@pytest.mark.parametrize("name", REVIEWS)
@pytest.mark.parametrize("renderer", [terminal, markdown], ids=["terminal", "markdown"])
def test_reports_for_people(renderer, name, snapshot):
    assert renderer.render(REVIEWS[name], **ALL_OF_IT if name == "everything" else {}) == snapshot


@pytest.mark.parametrize("renderer", [json_report, sarif], ids=["json", "sarif"])
def test_reports_for_programs(renderer, snapshot):
    assert renderer.render(ORDINARY) == snapshot


@pytest.mark.programs
@pytest.mark.parametrize("name", REVIEWS)
def test_sarif_is_valid(name):
    file = TOOLS / "sarif/schema.json"
    schema = json.loads(file.read_text(encoding="utf-8")) if file.exists() else missing("the SARIF schema")
    jsonschema.Draft4Validator(schema).validate(json.loads(sarif.render(REVIEWS[name])))


def test_sarif_tells_of_an_incomplete_review_a_cwe_and_an_odd_path():
    (run,) = json.loads(sarif.render(EVERYTHING))["runs"]
    (invocation,) = run["invocations"]
    assert invocation["executionSuccessful"] is False
    assert "billing/ledger.py" in json.dumps(invocation["toolExecutionNotifications"])
    result = run["results"][1]
    (rule,) = (rule for rule in run["tool"]["driver"]["rules"] if rule["id"] == result["ruleId"])
    assert "external/cwe/cwe-862" in rule["properties"]["tags"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "api/view%20s.py"


@pytest.mark.parametrize("status", ["partial", "failed", "skipped"])
def test_only_a_complete_review_looks_like_a_pass(status):
    assert GREEN in terminal.render(CLEAN, color=True)
    review = replace(CLEAN, status=status, closed=EVERYTHING.closed)
    assert GREEN not in terminal.render(review, color=True)
    assert "safe to merge" not in terminal.render(review) + markdown.render(review)


def test_color_changes_nothing_but_color():
    assert click.unstyle(terminal.render(EVERYTHING, color=True)) == terminal.render(EVERYTHING)


def test_no_text_acts_on_the_terminal():
    text = "a\x1b]0;title\x07\x1b[8m\r\x9b\u202e\ud800b"
    proof = Proof("reproduced", *[text] * 5)
    fields = dict.fromkeys(("file", "claim", "breaks_when", "quote", "fix", "rule", "fix_withheld"), text)
    finding = variant(1, **fields, sources=(text,), proof=proof)
    review = replace(
        EVERYTHING,
        **dict.fromkeys(("reasons", "notes", "models"), (text,)),
        overview=Overview(text, walkthrough={text: text}),
        findings=(finding,) * 4,
        coverage=(Coverage(text, "unreviewed", text),),
        scans=(Scan(text, "ran", text),),
    )
    reports = [each.render(review, **ALL_OF_IT) for each in (terminal, markdown)]
    for report in (*reports, json_report.render(review), sarif.render(review)):
        assert report.replace("\n", "").isprintable()
    assert r"\x1b[8m" in reports[0]


def test_thousands_of_files_take_a_few_lines():
    coverage = tuple(Coverage(f"{n}.js", "unreviewed", f"reason {n % 500}") for n in range(5_000))
    review = replace(FAILED, coverage=coverage, reasons=tuple(f"reason {n}" for n in range(500)))
    for report in (terminal.render(review), markdown.render(review)):
        assert report.count("\n") < 30
        assert "5,000 unreviewed" in report


@pytest.mark.parametrize("limit", [1_200, 3_000, 10_000, 65_000])
def test_markdown_is_trimmed_by_whole_findings(limit):
    findings = tuple(variant(n, claim=f"Claim {n}.", breaks_when=f"{'x ' * 400}end") for n in range(1, 201))
    review = replace(EVERYTHING, findings=findings, max_findings=200)
    report = markdown.render(review, limit=limit, full_report="https://example.invalid/run")
    assert len(report) <= limit
    assert report.count("### ") == report.count("x end")
    assert (
        f"by {200 - report.count('Claim ')} findings. [Read all of it](https://example.invalid/run)" in report
    )
    assert "Review incomplete" in report
    assert report.count("<details>") == report.count("</details>")


def test_a_fence_inside_a_suggestion_does_not_end_it():
    comment = markdown.finding(variant(1, fix="```py\nx\n```"), anchored=True, suggestion=True)
    assert "````suggestion\n```py\nx\n```\n````" in comment


@pytest.mark.parametrize("changes", [{"fix": "a\u202eb"}, {"fix": "a", "old_line": 3}])
def test_no_click_applies_a_fix_that_would_land_altered_or_on_other_lines(changes):
    assert "```suggestion" in markdown.finding(REFUND, suggestion=True)
    assert "```suggestion" not in markdown.finding(variant(1, **changes), suggestion=True)


def test_cost_can_be_kept_out_of_markdown():
    assert "$" not in markdown.render(ORDINARY, usage_detail=True, cost=False)
