"""`breakswhen.Reviewer`, as a Python program uses it."""

import asyncio
import json
import os
import re
import threading
from pathlib import Path

import pytest

from breakswhen import CommitRange, Reviewer, Uncommitted, UnifiedDiff, UsageError
from support.bugs import AFTER, BEFORE, aws_key, the_bug
from support.model_providers import KEY
from support.repo import Repo

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def reviewer(model, env, tmp_path):
    def of(repo, **settings):
        own = {"model": "openai-compatible:scripted", "base_url": model.url, "cache_dir": tmp_path / "cache"}
        return Reviewer(repo.path, own | settings, environ=env)

    return of


def with_a_buggy_branch(path, env):
    repo = Repo.create(path, env)
    repo.commit({"orders.py": BEFORE})
    repo.git("switch", "-qc", "topic")
    repo.commit({"orders.py": AFTER})
    return repo


def test_the_examples_in_the_manual_run(model, env, tmp_path, monkeypatch, capsys):
    for name in ("repo", "other"):
        with_a_buggy_branch(tmp_path / "path/to" / name, env)
    model.finds(the_bug(fix="    return sum(prices) // max(len(prices), 1)"))
    user = {name: value for name, value in env.items() if not name.startswith("BREAKSWHEN_")}
    monkeypatch.setattr(os, "environ", user | {"ANTHROPIC_API_KEY": KEY})
    monkeypatch.chdir(tmp_path)
    code = "\n".join(re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL))
    exec(code.replace('{"model":', f'{{"base_url": "{model.root}", "model":'), {})
    printed = capsys.readouterr().out
    assert printed.startswith("complete False\n#1 orders.py:2 An empty order is handled wrongly\n")
    for words in ("main...topic 1", "no commit is called no-such", "+    return sum(", "['The caller never"):
        assert words in printed
    assert KEY in str(model.requests[0].headers)


def test_a_result_has_the_names_and_values_of_the_json_report(buggy, model, reviewer):
    model.finds(the_bug(), summary="Drops a guard.")
    review, report = asyncio.run(reviewer(buggy).review()), buggy.run("--json").json
    assert [name for name in report if not hasattr(review, name)] == ["format"]
    for name in ("status", "target", "summary", "safe_to_merge", "counts"):
        assert getattr(review, name) == report[name]
    for name in ("number", "file", "line", "severity", "claim", "breaks_when"):
        assert getattr(review.findings[0], name) == report["findings"][0][name]


def test_keywords_and_typed_targets_name_the_same_changes(tmp_path, env, reviewer):
    repo = with_a_buggy_branch(tmp_path / "repo", env)
    repo.edit("staged.py", "x = 1\n")
    repo.git("add", "staged.py")
    repo.edit("new.py", "y = 1\n")
    patch = repo.git("diff", "main", "topic") + "\n"
    for keywords, target, files in (
        ({}, Uncommitted(), "new.py staged.py"),
        ({"staged": True}, Uncommitted(staged=True), "staged.py"),
        ({"base": "main"}, Uncommitted("main"), "new.py orders.py staged.py"),
        ({"base": "main", "head": "topic"}, CommitRange("main", "topic"), "orders.py"),
        ({"diff": patch}, UnifiedDiff(patch.encode()), "orders.py"),
    ):
        free = reviewer(repo, model="none")
        for review in (free.review(**keywords), free.review(target)):
            assert sorted(each.file for each in asyncio.run(review).coverage) == files.split()


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"base": ""}, "`base` is empty"),
        ({"head": "main"}, "`head` needs `base`"),
        ({"base": "main", "diff": ""}, "name different changes"),
        ({"base": "main", "head": "main", "staged": True}, "name different changes"),
        ({"target": Uncommitted(), "staged": True}, "name different changes"),
        ({"target": "main"}, "is not a target"),
        ({"intent": "x" * 20_001}, "`intent` is longer"),
    ],
)
def test_bad_usage_is_raised_in_the_caller_s_own_words(buggy, model, reviewer, keywords, cause):
    with pytest.raises(UsageError, match=cause):
        asyncio.run(reviewer(buggy).review(**keywords))
    assert model.requests == []


def test_an_unknown_setting_or_folder_is_named(tmp_path, env):
    with pytest.raises(UsageError, match="unknown key `max_cots`"):
        Reviewer(tmp_path, {"max_cots": 1})
    with pytest.raises(UsageError, match="there is no folder"):
        asyncio.run(Reviewer(tmp_path / "gone", environ=env).review())


def test_only_its_arguments_set_it_up(buggy, model, reviewer, env, monkeypatch, tmp_path):
    buggy.configure_host("ignore = ['*.py']\n")
    buggy.edit(".git/info/exclude", ".env\n")
    buggy.edit(".env", f"BREAKSWHEN_API_KEY={KEY}\n")
    env["BREAKSWHEN_MIN_CONFIDENCE"] = "1"
    for name, value in (env | {"BREAKSWHEN_API_KEY": KEY, "GIT_DIR": "elsewhere"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    model.finds(the_bug())
    assert len(asyncio.run(reviewer(buggy).review()).findings) == 1
    assert KEY not in str(model.requests[0].headers)


def test_a_secret_in_a_file_s_name_is_masked_in_the_result_and_in_the_clone(buggy, reviewer):
    buggy.edit(f"{aws_key()}.txt", "text\n")
    review = asyncio.run(reviewer(buggy).review())
    assert len(review.coverage) == 2
    assert aws_key() not in repr(review)
    assert aws_key() not in json.dumps([each.read_text() for each in buggy.path.glob(".git/breakswhen/*")])


def test_two_repositories_are_reviewed_at_once(tmp_path, env, model, reviewer):
    first, second = (with_a_buggy_branch(tmp_path / name, env) for name in "ab")
    second.commit({"other.py": "x = 1\n"})
    both_are_asking = threading.Barrier(2, timeout=60)

    def answer(request):
        both_are_asking.wait()
        return {"summary": "", "findings": [] if "other.py" in request.text else [the_bug()]}

    async def both():
        return await asyncio.gather(*(reviewer(each).review(base="main") for each in (first, second)))

    model.answers(answer)
    assert [review.safe_to_merge for review in asyncio.run(both())] == [False, True]


def test_the_caller_s_loop_runs_while_git_does(buggy, reviewer, monkeypatch):
    """Each git command waits for a turn of the caller's loop, which would never come on the same thread."""
    import subprocess

    turns, run = [], subprocess.run

    async def main():
        loop = asyncio.get_running_loop()

        def after_a_turn(*args, **options):
            turns.append(asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop).result(10))
            return run(*args, **options)

        monkeypatch.setattr(subprocess, "run", after_a_turn)
        return await reviewer(buggy).review()

    assert asyncio.run(main()).status == "complete"
    assert turns


def test_cancelling_stops_the_review_and_leaves_no_scratch_folder(buggy, model, reviewer, env, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", env["TMPDIR"])
    asked, released = threading.Event(), threading.Event()
    model.answers(lambda request: (asked.set(), released.wait(60), {"findings": []})[-1])

    async def main():
        task = asyncio.create_task(reviewer(buggy).review())
        await asyncio.to_thread(asked.wait, 60)
        task.cancel()
        await asyncio.wait([task])
        return task

    assert asyncio.run(main()).cancelled()
    assert list(Path(env["TMPDIR"]).iterdir()) == []
    released.set()
    assert reviewer(buggy).last_review() is None


def test_a_pull_request_is_reviewed_with_no_clone_and_nothing_posted(github, model, env, tmp_path):
    pull = github.repository("acme/shop", {"orders.py": BEFORE}).open_pull({"orders.py": AFTER})
    model.finds(the_bug())
    (tmp_path / "config.toml").write_text(f"cache_dir = '{tmp_path / 'cache'}'\n")
    reviewer = Reviewer.as_user(env["HOME"], env, config=tmp_path / "config.toml")
    review = asyncio.run(reviewer.review(pull_request=pull.url))
    assert ([each.file for each in review.findings], github.writes) == (["orders.py"], [])
