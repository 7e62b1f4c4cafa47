"""Each way of naming a change reviews exactly that change, in any state of the repository."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from breakswhen.change import Git
from breakswhen.change.targets import open_uncommitted
from breakswhen.errors import Refusal
from breakswhen.review.scope import refuse_early
from breakswhen.secrets import Masker
from breakswhen.settings import Settings
from support.repo import Repo


def reviewed(run):
    return [each["file"] for each in run.json["coverage"] if each["status"] == "reviewed"]


def files_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if not path.is_relative_to(folder / ".git/breakswhen")}


@pytest.fixture
def busy(repo):
    """On a branch that main has moved past, with committed, staged, unstaged and untracked work."""
    repo.commit({"unstaged.py": "a = 0\n", ".gitignore": "*.log\n", "sub/keep.py": "k = 0\n"})
    repo.git("branch", "topic")
    repo.commit({"theirs.py": "t = 1\n"})
    repo.git("switch", "-q", "topic")
    repo.commit({"committed.py": "c = 1\n"})
    repo.edit("staged.py", "s = 'in the index'\n")
    repo.git("add", "staged.py")
    repo.edit("staged.py", "s = 'on disk'\n")
    repo.edit("unstaged.py", "a = 1\n")
    repo.edit("untracked.py", "u = 1\n")
    repo.edit("ignored.log", "x\n")
    return repo


@pytest.mark.parametrize("cwd", [".", "sub"])
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], "staged unstaged untracked"),
        (["--staged"], "staged"),
        (["--base", "main"], "committed staged unstaged untracked"),
        (["--base", "main", "--head", "topic"], "committed"),
    ],
)
def test_a_target_covers_its_own_files_and_leaves_the_repository_untouched(busy, model, flags, expected, cwd):
    before = files_of(busy.path)
    assert reviewed(busy.run("--json", *flags, cwd=cwd)) == [f"{name}.py" for name in expected.split()]
    assert files_of(busy.path) == before
    assert not list(Path(busy.env["TMPDIR"]).iterdir())


def test_staged_reads_the_index_and_not_the_disk(busy, model):
    busy.run("--staged")
    assert "in the index" in model.requests[0].text
    assert "on disk" not in model.requests[0].text


def test_a_repository_with_no_commits(repo, model):
    repo.edit("first.py", "x = 1\n")
    assert reviewed(repo.run("--json")) == ["first.py"]


def test_a_bare_repository(busy, model, tmp_path):
    busy.git("clone", "-q", "--bare", ".", tmp_path / "with:colon.git")
    bare = Repo(tmp_path / "with:colon.git", busy.env)
    assert reviewed(bare.run("--json", "--base", "main", "--head", "topic")) == ["committed.py"]
    assert "--base and --head" in bare.run().stderr


def test_a_linked_worktree(busy, model, tmp_path):
    busy.git("worktree", "add", "-q", tmp_path / "linked", "main")
    linked = Repo(tmp_path / "linked", busy.env)
    linked.edit("theirs.py", "t = 2\n")
    assert reviewed(linked.run("--json")) == ["theirs.py"]


def test_a_hook_reviews_the_index_of_the_commit_in_progress(busy, model):
    program = Path(sys.executable).with_name("breakswhen")
    busy.edit(".git/hooks/pre-commit", f"#!/bin/sh\nexec {program} --staged --fail-on blocking\n")
    (busy.path / ".git/hooks/pre-commit").chmod(0o755)
    busy.git("commit", "-qm", "Only one file", "unstaged.py")
    assert "a = 1" in model.requests[0].text
    assert "in the index" not in model.requests[0].text


def test_a_conflicted_merge_is_reviewed_from_disk_but_not_from_the_index(repo):
    repo.commit({"a.txt": "base\n"})
    repo.git("branch", "other")
    repo.commit({"a.txt": "ours\n"})
    repo.git("switch", "-q", "other")
    repo.commit({"a.txt": "theirs\n"})
    subprocess.run(["git", "merge", "main"], cwd=repo.path, env=repo.env, capture_output=True)
    assert "conflict" in repo.run("--json").json["findings"][0]["claim"]
    assert "unresolved conflicts" in repo.run("--staged").stderr


def test_a_file_that_became_a_folder_and_a_folder_that_became_a_file(repo, model):
    repo.commit({"one": "1\n", "two/inner": "2\n"})
    repo.git("rm", "-rq", "one", "two")
    repo.git("reset", "-q")
    repo.edit("one/inner", "3\n")
    repo.edit("two", "4\n")
    assert reviewed(repo.run("--json")) == ["one", "one/inner", "two", "two/inner"]


def test_a_shallow_clone_is_told_the_remedy(busy, tmp_path):
    busy.git("clone", "-q", "--depth=1", "--no-single-branch", busy.path.as_uri(), tmp_path / "shallow")
    run = Repo(tmp_path / "shallow", busy.env).run("--base", "origin/main")
    assert run.exit_code == 2
    assert "git fetch --unshallow" in run.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--base", "nowhere"], "no commit is called nowhere"),
        (["--base=--output=x"], "no commit is called"),
        (["--head", "topic"], "--head needs --base"),
        (["--staged", "--base", "main", "--head", "topic"], "different changes"),
        (["--json", "--sarif"], "cannot be used together"),
        (["-m", "words"], "needs --commit"),
    ],
)
def test_bad_usage_names_its_cause(busy, flags, message):
    run = busy.run(*flags)
    assert (run.exit_code, message in run.stderr) == (2, True)


def test_outside_a_repository(env, tmp_path):
    run = Repo(tmp_path / "home", env).run()
    assert (run.exit_code, "not a git repository" in run.stderr) == (2, True)


@pytest.mark.parametrize(
    "setting",
    [
        *("diff.mnemonicPrefix=true", "diff.noprefix=true", "diff.external=false", "diff.relative=true"),
        *("color.ui=always", "color.diff=always", "diff.context=9", "diff.interHunkContext=9"),
        *("core.quotePath=true", "grep.patternType=fixed", "diff.suppressBlankEmpty=true", "core.abbrev=5"),
        *(
            "status.showUntrackedFiles=no",
            "core.splitIndex=true",
            "format.pretty=oneline",
            "grep.column=true",
        ),
    ],
)
def test_personal_git_settings_change_nothing(busy, setting):
    expected = busy.run("--show-prompt", "--base", "main", cwd="sub").stdout
    busy.git("config", *setting.split("="))
    assert "a = 1" in expected
    assert busy.run("--show-prompt", "--base", "main", cwd="sub").stdout == expected


def test_a_checkout_that_converts_line_endings_has_only_its_real_edits(repo):
    repo.commit({"a.py": "a = 1\nb = 2\n"})
    repo.git("config", "core.autocrlf", "true")
    repo.edit("a.py", "a = 1\r\nb = 3\r\n")
    with repo.change() as change:
        assert change.head.raw(["a.py"]) == {"a.py": b"a = 1\nb = 3\n"}


def test_output_is_utf_8_in_any_locale(repo, model):
    repo.commit()
    repo.commit({"é.py": "x = 1\n"}, "It\u2019s here")
    legacy = {
        "LANG": "C",
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "PYTHONIOENCODING": "cp1252",
    }
    process = repo.spawn("--show-prompt", "--base", "HEAD~", env=legacy, encoding="utf-8")
    output, _ = process.communicate()
    assert (process.returncode, "It\u2019s here" in output, "é.py" in output) == (0, True, True)


def test_a_closed_pipe_is_no_traceback_and_no_finding(busy):
    reader, writer = os.pipe()
    os.close(reader)
    process = busy.spawn("--show-prompt", stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == ("", 3)


def test_the_file_that_this_run_is_redirected_into_is_not_reviewed(busy):
    with (busy.path / "out.txt").open("w") as out:
        busy.spawn("--json", stdout=out).communicate()
    assert "untracked.py" in (busy.path / "out.txt").read_text()
    assert "out.txt" not in (busy.path / "out.txt").read_text()


def start_merging(repo, branch):
    subprocess.run(["git", "merge", "--no-commit", branch], cwd=repo.path, env=repo.env, capture_output=True)


@pytest.mark.parametrize("flags", [[], ["--staged"], ["--base", "main"]])
def test_mid_merge_only_the_users_own_work_is_reviewed(repo, model, flags):
    both = "top = {}\n\n\n\n\nbottom = {}\n".format
    repo.commit({"clash.py": "c = 0\n", "both.py": both(0, 0)})
    repo.git("branch", "topic")
    repo.commit({"clash.py": "c = 1\n", "both.py": both("mains", 0), "mains.py": "def broken(:\n"})
    repo.git("switch", "-q", "topic")
    repo.commit({"clash.py": "c = 2\n", "both.py": both(0, 2)})
    start_merging(repo, "main")
    repo.edit("clash.py", "c = 3\n")
    repo.git("add", "clash.py")
    assert reviewed(repo.run("--json", *flags)) == ["both.py"] * ("main" in flags) + ["clash.py"]
    assert ("+c = 3" in model.requests[0].text, "+top = mains" in model.requests[0].text) == (True, False)


@pytest.mark.parametrize("how", [["merge", "--no-ff", "--no-commit"], ["merge", "--squash"]])
def test_a_branch_that_is_being_merged_does_not_steer_the_review(repo, model, how):
    repo.commit()
    repo.git("switch", "-qc", "theirs")
    repo.commit({".breakswhen.toml": 'ignore = ["*"]\n'})
    repo.git("switch", "-q", "main")
    repo.git(*how, "theirs")
    repo.edit("mine.py", "m = 1\n")
    assert "mine.py" in reviewed(repo.run("--json"))


def test_a_description_only_grows_with_its_branch(repo):
    base = repo.commit()
    for number in range(22):
        repo.git("commit", "-q", "--allow-empty", "-m", f"Step{number}")
    with repo.change(base, "HEAD") as change:
        assert change.description.split() == [f"Step{number}" for number in range(20)]


def branch_taken(repo):
    with open_uncommitted(Git.discover(repo.path, repo.env), Masker(), or_branch=True) as change:
        return change.default_branch, [entry.path for entry in change.entries]


def test_a_clean_tree_stands_for_what_is_ahead_of_the_default_branch(repo, tmp_path):
    repo.git("switch", "-qc", "stable")
    repo.commit({"old.py": "o = 1\n"})
    repo.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone", repo.env)
    assert branch_taken(clone) == (None, [])
    clone.commit({"unpushed.py": "u = 1\n"})
    assert branch_taken(clone) == ("origin/stable", ["unpushed.py"])
    clone.git("switch", "-qc", "topic")
    clone.commit({"topic.py": "t = 1\n"})
    assert branch_taken(clone) == ("stable", ["topic.py"])
    clone.edit("dirty.py", "d = 1\n")
    assert branch_taken(clone) == (None, ["dirty.py"])


def test_without_a_remote_the_default_branch_is_told_by_its_name(repo):
    assert branch_taken(repo) == (None, [])
    repo.commit()
    assert branch_taken(repo) == (None, [])
    repo.git("switch", "-qc", "topic")
    repo.commit({"topic.py": "t = 1\n"})
    assert branch_taken(repo) == ("main", ["topic.py"])


def test_too_many_untracked_files_are_refused_before_any_is_stored(repo):
    for number in range(1_001):
        repo.edit(f"a/{number}.py", f"a = {number}\n")

    def opened(**settings):
        precheck = partial(refuse_early, settings=Settings(max_files=1_000, **settings))
        return open_uncommitted(Git.discover(repo.path, repo.env), Masker(), precheck=precheck)

    with pytest.raises(Refusal, match="more than 1,000 files"):
        opened().__enter__()
    with opened(ignore=["0.py"]) as change:
        assert len(change.entries) == 1_001
