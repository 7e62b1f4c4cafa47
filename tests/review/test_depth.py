"""Looks, lenses, the second look, ensembles and routes are all settings of the one pipeline."""

import signal
import threading
from pathlib import Path

import pytest

from support.bugs import aws_key, the_bug
from support.model import look

PAIR = ("--model", "openai-compatible:one", "--model", "openai-compatible:two")


def by_model(**findings):
    return lambda request: {"findings": findings[request.body["model"]]}


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        (look("read", "far.py", start=3), '3     return "MASKED_SECRET"'),
        (look("read_before", "orders.py"), "2     if not prices:"),
        (look("search", pattern="def far_"), "def far_away"),
        (look("list", "*.py"), " far.py\n orders.py"),
    ],
)
def test_by_default_the_model_looks_at_the_masked_tree(buggy, model, wanted, expected):
    buggy.edit("far.py", f'def far_away():\n    # \f\n    return "{aws_key()}"\n\n\nfar_away()\n')
    buggy.git("add", "far.py")
    buggy.git("commit", "-qm", "Add far.py")
    model.looks(wanted)
    model.finds(the_bug())
    report = buggy.run("--json").json
    assert (report["status"], [each["kind"] for each in report["looks"]]) == ("complete", [wanted["kind"]])
    assert expected in model.requests[1].text.partition("What you asked to see")[2]
    assert aws_key() not in model.requests[1].text


@pytest.mark.parametrize("flags", [[], ["--agent"]])
def test_no_look_leaves_the_reviewed_tree(buggy, model, tmp_path, flags):
    buggy.configure_host('ignore = ["private.txt"]')
    buggy.edit("private.txt", "not for the model")
    (tmp_path / "outside.txt").write_text("not for the model")
    (buggy.path / "link").symlink_to(tmp_path / "outside.txt")
    buggy.edit(".git/info/exclude", "ignored.txt")
    buggy.edit("ignored.txt", "not for the model")
    paths = [
        "../outside.txt",
        "link",
        ".git/info/exclude",
        f"{tmp_path}/outside.txt",
        "ignored.txt",
        "private.txt",
    ]
    model.looks(*(look("read", path) for path in paths), look("search", pattern="not for"))
    model.finds()
    buggy.run(*flags)
    assert "not for the model" not in model.requests[1].text


@pytest.mark.parametrize(("flags", "rounds"), [([], 4), (["--agent", "--max-steps", "6"], 6)])
def test_when_the_rounds_run_out_the_answer_is_complete(buggy, model, flags, rounds):
    for line in range(rounds):
        model.looks(look("search", pattern=f"x{line}"))
    model.finds(the_bug(severity="nit"))
    run = buggy.run("--json", *flags, "--fail-on", "blocking")
    assert (run.exit_code, run.json["status"], len(run.json["findings"])) == (0, "complete", 1)
    assert ["No looks are left" in each.text for each in model.requests] == [False] * rounds + [True]


def test_a_model_that_cannot_look_is_asked_as_with_quick(buggy, model):
    buggy.edit("cart.py", "from orders import total\n\n\ndef show():\n    total([])\n")
    buggy.git("add", "cart.py")
    buggy.git("commit", "-qm", "Add the cart")
    model.answers(
        lambda request: "Hm." if "looks" in request.schema["properties"] else {"findings": [the_bug()]}
    )
    report = buggy.run("--json").json
    assert (report["status"], len(report["findings"]), "--quick" in report["notes"][0]) == (
        "complete",
        1,
        True,
    )
    assert "total([])" in model.requests[-1].text


@pytest.mark.parametrize("flag", ["--quick", "--no-context"])
def test_a_quick_review_is_one_call_that_offers_no_looks(buggy, model, flag):
    buggy.run(flag)
    assert ["looks" in request.schema["properties"] for request in model.requests] == [False]


@pytest.mark.parametrize(
    ("flags", "calls"), [(["--fan-out"], 4), (["--lens", "style", "--lens", "logic"], 2)]
)
def test_lenses_share_a_prefix_and_their_findings_merge(buggy, model, flags, calls):
    model.finds(the_bug(confidence=0.5))
    (found,) = buggy.run("--json", *flags).json["findings"]
    prefixes, tasks = zip(*(request.text.split("In this pass") for request in model.requests), strict=True)
    assert (len(set(prefixes)), len(set(tasks)), found["confidence"]) == (1, calls, 0.5)


def test_a_refuted_finding_is_hidden_and_one_that_is_passed_over_stands(buggy, model):
    model.finds(the_bug(), the_bug(quote="def total(prices):", line=1, claim="The name misleads"))
    model.replies_with({"verdicts": [{"number": 1, "reason": "Callers check first.", "refuted": True}]})
    report = buggy.run("--json", "--verify").json
    assert [each["reason"] for each in report["hidden"]] == ["refuted: Callers check first."]
    assert (len(report["findings"]), "looks" in model.requests[1].schema["properties"]) == (1, True)


def test_a_failed_second_look_drops_nothing(buggy, model):
    model.finds(the_bug())
    model.fails_with(400)
    report = buggy.run("--json", "--verify").json
    assert (len(report["findings"]), "unverified" in report["notes"][0]) == (1, True)


def test_deep_is_a_long_search_lenses_and_a_second_look(buggy, model):
    model.answers(
        lambda request: {"verdicts": []} if "verdicts" in str(request.schema) else {"findings": [the_bug()]}
    )
    buggy.run("--deep")
    assert ["looks" in request.schema["properties"] for request in model.requests] == [True] * 5


def test_agreement_lifts_a_finding_over_the_floor_and_keeps_each_models_words(buggy, model):
    model.answers(
        by_model(one=[the_bug(confidence=0.3)], two=[the_bug(confidence=0.3, claim="Crashes on none")])
    )
    run = buggy.run(*PAIR)
    assert all(words in run.stdout for words in ("2/2", "Crashes on none", "An empty order"))


@pytest.mark.parametrize("other", [[], [the_bug(severity="nit", confidence=0.99)]])
def test_disagreement_never_drops_a_finding(buggy, model, other):
    model.answers(by_model(one=[the_bug(severity="blocking", confidence=0.5)], two=other))
    assert buggy.run(*PAIR, "--fail-on", "blocking").exit_code == 1


def test_the_first_route_that_holds_picks_model_and_depth_unless_a_flag_does(buggy, model):
    buggy.configure_host(
        '[[routes]]\npaths = ["auth/**"]\nmodel = "openai-compatible:strong"\nfan_out = true\n'
        '[[routes]]\nmax_lines = 10\nmodel = "openai-compatible:cheap"\n'
    )
    buggy.run()
    buggy.edit("auth/login.py", "x = 1\n")
    buggy.run()
    buggy.run("--model", "openai-compatible:mine")
    assert [request.body["model"] for request in model.requests] == ["cheap", *["strong"] * 4, *["mine"] * 4]


def test_a_budget_too_small_for_a_call_is_refused_before_it(buggy, model):
    run = buggy.run("--json", "--max-tokens", "100")
    assert (run.exit_code, model.requests, "--max-tokens" in run.stderr) == (3, [], True)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_during_a_call_leaves_nothing_behind(buggy, model, stop):
    asked, released = threading.Event(), threading.Event()
    model.answers(lambda request: asked.set() or (released.wait() and {"findings": []}))
    process = buggy.spawn()
    assert asked.wait(60)
    process.send_signal(stop)
    _, errors = process.communicate()
    released.set()
    assert (process.returncode, "Traceback" in errors) == (130, False)
    assert not list(Path(buggy.env["TMPDIR"]).iterdir())
