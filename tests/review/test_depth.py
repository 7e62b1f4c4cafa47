"""Tools, lenses, the second look, ensembles and routes are all settings of the one pipeline."""

import signal
import threading
from pathlib import Path

import pytest

from support.bugs import aws_key, the_bug

PAIR = ("--model", "openai-compatible:one", "--model", "openai-compatible:two")


def by_model(**findings):
    return lambda request: {"findings": findings[request.body["model"]]}


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("read_file", {"path": "far.py", "start_line": 3}, '3     return "MASKED_SECRET"'),
        ("search", {"pattern": "def far_"}, "def far_away"),
        ("list_files", {"glob": "*.py"}, "far.py\norders.py"),
        ("find_definition", {"name": "far_away"}, "def far_away"),
        ("find_references", {"name": "far_away"}, "far_away()"),
    ],
)
def test_the_agent_reads_the_masked_tree(buggy, model, tool, arguments, expected):
    buggy.edit("far.py", f'def far_away():\n    # \f\n    return "{aws_key()}"\n\n\nfar_away()\n')
    buggy.git("add", "far.py")
    buggy.git("commit", "-qm", "Add far.py")
    model.calls_tool(tool, **arguments)
    model.finds(the_bug())
    assert buggy.run("--json", "--agent").json["status"] == "complete"
    assert expected in model.requests[1].text.removeprefix(model.requests[0].text)
    assert aws_key() not in model.requests[1].text


@pytest.mark.parametrize(
    "path", ["../outside.txt", "link", ".git/config", "{root}/outside.txt", "ignored.txt"]
)
def test_the_agent_cannot_leave_the_reviewed_tree(buggy, model, tmp_path, path):
    (tmp_path / "outside.txt").write_text("not for the model")
    (buggy.path / "link").symlink_to(tmp_path / "outside.txt")
    buggy.edit(".git/info/exclude", "ignored.txt")
    buggy.edit("ignored.txt", "not for the model")
    model.calls_tool("read_file", path=path.format(root=tmp_path))
    model.finds()
    buggy.run("--agent")
    assert "no readable text file" in model.requests[1].text


def test_running_out_of_steps_keeps_the_findings_and_is_partial(buggy, model):
    model.calls_tool("list_files")
    model.calls_tool("list_files")
    model.finds(the_bug(severity="nit"))
    run = buggy.run("--json", "--agent", "--max-steps", "2", "--fail-on", "blocking")
    assert (run.exit_code, run.json["status"], len(run.json["findings"])) == (3, "partial", 1)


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
    assert (len(report["findings"]), "tools" in model.requests[1].body) == (1, True)


def test_a_failed_second_look_drops_nothing(buggy, model):
    model.finds(the_bug())
    model.fails_with(400)
    report = buggy.run("--json", "--verify").json
    assert (len(report["findings"]), "unverified" in report["notes"][0]) == (1, True)


def test_deep_is_tools_lenses_and_a_second_look(buggy, model):
    model.answers(
        lambda request: {"verdicts": []} if "verdicts" in str(request.schema) else {"findings": [the_bug()]}
    )
    buggy.run("--deep")
    assert ["tools" in request.body for request in model.requests] == [True] * 5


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
