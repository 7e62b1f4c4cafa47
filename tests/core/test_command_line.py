"""What the command line adds to the reviewer: flags in messages, and one handler for failures."""

import os
import pty
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from breakswhen.cli.main import cli
from breakswhen.cli.options import with_flags
from support.bugs import QUOTE, aws_key, the_bug
from support.model import finding
from support.model_providers import KEY


@pytest.mark.parametrize(
    ("command", "text", "printed"),
    [
        ("review", "raise `max_cost` or `max_files`", "raise --max-cost or `max_files`"),
        ("review", "use `lenses`, `prove` or `prove = true`", "use --lens, --prove or --prove"),
        ("review", 'try `cache = false` or `model = "none"`', "try --no-cache or --model none"),
        ("review", "`cache` is on, and the reply has no `message`", None),
        ("action", "raise `max_cost`", None),
    ],
)
def test_a_setting_is_named_by_the_flag_that_the_command_has_for_it(command, text, printed):
    assert with_flags(text, cli.get_command(None, command)) == (printed or text)


def test_a_slip_in_a_settings_file_is_told_in_the_words_of_that_file(repo):
    repo.configure_host("max_cots = 1\n")
    assert "did you mean `max_cost`?" in repo.run().stderr


def test_a_crash_names_a_private_file_with_its_masked_traceback(buggy, model, monkeypatch, env):
    def crash(*_, **__):
        raise KeyError(f"{aws_key()} {KEY}")

    buggy.edit(".env", f"BREAKSWHEN_API_KEY={KEY}\n")
    monkeypatch.setattr("breakswhen.api.ReviewJob.review", crash)
    monkeypatch.setattr("tempfile.tempdir", env["TMPDIR"])
    run = buggy.run()
    log = Path(run.stderr.split()[-1])
    assert (run.exit_code, log.stat().st_mode & 0o777) == (3, 0o600)
    assert "in crash" in log.read_text()
    assert not any(secret in run.stderr + log.read_text() for secret in (aws_key(), KEY))


@pytest.mark.parametrize(
    ("cwd", "globs", "files"),
    [
        (".", ["a"], "a/deep/y.py a/x.py a/x.txt"),
        (".", ["./a/x.py", "b/"], "a/x.py b/x.py"),
        (".", ["*.txt"], "a/x.txt"),
        (".", ["."], "a/deep/y.py a/x.py a/x.txt b/x.py"),
        (".", ["a/**", "!*.txt"], "a/deep/y.py a/x.py"),
        ("a", ["*.py"], "a/deep/y.py a/x.py"),
        ("a", ["."], "a/deep/y.py a/x.py a/x.txt"),
        ("a", ["../b", "{top}/a/x.txt"], "a/x.txt b/x.py"),
    ],
)
def test_a_path_starts_at_the_working_directory(repo, model, cwd, globs, files):
    for name in ("a/x.py", "a/x.txt", "a/deep/y.py", "b/x.py"):
        repo.edit(name, f"name = {name!r}\n")
    report = repo.run("--json", *(f"--path={glob.format(top=repo.path)}" for glob in globs), cwd=cwd).json
    assert (
        sorted(each["file"] for each in report["coverage"] if each["status"] == "reviewed") == files.split()
    )


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--path", ""], "is empty"),
        (["--path", "../x"], "outside the repository"),
        (["--commit", "--path", "orders.py"], "--commit and --path cannot"),
        (["--intent", "@missing.txt"], "cannot read the intent in missing.txt"),
        (["--head", "main"], "add --base main~"),
    ],
)
def test_bad_usage_is_named_before_anything_is_sent(buggy, model, args, cause):
    run = buggy.run(*args)
    assert (run.exit_code, cause in run.stderr, model.requests) == (2, True, [])


def test_a_commit_is_reviewed_whole_whatever_paths_the_host_has_set(buggy, model):
    model.finds(the_bug())
    buggy.configure_host("paths = ['docs/**']\n")
    assert buggy.run("--commit", "-m", "Simplify").exit_code == 1
    assert buggy.git("rev-list", "--count", "HEAD") == "1"


def test_the_intent_reaches_the_model_masked_and_a_file_of_it_is_the_same(buggy, model, tmp_path):
    intent = f"Round the average down,\nas the café asked {aws_key()}"
    buggy.run("--intent", intent)
    assert "as the café asked" in model.requests[0].text
    assert aws_key() not in model.requests[0].text
    (tmp_path / "intent.txt").write_bytes(f"{intent}\n\n".replace("\n", "\r\n").encode("utf-8-sig"))
    buggy.run("--intent", f"@{tmp_path / 'intent.txt'}")
    assert len(model.requests) == 1
    assert "as the café asked" in buggy.run("--intent", intent, "--show-prompt", "--no-cache").stdout


def test_work_that_was_committed_first_is_still_reviewed(buggy, model):
    model.finds(the_bug())
    buggy.git("switch", "-qc", "topic")
    buggy.commit()
    run = buggy.run("--fail-on", "important")
    assert (run.exit_code, "commits since main" in run.stdout) == (1, True)
    assert buggy.run("--staged", "--json").json["status"] == "skipped"
    assert buggy.run("--commit", "-m", "Nothing").exit_code == 0
    assert buggy.git("rev-list", "--count", "HEAD") == "2"


def test_numbers_never_restart_on_a_branch(buggy, model):
    model.finds(the_bug())
    buggy.run()
    buggy.commit()
    buggy.edit("other.py", "x = 1 / 0\n")
    model.finds(finding("other.py", "x = 1 / 0"))
    assert [each["number"] for each in buggy.run("--json").json["findings"]] == [2]


_AS_ON_WINDOWS = """
import os, signal, sys
import asyncio, click, subprocess, shutil, tempfile
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "grp", "resource"]))
for name in ("fchmod", "getuid", "killpg", "O_NOFOLLOW", "O_DIRECTORY"): delattr(os, name)
del signal.SIGHUP, signal.SIGKILL
from breakswhen.cli.main import cli, main
for args in (["--version"], ["--model", "none"], ["dismiss", "1", "--reason", "a sample"], ["init"], ["gc"]):
    sys.argv[1:] = args
    sys.stdout = sys.__stdout__
    try: main()
    except SystemExit as done: assert not done.code, args
"""


def test_local_commands_need_nothing_that_windows_lacks(buggy):
    buggy.edit("keys.py", f"KEY = '{aws_key()}'\n")
    command = [sys.executable, "-c", _AS_ON_WINDOWS]
    done = subprocess.run(command, cwd=buggy.path, env=buggy.env, capture_output=True, text=True)
    assert (done.returncode, "Dismissed #1" in done.stdout) == (0, True), done.stderr


def test_the_estimate_of_show_prompt_states_the_looks(buggy, model):
    assert "includes typical looks" in buggy.run("--show-prompt").stderr
    assert "looks" not in buggy.run("--show-prompt", "--quick").stderr
    assert model.requests == []


def test_an_edit_does_not_narrow_the_review_of_a_branch_until_its_findings_are_settled(buggy, model):
    model.answers(lambda request: {"findings": [the_bug()] if QUOTE in request.text else []})
    buggy.git("switch", "-qc", "topic")
    buggy.commit()
    buggy.run()
    buggy.edit("other.py", "x = 1\n")
    assert [buggy.run("--fail-on", "important").exit_code for _ in range(2)] == [1, 1]
    buggy.run("dismiss", 1, "--reason", "No order is empty")
    targets = [buggy.run("--json").json["target"] for _ in range(2)]
    assert targets == ["this branch since main", "uncommitted changes"]


def test_a_terminal_hears_of_one_unit_s_finding_while_another_unit_is_still_out(buggy, model):
    for name in "ab":
        buggy.edit(
            f"{name}/big.py", "".join(f"{name}_{n} = compute({n}, 'some words')\n" for n in range(2000))
        )
    heard, (ours, theirs) = threading.Event(), pty.openpty()
    bug = the_bug(claim="An \x1b[2J empty order")

    def answer(request):
        if QUOTE not in request.text:
            heard.wait(60)
        return {"findings": [bug] if QUOTE in request.text else []}

    model.answers(answer)
    with buggy.spawn(stderr=theirs) as process, os.fdopen(ours, errors="replace") as terminal:
        os.close(theirs)
        found = next(line for line in terminal if "found: " in line)
        assert process.poll() is None
        heard.set()
        assert "#1" in process.communicate()[0]
    assert "orders.py:2 An \\x1b[2J empty order" in found
