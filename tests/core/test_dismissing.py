"""`breakswhen dismiss`: a false finding stays dismissed, for one clone or for the team."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from breakswhen.store.dismissals import SHARED_FILE, DismissalFile
from support.bot import state_of
from support.bugs import AFTER, BEFORE, QUOTE, the_bug
from support.model import finding
from support.repo import Repo

WHY = "parse_order rejects an empty order"
GATE = ("--fail-on", "important")


@pytest.fixture
def reviewed(buggy, model):
    model.finds(the_bug())
    assert buggy.run(*GATE).exit_code == 1
    return buggy


def dismiss(repo, *args, **options):
    run = repo.run("dismiss", *(args or [1]), "--reason", WHY, **options)
    assert run.exit_code == 0, run.stderr
    return run


def line(**overrides):
    return json.dumps({"format": 1, "file": "orders.py", "quote": QUOTE, "reason": WHY} | overrides) + "\n"


def test_a_dismissed_finding_passes_the_gate_for_nothing_until_it_is_taken_back(reviewed, model):
    assert "Dismissed #1 orders.py" in dismiss(reviewed).stdout
    run = reviewed.run(*GATE, "--json")
    assert (run.exit_code, run.json["findings"], len(run.json["hidden"])) == (0, [], 1)
    listing = reviewed.run("dismiss", "--list").stdout
    assert all(words in listing for words in ("#1 orders.py: An empty order", WHY, "by Test"))
    assert "Took back #1" in reviewed.run("dismiss", "--undo", 1).stdout
    assert [each["number"] for each in reviewed.run("--json").json["findings"]] == [1]
    assert len(model.requests) == 1
    assert reviewed.git("status", "--porcelain") == "M orders.py"


def test_it_outlives_gc_no_cache_another_model_a_commit_and_other_words(reviewed, model, tmp_path):
    dismiss(reviewed)
    reviewed.run("gc")
    model.finds(the_bug(claim="Division by zero"))
    for flags in ([], ["--no-cache"], ["--model", "openai-compatible:other"]):
        assert reviewed.run(*GATE, *flags).exit_code == 0
    reviewed.commit()
    reviewed.git("worktree", "add", "-q", tmp_path / "second")
    assert Repo(tmp_path / "second", reviewed.env).run(*GATE, "--base", "HEAD~").exit_code == 0
    assert len(model.requests) >= 4


def test_the_reason_reaches_the_model(reviewed, model):
    dismiss(reviewed)
    reviewed.edit("orders.py", AFTER + "x = 1\n")
    reviewed.run()
    assert WHY in model.requests[-1].text


def test_a_review_without_the_cache_can_be_dismissed_from_a_subfolder(buggy, model):
    model.finds(the_bug())
    buggy.run("--no-cache")
    (buggy.path / "sub").mkdir()
    dismiss(buggy, "#1", cwd="sub")
    assert buggy.run(*GATE, "--no-cache").exit_code == 0


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["1", "7", "--reason", WHY], "no finding #7: it showed #1"),
        (["one", "--reason", WHY], "not a finding's number"),
        (["1"], "needs --reason"),
        (["1", "--reason", " "], "the reason is empty"),
        (["1", "--reason", "x" * 1001], "longer than 1,000"),
        (["--reason", WHY], "no finding was named"),
        (["--undo", "1"], "no dismissal has the number"),
        (["--list", "--share"], "cannot be used together"),
    ],
)
def test_bad_usage_is_named_and_changes_nothing(reviewed, args, cause):
    run = reviewed.run("dismiss", *args)
    assert (run.exit_code, cause in run.stderr) == (2, True)
    assert reviewed.run("dismiss", "--list").stdout == "Nothing is dismissed.\n"


def test_a_number_needs_a_review_and_goes_stale_with_its_own_code_only(buggy, model):
    assert "no review here yet" in buggy.run("dismiss", 1, "--reason", WHY).stderr
    model.finds(the_bug())
    buggy.run()
    buggy.edit("orders.py", "def total(prices):\n    return 0\n")
    run = buggy.run("dismiss", 1, "--reason", WHY)
    assert (run.exit_code, "#1 is stale" in run.stderr) == (2, True)
    buggy.edit("orders.py", "import os\n" + AFTER)
    dismiss(buggy)


def test_two_dismissals_with_one_number_are_told_apart_by_id(reviewed, model):
    dismiss(reviewed)
    reviewed.edit("other.py", "x = 1 / 0\n")
    model.finds(finding("other.py", "x = 1 / 0"))
    reviewed.run("--no-cache")
    dismiss(reviewed)
    run = reviewed.run("dismiss", "--undo", 1)
    assert run.exit_code == 2
    assert "other.py" in reviewed.run("dismiss", "--undo", run.stderr.split()[-3]).stdout
    assert "orders.py" in reviewed.run("dismiss", "--list").stdout


def test_a_shared_dismissal_counts_for_a_colleague_only_from_their_base(reviewed, env, tmp_path):
    dismiss(reviewed, 1, "--share")
    reviewed.git("clone", "-q", ".", tmp_path / "colleague")
    colleague, shared = Repo(tmp_path / "colleague", env), (reviewed.path / SHARED_FILE).read_text()
    colleague.git("switch", "-qc", "topic")
    colleague.edit("orders.py", AFTER)
    colleague.edit(SHARED_FILE, shared)
    run = colleague.run(*GATE, "--json")
    assert run.exit_code == 1
    assert any(SHARED_FILE in note for note in run.json["notes"])
    colleague.commit()
    assert colleague.run(*GATE, "--base", "main").exit_code == 1
    colleague.git("switch", "-q", "main")
    colleague.commit({SHARED_FILE: shared})
    colleague.edit("orders.py", AFTER)
    assert colleague.run(*GATE).exit_code == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_team_s_file_may_be_saved_on_windows(repo, model, encoding):
    repo.commit({SHARED_FILE: f"\n{line()}\n".replace("\n", "\r\n").encode(encoding)})
    repo.edit("orders.py", AFTER)
    model.finds(the_bug())
    run = repo.run(*GATE, "--json")
    assert (run.exit_code, [note for note in run.json["notes"] if SHARED_FILE in note]) == (0, [])


def test_lines_that_cannot_be_read_hide_nothing_and_are_named_and_kept(repo, model):
    damaged = "<<<<<<< ours\n" + line(format=2) + line(quote=7)
    repo.commit({SHARED_FILE: damaged})
    repo.edit("orders.py", AFTER)
    model.finds(the_bug())
    run = repo.run(*GATE)
    assert (run.exit_code, "line 1 and 2 more" in run.stdout) == (1, True)
    dismiss(repo, 1, "--share")
    assert "shared" in repo.run("dismiss", "--list").stdout
    repo.run("dismiss", "--undo", 1)
    assert (repo.path / SHARED_FILE).read_text() == damaged


def test_the_team_s_file_is_not_written_through_a_link(reviewed, tmp_path):
    (tmp_path / "private").write_text("mine")
    (reviewed.path / SHARED_FILE).symlink_to(tmp_path / "private")
    assert "is a link" in reviewed.run("dismiss", 1, "--reason", WHY, "--share").stderr
    assert (tmp_path / "private").read_text() == "mine"
    assert reviewed.run(*GATE).exit_code == 1


def test_an_agent_s_dismissal_is_shown_until_the_person_makes_it_their_own(reviewed):
    dismiss(reviewed, env={"CLAUDECODE": "1"})
    assert "a coding agent" in reviewed.run("dismiss", "--list").stdout
    shown = " ".join(reviewed.run().stdout.split())
    assert "dismissed by an agent" in shown
    assert WHY in shown
    dismiss(reviewed)
    assert "agent" not in reviewed.run().stdout + reviewed.run("dismiss", "--list").stdout


def test_writers_wait_for_each_other_and_a_killed_one_holds_nobody_up(repo, model):
    repo.edit("a.py", "".join(f"x{n} = {n} / 0\n" for n in range(4)))
    model.finds(*(finding("a.py", f"x{n} = {n} / 0", line=n + 1, claim=f"x{n}") for n in range(4)))
    repo.run()
    code = "from breakswhen.processes import *\nwith locked(Path('.git/breakswhen/lock')): print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", code], cwd=repo.path, **pipes) as holder:
        holder.stdout.readline()
        writers = [repo.spawn("dismiss", n, "--reason", WHY, "--share") for n in range(1, 5)]
        holder.kill()
    assert [writer.communicate()[1] for writer in writers] == [""] * 4
    for file in (SHARED_FILE, ".git/breakswhen/dismissed.jsonl"):
        assert len((repo.path / file).read_text().splitlines()) == 4


_VALUES = st.recursive(st.none() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3)
_RECORDS = st.dictionaries(st.sampled_from(["format", "number", "file", "quote", "by_agent", "at"]), _VALUES)


@given(st.lists(st.binary() | _RECORDS.map(lambda record: line(**record).encode()) | st.just(b"[" * 9999)))
def test_no_neighbour_costs_a_good_line_or_crashes_the_parser(lines):
    file = DismissalFile.parse(b"\n".join([line(reason="good").encode(), *lines]), "file")
    assert file.mutes[0].reason == "good"
    assert all(each.id and isinstance(each.mute.quote, str) for each in file.dismissals)


def test_on_a_pull_request_the_team_s_file_counts_from_the_base(repo, github, model, reviewer):
    model.finds(the_bug())
    team = github.repository("acme/team", {"orders.py": BEFORE, SHARED_FILE: line()})
    alone = github.repository("acme/alone", {"orders.py": BEFORE})
    for pull, shown in (
        (team.open_pull({"orders.py": AFTER}), 0),
        (alone.open_pull({"orders.py": AFTER, SHARED_FILE: line()}), 1),
    ):
        assert len(repo.run("review", pull.name, "--json").json["findings"]) == shown
        assert len(reviewer.handle(pull).review.findings) == shown
        assert state_of(pull).history.mutes == ()
