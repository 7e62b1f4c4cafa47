import json
from dataclasses import replace

import click
import jsonschema
import pytest

from breakswhen.findings import Coverage, Edit, Hidden, Look, Mute, Overview, Proof, Scan, Severity
from breakswhen.report import json as json_report
from breakswhen.report import markdown, sarif, terminal
from breakswhen.report.layout import lay_out
from support.programs import TOOLS, missing
from support.reviews import CLEAN, EVERYTHING, FAILED, ORDINARY, REFUND, variant

REVIEWS = {"clean": CLEAN, "ordinary": ORDINARY, "failed": FAILED, "everything": EVERYTHING}
ALL_OF_IT = {"show_hidden": True, "usage_detail": True, "prompts": True}
IMPORT = Edit(1, 1, "import os\nimport zlib")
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
        looks=(Look("read", text), Look("search", text, text)),
        hidden=(Hidden(finding, text, mute=Mute(text, text, text, text, by_agent=True)),),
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
    comment = markdown.finding(variant(1, fix="```py\nx\n```"), anchored=True, fence="suggestion")
    assert "````suggestion\n```py\nx\n```\n````" in comment


@pytest.mark.parametrize(
    "changes", [{"fix": "a\u202eb"}, {"fix": "a", "old_line": 3}, {"fix": "a", "more_edits": (IMPORT,)}]
)
def test_no_click_applies_a_fix_that_would_land_altered_in_part_or_on_other_lines(changes):
    assert "```suggestion" in markdown.finding(REFUND, fence="suggestion")
    assert "```suggestion" not in markdown.finding(variant(1, **changes), fence="suggestion")


def test_cost_can_be_kept_out_of_markdown():
    assert "$" not in markdown.render(ORDINARY, usage_detail=True, cost=False)


def test_a_forge_supplies_its_own_suggestion_syntax():
    assert f"```suggestion:-2+0\n{REFUND.fix}\n```" in markdown.finding(REFUND, fence="suggestion:-2+0")
    assert "```suggestion\n```" in markdown.finding(variant(1, fix=""), fence="suggestion")


@pytest.mark.parametrize("renderer", [terminal, markdown, json_report, sarif])
def test_every_report_holds_the_whole_of_a_fix(renderer):
    assert "import zlib" in renderer.render(
        replace(ORDINARY, findings=(replace(REFUND, more_edits=(IMPORT,)),))
    )


def test_a_nit_takes_no_place_from_a_serious_finding_and_its_details_stay_in_reach():
    nit = variant(7, severity=Severity.NIT, claim="A typo", breaks_when="help is read", fix="spelt = 1")
    review = replace(ORDINARY, findings=(nit, REFUND), max_findings=2)
    assert lay_out(review).in_full == (REFUND,)
    assert lay_out(replace(review, gate=Severity.NIT)).in_full == (REFUND, nit)
    assert lay_out(replace(review, gate=Severity.NIT, max_findings=1)).in_full == (REFUND,)

    short = terminal.render(review)
    assert short.index("blocking #1") < short.index("nit #7  billing/refund.py:42  A typo")
    assert "help is read" not in short
    folded = markdown.render(review).partition("<summary>1 nit</summary>")[2]
    for report in (terminal.render(review, expand=True), folded, json_report.render(review)):
        assert ("help is read" in report, "spelt = 1" in report) == (True, True)


def test_reports_list_what_the_model_read():
    looks = (Look("read", "billing/order.py", start=1, end=40), Look("search", pattern="refund_all"))
    review = replace(ORDINARY, looks=looks)
    assert "the model read billing/order.py; searched for refund_all" in terminal.render(review)
    assert "- `read billing/order.py:1-40`\n- `search /refund_all/`" in markdown.render(review)
    assert json.loads(json_report.render(review))["looks"][1]["pattern"] == "refund_all"


@pytest.mark.parametrize("form", [(), ("--markdown",)])
def test_without_a_model_the_report_says_so_and_names_the_checks(repo, form):
    repo.edit("app.py", "a = 1\n")
    run = repo.run("review", "--model", "none", "--no-scan", *form)
    assert (run.exit_code, "safe to merge" in run.stdout, "file reviewed" in run.stdout) == (0, False, False)
    assert "No model read this change" in run.stdout
    assert "checks that ran: secrets, conflict markers, syntax" in run.stdout


def test_a_tripped_gate_ends_with_the_commands_that_apply():
    both, dismiss = ("fix", "dismiss"), 'breakswhen dismiss 1 --reason "why it is wrong"'
    review = replace(ORDINARY, gate=Severity.IMPORTANT, tripped=True)
    assert terminal.render(review, commands=both).endswith(f"next: breakswhen fix 1\n      {dismiss}")
    no_fix = replace(review, findings=(variant(1), variant(2, severity=Severity.NIT, fix="a")))
    assert terminal.ending(no_fix, commands=both).endswith(f"next: {dismiss}")
    assert "next:" not in terminal.render(review) + terminal.render(ORDINARY, commands=both)


@pytest.mark.parametrize("render", [terminal.render, terminal.ending, markdown.render])
def test_an_agents_dismissal_is_shown_unasked(render):
    mute = Mute(REFUND.file, REFUND.quote, reason="zero-is-impossible")
    by_person = replace(CLEAN, hidden=(Hidden(REFUND, "dismissed", mute=mute),))
    by_agent = replace(CLEAN, hidden=(Hidden(REFUND, "dismissed", mute=replace(mute, by_agent=True)),))
    assert ("by an agent" in render(by_agent), "zero-is-impossible" in render(by_agent)) == (True, True)
    assert "zero-is-impossible" not in render(by_person)


def test_code_scanning_gets_the_fingerprint_that_it_reads():
    (run,) = json.loads(sarif.render(EVERYTHING))["runs"]
    hashes = [result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]]
    assert (hashes[0], len(set(hashes))) == (f"{REFUND.id}:1", len(EVERYTHING.findings))


def test_a_files_suffix_cannot_make_its_quote_a_suggestion():
    assert "```suggestion" not in markdown.finding(variant(1, file="a.suggestion"))


def test_a_gate_on_nits_does_not_contradict_the_verdict():
    review = replace(ORDINARY, findings=(variant(1, severity=Severity.NIT),), gate=Severity.NIT, tripped=True)
    assert review.safe_to_merge
    assert "Only nits, but the gate is tripped" in terminal.render(review)
    assert GREEN not in terminal.render(review, color=True)
