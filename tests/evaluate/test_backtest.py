import json
import re

import pytest

from breakswhen.change import Git
from breakswhen.evaluate.mining.messages import accused
from breakswhen.evaluate.project import Project
from support.model import finding

PRICED = '[models.paid]\nmodel = "openai-compatible:scripted"\nprice = {input = 10, output = 10}\n'


def mined(repo, *args):
    file = repo.path.parent / "mined.jsonl"
    run = repo.run("backtest", "--save-cases", file, *args)
    assert run.exit_code == 0, run.stderr
    return [json.loads(line) for line in file.read_text().splitlines()]


def replace_in(repo, name, old, new, message):
    return repo.commit({name: (repo.path / name).read_text().replace(old, new)}, message)


def test_it_states_the_cost_and_then_what_it_would_have_caught(shop, model):
    shop.repo.configure_host(PRICED)
    hit = finding("shop.py", "if values is None:", line=2)
    model.answers(lambda r: {"summary": "", "findings": [hit] if "Accept a missing list" in r.text else []})
    run = shop.repo.run("backtest", "--model", "paid", "--judge", "none")
    assert run.exit_code == 0
    assert "Estimate: 9 calls" in run.stderr
    assert "It would have caught 1 of your last 1 regression, for $0." in run.stdout
    assert "0 findings on 2 ordinary commits" in run.stdout


def test_an_estimate_past_the_cap_sends_nothing(shop, model):
    shop.repo.configure_host(PRICED)
    run = shop.repo.run("backtest", "--model", "paid", "--max-cost", "0.001")
    assert (run.exit_code, model.requests) == (3, [])
    assert "nothing was sent" in run.stderr


def elsewhere(shop, model, judgement):
    """A model that blames the right thing at the wrong place, and answers so as a judge."""
    far = finding("shop.py", "return order.grams", line=12, claim="An empty list divides by zero")
    model.answers(lambda r: judgement if "You grade" in r.text else {"summary": "", "findings": [far]})
    return shop.repo.run("backtest", "--ordinary", 0)


def test_a_right_finding_away_from_the_fix_is_caught_by_default(shop, model):
    verdict = {"bug": 1, "reason": "The same.", "label_holds": True, "findings": [1]}
    run = elsewhere(shop, model, {"verdicts": [verdict]})
    assert "caught 1 of your last 1" in run.stdout
    assert "model-judged on meaning" in run.stdout


def test_a_model_that_cannot_judge_leaves_location_as_a_labelled_fallback(shop, model):
    run = elsewhere(shop, model, {"verdicts": []})
    assert run.exit_code == 0
    assert "caught 0 of your last 1" in run.stdout
    assert "Matched by location, as the judge failed" in run.stdout


def test_it_takes_as_many_cases_as_fit_the_cap(shop, model):
    shop.repo.configure_host(PRICED)
    options = ("backtest", "--json", "--model", "paid", "--judge", "none", "--no-cache")
    estimate = float(re.search(r"Estimate: .*?\$([\d.]+\d)", shop.repo.run(*options).stderr)[1])
    run = shop.repo.run(*options, "--max-cost", estimate)
    assert [result["status"] for result in run.json["scores"][0]["results"]] == ["complete"] * 2
    assert "No more cases fit" in run.stderr


def test_the_html_opens_with_the_repository_and_the_answer_and_links_commits(shop, model, tmp_path):
    shop.repo.git("remote", "add", "origin", "https://me:swordfish@git.example.com/acme/shop.git")
    shop.repo.configure_host(PRICED)
    model.finds(finding("shop.py", "if values is None:", line=2))
    options = ("--model", "paid", "--judge", "none", "--ordinary", 0)
    shop.repo.run("backtest", *options, "--html", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert re.search(r"<body>\s*<h1>acme/shop</h1>\s*<p.*caught 1 of your last 1 regression, for \$0", page)
    assert f'href="https://git.example.com/acme/shop/commit/{shop.regression}"' in page
    assert "swordfish" not in page


@pytest.mark.parametrize(
    ("remote", "name", "url"),
    [
        ("git@github.com:acme/shop.git", "acme/shop", "https://github.com/acme/shop/commit/"),
        ("ssh://git@lab.example:2222/a/b/c", "a/b/c", "https://lab.example/a/b/c/commit/"),
        ("http://localhost:3000/acme/shop/", "acme/shop", "http://localhost:3000/acme/shop/commit/"),
        ("file:///srv/git/shop.git", "repo", None),
        ("mirrors/acme/shop", "repo", None),
    ],
)
def test_the_remote_names_the_project(repo, remote, name, url):
    repo.git("remote", "add", "upstream", remote)
    assert Project.of(Git.discover(repo.path, repo.env)) == Project(name, url)


def test_saved_cases_need_no_model_and_can_be_evaluated(shop):
    regression, *ordinary = mined(shop.repo)
    assert (regression["head"], regression["fix"], regression["basis"]) == (
        shop.regression,
        shop.fix,
        "message",
    )
    assert {case["head"] for case in ordinary} == {shop.harmless, shop.fix}
    assert shop.repo.run("eval", "../mined.jsonl", "--evidence", "--json").json["sites_shown"]["value"] == 1


def test_a_fix_that_names_nothing_is_traced_by_blame_and_labelled_weaker(shop, model):
    replace_in(shop.repo, "shop.py", ".title()", ".capitalize()", "Fix labels with an apostrophe")
    assert [(case["head"], case["basis"]) for case in mined(shop.repo, "--ordinary", 0)] == [
        (shop.regression, "message"),
        (shop.harmless, "blame"),
    ]
    assert "git blame (weaker)" in shop.repo.run("backtest", "--ordinary", 0).stdout


def test_a_commit_that_a_fix_touches_is_never_ordinary(shop):
    mend = replace_in(shop.repo, "shop.py", ".title()", ".capitalize()", "Fix labels with an apostrophe")
    assert {case["head"] for case in mined(shop.repo, "--regressions", 0)} == {shop.fix, mend}


def test_sites_are_numbered_as_in_the_blamed_commit_despite_moves_and_renames(shop):
    culprit = replace_in(shop.repo, "shop.py", "order.grams", "order.grams / 100", "Weigh in kilograms (#12)")
    shop.repo.git("mv", "shop.py", "store.py")
    replace_in(shop.repo, "store.py", "def mean", "LIMIT = 5\n\n\ndef mean", "Rename the module")
    replace_in(shop.repo, "store.py", "/ 100", "/ 1000", "Correct the weight\n\nThis broke in #12.")
    (case,) = mined(shop.repo, "--regressions", 1, "--ordinary", 0)
    assert (case["head"], case["sites"]) == (culprit, [{"path": "shop.py", "start": 12, "end": 12}])


def test_a_merged_pull_request_is_reviewed_whole(shop):
    shop.repo.git("checkout", "-qb", "topic")
    replace_in(shop.repo, "shop.py", "order.grams", "order.grams / 10", "Scale the weight")
    replace_in(shop.repo, "shop.py", "/ 10", "/ 100", "Scale it more")
    shop.repo.git("checkout", "-q", "main")
    shop.repo.git("merge", "-q", "--no-ff", "topic", "-m", "Merge pull request #7 from acme/topic")
    merge = shop.repo.git("rev-parse", "HEAD")
    replace_in(shop.repo, "shop.py", "/ 100", "/ 1000", "Fix a regression from #7")
    (case,) = mined(shop.repo, "--regressions", 1, "--ordinary", 0)
    assert (case["base"], case["head"]) == (shop.fix, merge)


def test_reverts_and_fixes_of_tests_or_comments_make_no_case(shop):
    files = {"tests/test_shop.py": "assert 1\n", "tax.py": "# Rate\nRATE = 1\n"}
    shop.repo.commit(files, "Add tax")
    replace_in(shop.repo, "tests/test_shop.py", "1", "2", "Fix an assertion")
    replace_in(shop.repo, "tax.py", "# Rate", "# The rate", "Fix the wording")
    raised = replace_in(shop.repo, "tax.py", "= 1", "= 2", "Raise the tax")
    replace_in(shop.repo, "tax.py", "= 2", "= 1", f"Fix a bug from {raised}")
    assert [case["head"] for case in mined(shop.repo, "--ordinary", 0)] == [shop.regression]


@pytest.mark.parametrize("path", ["testutil.py", "benchmarking/run.py", "src/cart_tests.py"])
def test_a_fix_of_a_test_helper_or_a_benchmark_makes_no_case(repo, path):
    repo.commit({path: "limit = 1\n"})
    culprit = repo.commit({path: "limit = 2\n"})
    repo.commit({path: "limit = 3\n"}, f"Fix a regression from {culprit}")
    run = repo.run("backtest", "--save-cases", "../cases.jsonl")
    assert "found no commit that a later fix blames" in run.stderr


def test_a_history_without_regressions_says_so(shop, model):
    run = shop.repo.run("backtest", "--since", "2999-01-01")
    assert (run.exit_code, model.requests) == (3, [])
    assert "found no commit that a later fix blames" in run.stderr


def test_a_history_without_commits_says_the_same(repo, model):
    repo.git("checkout", "-q", "--orphan", "empty")
    assert "found no commit that a later fix blames" in repo.run("backtest").stderr


def test_a_shallow_clone_is_named(shop):
    (shop.repo.path / ".git/shallow").write_text(f"{shop.harmless}\n")
    run = shop.repo.run("backtest", "--save-cases", "../mined.jsonl")
    assert (run.exit_code, "git fetch --unshallow" in run.stderr) == (0, True)


@pytest.mark.parametrize(
    ("message", "names"),
    [
        ("Regression from 1a2b3c4d", ["1a2b3c4d"]),
        ("Mend the parser\n\nFixes: 1a2b3c4d5e6f", ["1a2b3c4d5e6f"]),
        ("Fix a crash that was\nintroduced in #12", ["#12"]),
        ("Broken by https://github.com/acme/shop/pull/12", ["#12"]),
        ("Broken by https://github.com/other/library/pull/12", []),
        ("Use the helper introduced in #12", []),
        ("Fix regression (#12)", []),
        ("Fixes #12", []),
        ("docs: mend a link broken by #12", []),
    ],
)
def test_which_messages_blame_a_change(message, names):
    assert list(accused(message, remotes="origin git@github.com:acme/shop.git (fetch)")) == names
