"""Nothing is paid for twice, and nothing new goes unreviewed."""

import pytest

from support.bugs import AFTER, BEFORE, QUOTE, aws_key, the_bug
from support.model import finding, look

ON_BRANCH = ("--json", "--base", "main", "--head", "topic")


def module(name, factor=1):
    return "".join(
        f"def {name}_{n}(x):\n    return x * {n * factor} + len('{name}')\n\n\n" for n in range(40)
    )


def looks_first(wanted, *findings):
    """A model that takes one look if it may, and then answers."""

    def answer(request):
        may_look = "looks" in request.schema["properties"] and "What you asked to see" not in request.text
        return {"looks": [wanted]} if may_look else {"findings": list(findings)}

    return answer


def numbers(report, key="findings"):
    return [each["number"] for each in report[key]]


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


@pytest.mark.parametrize("flags", [[], ["--quick"]])
def test_a_rebase_that_brings_a_new_caller_is_reviewed_again(topic, model, flags):
    model.answers(looks_first(look("search", pattern=r"total\(")))
    topic.run(*ON_BRANCH, *flags)
    advance_main_and_rebase(topic, {"cart.py": "from orders import total\n\n\ndef show():\n    total([])\n"})
    topic.run(*ON_BRANCH, *flags)
    assert "total([])" in model.requests[-1].text


@pytest.mark.parametrize("flags", [[], ["--quick"]])
def test_a_rebase_that_moves_what_was_shown_and_read_makes_no_call(repo, model, flags):
    above, far = module("above") * 4, module("far")
    repo.commit({"far.py": far})
    repo.commit({"orders.py": above + BEFORE})
    repo.git("switch", "-qc", "topic")
    repo.commit({"orders.py": above + AFTER})
    model.answers(looks_first(look("read", "far.py", start=41, end=60), the_bug()))
    (before,) = repo.run(*ON_BRANCH, *flags).json["findings"]
    advance_main_and_rebase(repo, {"orders.py": f"import os\n{above}{BEFORE}"})
    advance_main_and_rebase(repo, {"far.py": f"import os\n{far}"})
    report = repo.run(*ON_BRANCH, *flags).json
    assert report["usage"]["calls"] == 0
    assert [(each["number"], each["line"]) for each in report["findings"]] == [(1, before["line"] + 1)]


@pytest.mark.parametrize("edit", [AFTER + "print(1 / 0)\n", AFTER.replace("    return", "        return")])
def test_an_amend_with_the_same_date_is_reviewed_even_if_only_indentation_differs(topic, model, edit):
    topic.run(*ON_BRANCH)
    topic.edit("orders.py", edit)
    topic.git("commit", "-qa", "--amend", "--no-edit")
    assert topic.run(*ON_BRANCH).json["usage"]["calls"] == 1


@pytest.mark.parametrize("edited", ["a/m0.py", "b/m7.py", "c/m11.py"])
def test_one_edit_to_a_large_change_resends_one_unit(repo, model, edited):
    paths = [f"{'abc'[n % 3]}/m{n}.py" for n in range(12)]
    repo.commit({"README": ""})
    for n, path in enumerate(paths):
        repo.edit(path, module(f"m{n}") * (n + 1))
    assert repo.run("--json").json["usage"]["calls"] > 2
    repo.edit(edited, (repo.path / edited).read_text() + "print(1 / 0)\n")
    assert repo.run("--json").json["usage"]["calls"] == 1
    assert f"{edited}: " in model.requests[-1].text.partition("edited since")[2]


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
    model.finds(finding("orders.py", "import math", severity="blocking", claim="Unused"), fixed=[])
    findings = buggy.run("--json").json["findings"]
    assert [(each["number"], each["line"]) for each in findings] == [(2, 1), (1, 5)]
    assert "\n#1 orders.py:5 An empty order is handled wrongly" in model.requests[1].text


@pytest.mark.parametrize("line", [QUOTE, "    return sum(prices) // len(list(prices))"])
def test_a_reworded_finding_is_the_same_finding(buggy, model, line):
    model.finds(the_bug())
    buggy.run()
    buggy.edit("orders.py", f"def total(prices):\n    prices = tuple(prices)\n{line}\n")
    model.finds(the_bug(quote=line, claim="Zero items crash it"))
    assert [each["number"] for each in buggy.run("--json").json["findings"]] == [1]


@pytest.mark.parametrize(("severity", "shown"), [("nit", 0), ("important", 1)])
def test_a_later_round_hides_only_a_nit_on_untouched_code(buggy, model, severity, shown):
    buggy.run()
    buggy.edit("other.py", "x = 1\n")
    model.finds(the_bug(severity=severity))
    report = buggy.run("--json").json
    assert (len(report["findings"]), len(report["hidden"])) == (shown, 1 - shown)


@pytest.mark.parametrize(
    ("reply", "still_open", "closed"), [({"fixed": [1]}, [], [1]), ({"fixed": []}, [1], []), ({}, [], [])]
)
def test_a_rewritten_line_is_fixed_only_if_the_model_says_so(buggy, model, reply, still_open, closed):
    model.finds(the_bug())
    buggy.run()
    buggy.edit(
        "orders.py", "def total(prices):\n    # Rounded.\n    return float(sum(prices)) // len(prices)\n"
    )
    model.finds(**reply)
    report = buggy.run("--json").json
    assert (numbers(report), numbers(report, "closed")) == (still_open, closed)
    assert [each["line"] for each in report["findings"]] == [3] * len(still_open)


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
    model.finds(fixed=[1])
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


def test_a_defect_that_is_merely_not_staged_is_not_called_fixed(buggy, model):
    buggy.edit("tax.py", "TAX = 2\n")
    buggy.git("add", "tax.py")
    model.finds(the_bug())
    buggy.run()
    model.finds()
    assert buggy.run("--json", "--staged").json["closed"] == []
    assert buggy.run("--fail-on", "nit").exit_code == 1


CALLEE, WIDER = "def price(item):\n    return item\n", "def price(item, tax):\n    return item + tax\n"
CALLER, WIDER_CALLER = (f"from lib import price\nprice({arguments})\n" for arguments in ("1", "1, 2"))


@pytest.mark.parametrize(
    "undo",
    [
        lambda repo: repo.git("add", "app.py"),
        lambda repo: repo.git("add", "app.py") or repo.edit("lib.py", CALLEE),
    ],
)
def test_half_of_a_reviewed_change_is_not_reviewed(repo, model, undo):
    repo.commit({"lib.py": CALLEE, "app.py": CALLER})
    repo.edit("lib.py", WIDER)
    repo.edit("app.py", WIDER_CALLER)
    assert repo.run("--json").json["safe_to_merge"]
    undo(repo)
    model.finds(finding("app.py", "price(1, 2)"), fixed=[])
    assert repo.run("--staged", "--commit", "-m", "Tax").exit_code == 1


def test_a_finding_returns_with_its_number_when_the_guard_that_fixed_it_goes(buggy, model):
    model.finds(the_bug())
    buggy.run()
    buggy.edit("guard.py", "assert prices\n")
    model.finds(fixed=[1])
    assert numbers(buggy.run("--json").json, "closed") == [1]
    (buggy.path / "guard.py").unlink()
    run = buggy.run("--json", "--fail-on", "important")
    assert (run.exit_code, numbers(run.json), run.json["usage"]["calls"]) == (1, [1], 0)
    buggy.edit("guard.py", "assert prices\n")
    assert numbers(buggy.run("--json").json, "closed") == [1]
    buggy.edit("guard.py", "pass\n")
    model.finds(the_bug(claim="In other words"), fixed=[])
    assert numbers(buggy.run("--json").json) == [1]


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_finding_follows_its_file_to_another_name(buggy, model, is_committed):
    if not is_committed:
        buggy.git("mv", "orders.py", "first.py")
        buggy.commit({"first.py": "x = 1\n"})
        buggy.edit("orders.py", AFTER)
        buggy.git("add", "orders.py")
    model.finds(the_bug())
    buggy.run()
    buggy.git("mv", "orders.py", "sums.py")
    model.finds(fixed=[])
    report = buggy.run("--json").json
    assert ([(each["number"], each["file"]) for each in report["findings"]], report["closed"]) == (
        [(1, "sums.py")],
        [],
    )


def test_a_finding_on_the_branch_is_dropped_for_the_work_tree_and_comes_back(topic, model):
    model.finds(the_bug())
    topic.run("--base", "main")
    topic.edit("orders.py", f"TAX = 2\n{AFTER}")
    model.finds(fixed=[1])
    report = topic.run("--json").json
    assert (report["findings"], report["closed"], "#1 " in model.requests[1].text) == ([], [], False)
    model.finds(the_bug())
    assert numbers(topic.run("--json", "--base", "main").json) == [1]


def test_a_defect_in_the_unstaged_half_of_a_file_is_not_called_fixed(buggy, model):
    buggy.edit("orders.py", AFTER.replace("len(prices)", "max(len(prices), 1)"))
    buggy.git("add", "orders.py")
    buggy.edit("orders.py", AFTER)
    model.finds(the_bug())
    buggy.run()
    model.finds(fixed=[1])
    report = buggy.run("--json", "--staged").json
    assert (report["findings"], report["closed"]) == ([], [])


def test_an_edit_that_is_undone_takes_its_finding_along(repo, model):
    gap = module("gap")
    repo.commit({"orders.py": BEFORE + gap})
    repo.edit("orders.py", f"{AFTER}{gap}TAX = 2\n")
    model.finds(the_bug())
    repo.run()
    repo.edit("orders.py", f"{BEFORE}{gap}TAX = 2\n")
    model.finds(fixed=[])
    report = repo.run("--json").json
    assert (report["findings"], report["closed"]) == ([], [])


def test_a_fix_holds_only_for_the_content_that_it_was_written_for(repo, model):
    first, second = "def save(db):\n    db.add()\n    db.commit()\n", "\n\ndef wipe(db):\n    db.clear()\n"
    repo.commit({"db.py": first + second})
    repo.edit("db.py", f"{first}    db.commit()\n{second}")
    model.finds(
        finding("db.py", "    db.commit()", line=4, severity="nit", claim="A duplicate commit", fix="")
    )
    assert repo.run("--json").json["findings"][0]["fix"] == ""
    repo.edit("db.py", edited := f"{first}{second}    db.commit()\n")
    model.finds(fixed=[])
    repo.run("--apply-fixups")
    assert (repo.path / "db.py").read_text() == edited


@pytest.mark.parametrize("mended", [0, 1])
def test_of_two_identical_faulty_lines_only_the_mended_one_closes(repo, model, mended):
    functions = [f"def mean_{n}(prices):\n{QUOTE}\n\n\n" for n in range(2)]
    repo.edit("orders.py", "".join(functions))
    model.finds(the_bug(line=2), the_bug(line=6))
    repo.run()
    functions[mended] = functions[mended].replace("len(prices)", "max(len(prices), 1)")
    repo.edit("orders.py", "import os\n\n\n\n" + "".join(functions))
    model.finds(fixed=[mended + 1])
    report = repo.run("--json").json
    assert [(each["number"], each["line"]) for each in report["findings"]] == [[(2, 10)], [(1, 6)]][mended]
    assert numbers(report, "closed") == [mended + 1]


def test_an_edited_description_is_reviewed_again_and_a_longer_one_is_not(topic, model):
    topic.run(*ON_BRANCH)
    topic.commit(message="Add nothing")
    assert topic.run(*ON_BRANCH).json["usage"]["calls"] == 0
    topic.git("reset", "-q", "HEAD~")
    topic.git("commit", "-q", "--amend", "-m", "Keep empty orders working")
    assert topic.run(*ON_BRANCH).json["usage"]["calls"] == 1


def test_the_reason_for_a_dismissal_reaches_the_model_until_it_is_undone(buggy, model):
    model.finds(the_bug())
    buggy.run()
    buggy.run("dismiss", "1", "--reason", "Orders are never empty")
    assert buggy.run("--json").json["usage"]["calls"] == 0
    buggy.edit("orders.py", f"TAX = 2\n{AFTER}")
    model.finds()
    buggy.run()
    assert "Orders are never empty" in model.requests[-1].text
    buggy.run("dismiss", "--undo", "1")
    model.finds(the_bug())
    assert numbers(buggy.run("--json").json) == [1]
    assert "Orders are never empty" not in model.requests[-1].text


@pytest.mark.parametrize("flags", [[], ["--agent"]])
def test_an_older_pass_does_not_erase_a_finding_that_was_raised_since(buggy, model, flags):
    buggy.run()
    if not flags:
        buggy.edit("tax.py", "TAX = 2\n")
    model.finds(the_bug())
    buggy.run(*flags)
    (buggy.path / "tax.py").unlink(missing_ok=True)
    model.finds(fixed=[])
    first, second = (buggy.run("--json").json for _ in range(2))
    assert (numbers(first), numbers(second), len(model.requests)) == ([1], [1], 3)


@pytest.mark.parametrize(
    "detour",
    [
        lambda repo: (repo.git("add", "tax.py"), repo.run("--staged")),
        lambda repo: repo.run("--path", "tax.py"),
        lambda repo: (repo.git("stash", "-q"), repo.run(), repo.git("stash", "pop", "-q")),
        lambda repo: repo.git("switch", "-qc", "topic"),
    ],
    ids=["staged", "path", "stash", "new branch"],
)
def test_a_finding_is_open_again_after_a_review_of_something_else(buggy, model, detour):
    model.finds(the_bug())
    buggy.run()
    model.finds(fixed=[])
    buggy.edit("tax.py", "TAX = 2\n")
    detour(buggy)
    buggy.edit("tax.py", "TAX = 3\n")
    assert numbers(buggy.run("--json").json) == [1]


def test_two_defects_of_one_line_stay_two(buggy, model):
    other = the_bug(claim="A generator has no length", breaks_when="Given a generator, len raises TypeError")
    model.finds(the_bug(), other)
    assert numbers(buggy.run("--json").json) == [1, 2]


@pytest.mark.parametrize(
    ("dismissed", "later", "shown"),
    [
        ({}, {"claim": "Nothing to divide by"}, 0),
        ({"severity": "nit"}, {"severity": "blocking"}, 0),
        ({"severity": "nit"}, {"claim": "Rounding loses money"}, 1),
        ({"quote": "", "line": None}, {"quote": "", "line": None, "claim": "Callers need the guard"}, 1),
    ],
)
def test_a_dismissal_hides_other_words_but_not_another_matter(buggy, model, dismissed, later, shown):
    model.finds(the_bug(**dismissed))
    buggy.run()
    buggy.run("dismiss", "1", "--reason", "Intended")
    model.finds(the_bug(**later))
    assert len(buggy.run("--json", "--no-cache").json["findings"]) == shown


@pytest.mark.parametrize(("path", "line"), [("db.py", 'password = "{}"\n'), ("app.env", "DB_PASSWORD={}\n")])
def test_dismissing_one_password_lets_no_other_through(repo, model, path, line):
    repo.edit(path, line.format("localdev" + "4821"))
    model.finds(finding("db.py", 'password = "MASKED_SECRET"', category="security", claim="A fixed password"))
    repo.run()
    repo.run("dismiss", "1", "--reason", "For local tests")
    assert repo.run("--fail-on", "important").exit_code == 0
    repo.edit(path, line.format("Pr0dXk29" + "dk3lsPq0"))
    assert repo.run("--fail-on", "important").exit_code == 1


@pytest.mark.parametrize(
    "files", [{"a.py": f'KEY = "{aws_key()}"\n'}, {".env": "DB_PASSWORD=Xk29" + "dk3lsPq0\n"}]
)
def test_a_secret_in_a_commit_is_reported_and_never_called_fixed_while_it_is_there(topic, model, files):
    topic.commit(files)
    topic.commit(dict.fromkeys(files, "A=1\n"))
    assert ["stays in the history" in each["claim"] for each in topic.run(*ON_BRANCH).json["findings"]] == [
        True
    ]
    topic.edit(*files, "A=2\n")
    topic.git("add", "-A")
    assert topic.run("--json", "--staged").json["closed"] == []


def test_a_secret_that_was_only_moved_is_not_called_fixed(repo, model):
    repo.edit("a.py", f'A = 1\nKEY = "{aws_key()}"\n')
    repo.run()
    repo.edit("a.py", "A = 1\n")
    repo.edit("b.py", f'B = 1\nKEY = "{aws_key()}"\n')
    report = repo.run("--json").json
    assert ([each["file"] for each in report["findings"]], report["closed"]) == (["b.py"], [])


def test_dismissing_one_of_two_identical_lines_leaves_the_other(repo, model):
    repo.edit("orders.py", f"def mean(prices):\n{QUOTE}\n")
    model.finds(the_bug())
    repo.run()
    repo.run("dismiss", "1", "--reason", "Never empty here")
    repo.edit("orders.py", f"def mean(prices):\n{QUOTE}\n\n\ndef other(prices):\n{QUOTE}\n")
    model.finds(the_bug(), the_bug(line=6))
    assert [each["line"] for each in repo.run("--json").json["findings"]] == [6]


@pytest.mark.parametrize(("undone", "still_open"), [("notes.txt", [1]), ("lib.py", [])])
def test_a_finding_outside_the_diff_leaves_only_with_its_cause(repo, model, undone, still_open):
    repo.commit({"lib.py": CALLEE, "app.py": CALLER, "notes.txt": "one\n"})
    repo.edit("lib.py", WIDER)
    repo.edit("notes.txt", "two\n")
    model.finds(finding("app.py", "price(1)"))
    repo.run()
    repo.git("checkout", undone)
    model.finds(fixed=[])
    report = repo.run("--json").json
    assert (numbers(report), report["closed"]) == (still_open, [])


@pytest.mark.parametrize("milder", [{"severity": "nit"}, {"confidence": 0.2}])
def test_an_older_result_does_not_rate_a_finding_down(buggy, model, milder):
    model.finds(the_bug(**milder))
    buggy.run()
    buggy.edit("tax.py", "TAX = 2\n")
    model.finds(the_bug(), fixed=[])
    buggy.run()
    (buggy.path / "tax.py").unlink()
    model.finds(fixed=[])
    assert buggy.run("--fail-on", "important").exit_code == 1


def test_an_unrelated_nit_does_not_take_an_open_findings_place(buggy, model):
    model.finds(the_bug())
    buggy.run()
    buggy.edit("tax.py", "TAX = 2\n")
    model.finds(finding("tax.py", "TAX = 2", severity="nit", claim="Unused", same_as=1), fixed=[])
    assert [each["severity"] for each in buggy.run("--json").json["findings"]] == ["important", "nit"]


def test_a_higher_floor_in_one_run_does_not_shape_the_next(buggy, model):
    model.finds(the_bug(severity="blocking", confidence=0.7), the_bug(severity="nit", confidence=0.95))
    buggy.run("--min-confidence", "0.9")
    assert (buggy.run("--fail-on", "important").exit_code, len(model.requests)) == (1, 1)


def test_a_secret_outside_the_paths_is_not_called_fixed(buggy, model):
    buggy.edit(".env", f"KEY={aws_key()}\n")
    assert numbers(buggy.run("--json").json) == [1]
    assert buggy.run("--json", "--path", "orders.py").json["closed"] == []


def test_a_secret_in_a_commit_stays_dismissed_and_free_through_a_rebase(topic, model):
    topic.commit({"orders.py": f'{AFTER}KEY = "{aws_key()}"\n'})
    topic.commit({"orders.py": AFTER})
    topic.run(*ON_BRANCH)
    topic.run("dismiss", "1", "--reason", "Rotated")
    advance_main_and_rebase(topic, {"notes.txt": "two\n"})
    report = topic.run(*ON_BRANCH).json
    assert (report["findings"], numbers(report, "hidden"), report["usage"]["calls"]) == ([], [1], 0)
