"""What a model says is tested before anyone sees it."""

import pytest

from support.bugs import QUOTE, aws_key, the_bug
from support.model import finding


def report(repo, model, *findings):
    model.finds(*findings)
    return repo.run("--json", "--fail-on", "important").json


@pytest.mark.parametrize("quote", [QUOTE, QUOTE.strip(), f"2+{QUOTE}", "sum(prices) // len(prices)"])
def test_the_quote_decides_the_line(buggy, model, quote):
    assert report(buggy, model, the_bug(line=12, quote=quote))["findings"][0]["line"] == 2


def test_a_repeated_line_is_placed_on_its_changed_occurrence(repo, model):
    repo.commit({"a.py": "close()\n" + "pass\n" * 20})
    repo.edit("a.py", "close()\n" + "pass\n" * 20 + "close()\n")
    assert report(repo, model, finding("a.py", "close()", line=10))["findings"][0]["line"] == 22


@pytest.mark.parametrize(
    "entry",
    [
        the_bug(quote="no_such_code()", line=9999),
        the_bug(file="../elsewhere.py"),
        the_bug(quote=""),
        the_bug(severity="catastrophic"),
        the_bug(confidence=7),
        {"claim": "Something"},
        "just words",
    ],
)
def test_a_lost_finding_that_may_be_serious_makes_the_review_partial_with_no_gate_too(buggy, model, entry):
    model.finds(entry, the_bug(severity="nit"))
    result = buggy.run("--json").json
    assert not result["safe_to_merge"]
    assert (result["status"], len(result["hidden"]), len(result["findings"])) == ("partial", 1, 1)


@pytest.mark.parametrize(
    ("given", "severity", "confidence"),
    [
        ({"confidence": 85}, "important", 0.85),
        ({"confidence": "70%"}, "important", 0.7),
        ({"confidence": "High"}, "important", 0.85),
        ({"severity": "critical"}, "blocking", 0.9),
        ({"severity": "Major"}, "important", 0.9),
    ],
)
def test_a_rating_in_other_terms_is_read_where_its_meaning_is_plain(
    buggy, model, given, severity, confidence
):
    (found,) = report(buggy, model, the_bug(**given))["findings"]
    assert (found["severity"], found["confidence"], len(model.requests)) == (severity, confidence, 1)


def test_the_model_is_asked_again_about_a_finding_that_cannot_be_placed(buggy, model):
    model.finds(the_bug(quote="no_such_code()"))
    result = report(buggy, model, the_bug())
    assert (result["status"], len(result["findings"])) == ("complete", 1)
    assert "its quote is not in the file" in model.requests[1].text


def test_a_lost_nit_is_only_set_aside(buggy, model):
    assert report(buggy, model, the_bug(quote="no_such_code()", severity="nit"))["status"] == "complete"


def test_a_lost_finding_still_counts_when_a_gate_is_added_and_is_then_asked_about_again(buggy, model):
    model.finds(the_bug(quote="no_such_code()"))
    assert buggy.run().exit_code == 0
    assert buggy.run("--fail-on", "important").exit_code == 3
    model.finds(the_bug())
    assert buggy.run("--fail-on", "important").exit_code == 1


def test_a_bug_made_by_removing_lines_is_a_finding(buggy, model):
    (found,) = report(buggy, model, the_bug(quote="    if not prices:\n        return 0"))["findings"]
    assert (found["file"], found["line"]) == ("orders.py", 2)


def test_a_bug_made_by_deleting_a_file_is_a_finding(buggy, model):
    (buggy.path / "orders.py").unlink()
    (found,) = report(buggy, model, the_bug(quote="def total(prices):"))["findings"]
    assert (found["file"], found["line"]) == ("orders.py", None)


def test_a_finding_may_quote_a_caller_outside_the_diff(repo, model):
    repo.commit({"lib.py": "def f(a):\n    return a\n", "app.py": "from lib import f\nf(1)\n"})
    repo.edit("lib.py", "def f(a, b):\n    return a\n")
    assert report(repo, model, finding("app.py", "f(1)"))["findings"][0]["line"] == 2


@pytest.mark.parametrize(
    "words", ["", "N/A", "In some edge cases.", "it might fail under certain conditions"]
)
def test_a_finding_without_a_breaking_input_is_set_aside(buggy, model, words):
    assert (
        report(buggy, model, the_bug(breaks_when=words))["hidden"][0]["reason"]
        == "it names no breaking input"
    )


def test_a_finding_about_our_mask_is_set_aside_and_code_that_reads_a_token_is_not_masked(repo, model):
    repo.edit("a.py", f'token = os.environ["GITHUB_TOKEN"]\nkey = "{aws_key()}"\n')
    result = report(repo, model, finding("a.py", 'key = "MASKED_SECRET"', claim="The key is a placeholder"))
    assert 'token = os.environ["GITHUB_TOKEN"]' in model.requests[0].text
    assert [each["category"] for each in result["findings"]] == ["secret"]
    assert "mask" in result["hidden"][0]["reason"]


def test_a_release_newer_than_the_model_is_not_said_to_be_missing(repo, model):
    repo.edit("ci.yml", "- uses: actions/checkout@v6\n")
    claim = "actions/checkout@v6 does not exist"
    assert (
        report(repo, model, finding("ci.yml", "- uses: actions/checkout@v6", claim=claim))["findings"] == []
    )


@pytest.mark.parametrize(("name", "shown"), [("helper", 0), ("other", 1)])
def test_a_name_said_to_be_undefined_is_looked_up(repo, model, name, shown):
    rest = "\n" * 300 + "def helper():\n    pass\n"
    repo.commit({"a.py": f"def main():\n    pass\n{rest}"})
    repo.edit("a.py", f"def main():\n    {name}()\n{rest}")
    result = report(repo, model, finding("a.py", f"{name}()", claim=f"`{name}` is not defined"))
    assert len(result["findings"]) == shown


def test_two_wordings_merge_and_two_defects_on_one_line_do_not(buggy, model):
    other = the_bug(category="performance", claim="Sums twice over large carts")
    assert len(report(buggy, model, the_bug(), the_bug(claim="Division by zero"), other)["findings"]) == 2


def test_a_sound_fix_is_offered(buggy, model):
    fix = "    return sum(prices) // len(prices) if prices else 0"
    assert report(buggy, model, the_bug(fix=fix))["findings"][0]["fix"] == fix


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        ({"fix": "return 0"}, "indentation"),
        ({"fix": "    return sum(prices // len(prices)"}, "parse"),
        ({"fix": QUOTE}, "changes nothing"),
        ({"fix": "    # ... rest of the function\n    return 0"}, "placeholder"),
        ({"fix": "    return MASKED_SECRET"}, "masked"),
        ({"fix": "    return 0", "confidence": 0.7}, "confidence"),
        ({"fix": "    return 0", "quote": "len(prices)"}, "part of a line"),
        ({"fix": "    return 0", "quote": "if not prices:"}, "no longer"),
    ],
)
def test_an_unsafe_fix_is_withheld_with_its_reason(buggy, model, overrides, reason):
    (found,) = report(buggy, model, the_bug(**overrides))["findings"]
    assert found["fix"] is None
    assert reason in found["fix_withheld"]


def test_a_line_that_did_not_decode_is_reviewed_but_gets_no_fix(repo, model):
    repo.edit("a.py", b"name = 'caf\xe9'\n")
    (found,) = report(repo, model, finding("a.py", "name = 'caf\ufffd'", fix="name = 'cafe'"))["findings"]
    assert found["fix"] is None


@pytest.mark.parametrize(
    ("corrected", "status"), [([], "partial"), ([the_bug(claim="Zero items")], "complete")]
)
def test_a_corrected_reply_withdraws_nothing(buggy, model, corrected, status):
    placed = the_bug(quote="def total(prices):", line=1, claim="The name misleads", severity="blocking")
    model.finds(placed, the_bug(quote="no_such_code()"))
    result = report(buggy, model, *corrected)
    assert (result["status"], len(result["findings"])) == (status, 1 + len(corrected))


@pytest.mark.parametrize(
    ("line", "claim"),
    [
        (
            "    lock.acquire(timeout=0.5)",
            "If it raises, release() is skipped and the lock is never released",
        ),
        ("    return utils.slugify(x)", "`utils.slugify` is not defined"),
    ],
)
def test_a_real_finding_is_not_taken_for_a_known_mistake_of_models(repo, model, line, claim):
    repo.edit("a.py", f"def slugify(x):\n{line}\n")
    assert len(report(repo, model, finding("a.py", line, claim=claim))["findings"]) == 1
