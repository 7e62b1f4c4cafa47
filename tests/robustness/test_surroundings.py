"""The installed program on a machine that is in a bad way."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from support.bugs import BEFORE, the_bug
from support.model import finding

needs_a_full_disk = pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
ANSWERS = ("--model", """command:echo '{"findings": []}'""")
ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}


def finish(process):
    out, errors = process.communicate()
    assert not any(word in (errors or "") for word in ("Traceback", "Exception", "unexpected"))
    return process.returncode, out, errors


def left_behind(repo):
    return list(Path(repo.env["TMPDIR"]).iterdir())


def in_place_of_git(toolbox, prelude):
    real = shutil.which("git")
    (toolbox.folder / "git").write_text(f'#!/bin/sh\n{prelude}\nexec "{real}" "$@"\n')
    (toolbox.folder / "git").chmod(0o755)


@needs_a_full_disk
@pytest.mark.parametrize("flags", [ANSWERS, ["--help"]])
def test_output_to_a_full_disk_is_a_failure_and_no_finding(buggy, flags):
    with Path("/dev/full").open("w") as full:
        code, _, errors = finish(buggy.spawn(*flags, stdout=full))
    assert (code, errors) == (3, "error: No space left on device\n")


@needs_a_full_disk
@pytest.mark.parametrize(("flags", "expected"), [(["--json", *ANSWERS], 0), (["--base", "nowhere"], 2)])
def test_a_full_disk_under_standard_error_changes_no_exit_code(buggy, flags, expected):
    with Path("/dev/full").open("w") as full:
        assert finish(buggy.spawn(*flags, stderr=full))[0] == expected


def test_closed_streams_leave_the_gate_to_speak(buggy):
    buggy.edit("orders.py", "def total(:\n")
    assert finish(buggy.spawn("--fail-on", "nit", preexec_fn=lambda: os.closerange(1, 3)))[0] == 1


def test_a_trace_that_cannot_be_finished_costs_no_review(buggy, tmp_path):
    buggy.edit("notes.txt", "A line of some length.\n" * 200)
    small_files = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (16_000, 16_000))}
    flags = ("--debug", tmp_path / "trace", "--fan-out", *ANSWERS)
    code, out, errors = finish(buggy.spawn(*flags, env={"PYTHONDONTWRITEBYTECODE": "1"}, **small_files))
    assert (code, "safe to merge" in out, "The trace is incomplete" in errors) == (0, True, True)


def test_the_trace_never_replaces_a_device_or_a_pipe(buggy, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert (buggy.run("--debug", tmp_path / "pipe").exit_code, (tmp_path / "pipe").is_fifo()) == (2, True)


def test_a_cache_that_cannot_be_written_is_told(buggy, model):
    run = buggy.run("--json", env={"XDG_CACHE_HOME": os.devnull})
    assert (run.exit_code, "will pay again" in " ".join(run.json["notes"])) == (0, True)


def test_names_outside_the_locales_encoding_are_scanned_reviewed_and_fixed(repo, model, toolbox):
    toolbox.script("ruff", """assert Path(sys.argv[6]).is_file(); print('{"runs": []}')""")
    repo.commit({"é/AGENTS.md": "Be kind."})
    repo.edit("é/ü.py", "a = 1\n")
    model.finds(finding("é/ü.py", "a = 1", severity="nit", fix="a = 'ß'"))
    code, out, _ = finish(repo.spawn("--apply-fixups", env=ASCII, encoding="utf-8"))
    assert (code, "ruff failed" in out, (repo.path / "é/ü.py").read_bytes()) == (
        0,
        False,
        "a = 'ß'\n".encode(),
    )


@pytest.mark.parametrize("stage", ["ls-files", "diff-tree", "cat-file", "hook"])
def test_an_interrupt_at_any_stage_commits_nothing_and_leaves_nothing(buggy, toolbox, stage):
    in_place_of_git(toolbox, f'[ "$1" = {stage} ] && mkdir "$HOME/sent" && kill -INT 0')
    process = buggy.spawn("--commit", "-m", "Divide", *ANSWERS, start_new_session=True)
    assert finish(process)[0] == 130
    assert (buggy.git("show", "HEAD:orders.py"), left_behind(buggy)) == (BEFORE.strip(), [])


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_background_job_can_be_stopped_and_takes_its_model_with_it(buggy, tmp_path, stop):
    os.mkfifo(pipe := tmp_path / "pipe")

    def as_a_background_job():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    hangs = f"command:sh -c '(sleep 60; echo alive) > {pipe}'"
    process = buggy.spawn("--model", hangs, preexec_fn=as_a_background_job)
    with pipe.open() as held_by_the_model:
        process.send_signal(stop)
        assert (finish(process)[0], held_by_the_model.read()) == (130, "")
    assert not left_behind(buggy)


def test_a_model_that_hangs_does_not_pass_the_gate(buggy):
    run = buggy.run("--model", "command:sleep 60", "--timeout", "0.2", "--fail-on", "blocking")
    assert (run.exit_code, "--timeout" in run.stdout) == (3, True)


def test_two_runs_at_once_both_finish_and_leave_a_sound_cache(buggy, model):
    both = threading.Barrier(2, timeout=120)
    model.answers(lambda request: both.wait() is not None and {"findings": [the_bug()]})
    runs = [buggy.spawn("--fail-on", "important", stdin=subprocess.DEVNULL) for _ in range(2)]
    assert [finish(run)[0] for run in runs] == [1, 1]
    assert (buggy.run("--fail-on", "important").exit_code, len(model.requests)) == (1, 2)


@pytest.mark.parametrize(
    ("version", "flags", "wanted"), [("2.30.2", [], "2.31"), ("2.35.3 (Apple Git-1)", ["--commit"], "2.36")]
)
def test_a_git_that_is_too_old_is_named_before_any_call(buggy, model, toolbox, version, flags, wanted):
    in_place_of_git(toolbox, f'[ "$1" = version ] && echo "git version {version}" && exit')
    run = buggy.run(*flags)
    assert (run.exit_code, f"install git {wanted} or later" in run.stderr, model.requests) == (2, True, [])


@pytest.mark.parametrize("folder", ["./bin", "bin", "", "{repo}/bin"])
def test_a_git_that_the_change_brings_does_not_run(buggy, model, tmp_path, folder):
    for name in ("git", "bin/git"):
        buggy.edit(name, f"#!/bin/sh\ntouch {tmp_path}/ran\n")
        (buggy.path / name).chmod(0o755)
    run = buggy.run(env={"PATH": f"{folder.format(repo=buggy.path)}:{buggy.env['PATH']}"})
    assert (run.exit_code, len(model.requests), (tmp_path / "ran").exists()) == (0, 1, False)


WITHOUT_POSIX = """
import asyncio, os, platformdirs, signal, subprocess, sys  # These choose by the name of the system.
sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios"]))
for name in ("killpg", "getuid", "geteuid", "fchmod", "O_NOFOLLOW"):
    delattr(os, name)
del signal.SIGHUP
from breakswhen.cli.main import main
main()
"""


@pytest.mark.parametrize("arguments", [["--version"], ANSWERS, ["gc"]])
def test_local_commands_need_nothing_that_windows_lacks(buggy, arguments):
    command = [sys.executable, "-c", WITHOUT_POSIX, *arguments]
    done = subprocess.run(command, cwd=buggy.path, env=buggy.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
