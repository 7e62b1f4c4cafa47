"""Nothing is paid for twice, and nothing new goes unreviewed."""

import pytest

from support.bugs import AFTER, BEFORE, QUOTE, the_bug
from support.model import finding

ON_BRANCH = ("--json", "--base", "main", "--head", "topic")


def module(name, factor=1):
    return "".join(
        f"def {name}_{n}(x):\n    return x * {n * factor} + len('{name}')\n\n\n" for n in range(40)
    )


@pytest.fixture
def topic(repo):
    repo.commit({"orders.py": BEFORE, "notes.txt": "one\n"})
    repo.git("switch", "-qc", "topic")
    repo.commit({"orders.py": AFTER})
    return repo


def advance_main_and_rebase(repo, files):
    repo.git("switch", "-q", "main")
    repo.commit(files)
    repo.git("rebase", "-q", "main", "topic")


def test_a_repeat_makes_no_call_and_gives_the_same_findings(buggy, model):
    model.finds(the_bug())
    first, second = (buggy.run("--json", "--fail-on", "important") for _ in range(2))
    assert second.json["findings"] == first.json["findings"]
    assert (second.exit_code, second.json["usage"]["calls"], len(model.requests)) == (1, 0, 1)


def test_staging_and_committing_reviewed_work_costs_nothing(buggy, model):
    buggy.run()
    buggy.git("add", "-A")
    buggy.run("--staged")
    buggy.commit()
    assert buggy.run("--json", "--base", "HEAD~").json["status"] == "complete"
    assert len(model.requests) == 1


def test_a_rebase_that_changes_nothing_makes_no_call(topic, model):
    model.finds(the_bug())
    topic.run(*ON_BRANCH)
    advance_main_and_rebase(topic, {"notes.txt": "two\n"})
    assert [each["number"] for each in topic.run(*ON_BRANCH).json["findings"]] == [1]
    assert len(model.requests) == 1


def test_a_rebase_that_brings_a_new_caller_reopens_the_hunk(topic, model):
    topic.run(*ON_BRANCH)
    advance_main_and_rebase(topic, {"cart.py": "from orders import total\n\n\ndef show():\n    total([])\n"})
    topic.run(*ON_BRANCH)
    assert "total([])" in model.requests[1].text


@pytest.mark.parametrize("edit", [AFTER + "print(1 / 0)\n", AFTER.replace("    return", "        return")])
def test_an_amend_with_the_same_date_is_reviewed_even_if_only_indentation_differs(topic, model, edit):
    topic.run(*ON_BRANCH)
    topic.edit("orders.py", edit)
    topic.git("commit", "-qa", "--amend", "--no-edit")
    assert topic.run(*ON_BRANCH).json["usage"]["calls"] == 1


def test_editing_one_file_of_fourteen_costs_at_most_a_quarter(repo, model):
    repo.commit({f"m{n}.py": module(f"m{n}") for n in range(14)})
    for n in range(14):
        repo.edit(f"m{n}.py", module(f"m{n}", factor=2))
    first = repo.run("--json").json["usage"]["input_tokens"]
    repo.edit("m3.py", module("m3", factor=3))
    assert 0 < repo.run("--json").json["usage"]["input_tokens"] <= first / 4


@pytest.mark.parametrize(
    "change",
    [
        lambda repo: repo.env.update(BREAKSWHEN_MODEL="openai-compatible:other"),
        lambda repo: repo.env.update(BREAKSWHEN_LANGUAGE="German"),
        lambda repo: repo.env.update(BREAKSWHEN_CACHE="false"),
        lambda repo: (repo.edit(".git/info/exclude", "REVIEW.md"), repo.edit("REVIEW.md", "Mind money.")),
    ],
)
def test_another_model_setting_or_guideline_reviews_afresh(buggy, model, change):
    buggy.run()
    change(buggy)
    assert buggy.run("--json").json["usage"]["calls"] == 1


def test_a_finding_keeps_its_number_and_follows_its_line(buggy, model):
    model.finds(the_bug())
    buggy.run()
    buggy.edit("orders.py", f"import math\n\n\n{AFTER}")
    model.finds(finding("orders.py", "import math", severity="blocking"))
    findings = buggy.run("--json").json["findings"]
    assert [(each["number"], each["line"]) for each in findings] == [(2, 1), (1, 5)]
    assert "An empty order is handled wrongly" in model.requests[1].text


@pytest.mark.parametrize("line", [QUOTE, "    return sum(prices) // len(list(prices))"])
def test_a_reworded_finding_is_the_same_finding(buggy, model, line):
    model.finds(the_bug())
    buggy.run()
    buggy.edit("orders.py", f"def total(prices):\n    prices = tuple(prices)\n{line}\n")
    model.finds(the_bug(quote=line, claim="Zero items crash it"))
    assert [each["number"] for each in buggy.run("--json").json["findings"]] == [1]


def test_a_later_round_raises_nothing_about_unchanged_code(buggy, model):
    buggy.run()
    buggy.edit("other.py", "x = 1\n")
    model.finds(the_bug())
    report = buggy.run("--json").json
    assert (report["findings"], len(report["hidden"])) == ([], 1)


def test_rewriting_the_faulty_line_closes_the_finding_as_fixed(buggy, model):
    model.finds(the_bug())
    buggy.run()
    buggy.edit("orders.py", "def total(prices):\n    return sum(prices) // max(len(prices), 1)\n")
    model.finds()
    run = buggy.run("--json", "--fail-on", "nit")
    assert (run.exit_code, [each["silenced"] for each in run.json["closed"]]) == (0, [False])


@pytest.mark.parametrize(("fixed", "still_open"), [([1], 0), ([], 1)])
def test_a_guard_above_the_line_closes_the_finding_only_if_the_model_says_so(buggy, model, fixed, still_open):
    model.finds(the_bug())
    buggy.run()
    buggy.edit("orders.py", f"def total(prices):\n    prices = prices or [0]\n{QUOTE}\n")
    model.finds(fixed=fixed)
    assert len(buggy.run("--json").json["findings"]) == still_open


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("orders.py", f"def total(prices):\n{QUOTE}  # noqa\n"),
        ("test_orders.py", "@pytest.mark.skip\ndef test_empty():\n    pass\n"),
        ("test_orders.py", "import pytest\n"),
    ],
)
def test_a_silenced_finding_is_not_called_fixed(repo, model, path, text):
    repo.commit({"orders.py": BEFORE, "test_orders.py": "def test_empty():\n    pass\n"})
    repo.edit("orders.py", AFTER)
    model.finds(the_bug())
    repo.run()
    repo.edit(path, text)
    model.finds(fixed=[1])
    run = repo.run("--json", "--fail-on", "important")
    assert (run.exit_code, [each["silenced"] for each in run.json["closed"]]) == (1, [True])


def test_a_finding_is_not_called_fixed_while_its_replacement_is_unreviewed(buggy, model):
    model.finds(the_bug())
    buggy.run()
    buggy.edit("orders.py", "def total(prices):\n    return 1 / len(prices)\n")
    model.fails_with(400)
    assert buggy.run("--json").json["closed"] == []
    model.finds()
    assert len(buggy.run("--json").json["closed"]) == 1


def test_reverting_one_hunk_reopens_the_rest_of_its_file(repo, model):
    gap = "".join(f"pad_{n} = {n}\n" for n in range(50))
    repo.commit({"a.py": f"start = 0\n{gap}"})
    repo.edit("a.py", f"import os\nstart = 0\n{gap}print(os.sep)\n")
    repo.run()
    repo.edit("a.py", f"start = 0\n{gap}print(os.sep)\n")
    repo.run()
    assert "print(os.sep)" in model.requests[1].text


def test_a_finding_on_committed_code_does_not_haunt_the_next_change(buggy, model):
    model.finds(the_bug())
    buggy.run()
    buggy.commit()
    buggy.edit("orders.py", AFTER + "\n\nLIMIT = 3\n")
    model.finds()
    assert buggy.run("--fail-on", "nit").exit_code == 0


def test_the_cache_is_private_and_a_damaged_one_is_only_a_miss(buggy, model, tmp_path):
    buggy.env["BREAKSWHEN_CACHE_DIR"] = str(tmp_path / "cache")
    buggy.run()
    for path in [tmp_path / "cache", *(tmp_path / "cache").rglob("*")]:
        assert path.stat().st_mode & 0o077 == 0
        if path.is_file():
            path.write_bytes(path.read_bytes()[:9])
    assert buggy.run("--json").json["usage"]["calls"] == 1


def test_a_cache_that_cannot_be_written_does_not_lose_the_review(buggy, model):
    model.finds(the_bug())
    run = buggy.run("--json", env={"BREAKSWHEN_CACHE_DIR": str(buggy.path / "orders.py" / "cache")})
    assert len(run.json["findings"]) == 1


@pytest.mark.parametrize("quote", [QUOTE, "if not prices:"])
def test_a_defect_that_was_committed_is_not_called_fixed(buggy, model, quote):
    model.finds(the_bug(quote=quote))
    assert buggy.run("--json").json["findings"]
    buggy.commit()
    buggy.edit("orders.py", f"TAX = 2\n{AFTER}")
    model.finds()
    report = buggy.run("--json").json
    assert (report["findings"], report["closed"]) == ([], [])


def test_a_small_later_edit_does_not_draw_a_first_rounds_evidence(repo, model):
    helpers = {
        f"h{n}.py": f"def helper_number_{n}(x):\n" + f"    x = x + len('{'pad' * 20}')\n" * 25
        for n in range(14)
    }
    calls = " + ".join(f"helper_number_{n}(x)" for n in range(14))
    imports = "".join(f"from h{n} import helper_number_{n}\n" for n in range(14))
    repo.commit({**helpers, "a.py": f"{imports}def total(x):\n    return 0\n"})
    repo.edit("b.py", "b = 1\n")
    repo.run()
    repo.edit("a.py", f"{imports}def total(x):\n    return {calls}\n")
    later, afresh = (
        repo.run("--json", *flags).json["usage"]["input_tokens"] for flags in ([], ["--no-cache"])
    )
    assert later < 4_000 < afresh


def test_a_defect_that_is_merely_not_staged_is_not_called_fixed(buggy, model):
    buggy.edit("tax.py", "TAX = 2\n")
    buggy.git("add", "tax.py")
    model.finds(the_bug())
    buggy.run()
    model.finds()
    assert buggy.run("--json", "--staged").json["closed"] == []
    assert buggy.run("--fail-on", "nit").exit_code == 1
