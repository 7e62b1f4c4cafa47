"""`review --prove`, with the real sandbox."""

import shutil
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from support.proofs import RIGHT, SHOWS_IT, WRONG, draft, zero_refund

pytestmark = [pytest.mark.programs, pytest.mark.usefixtures("shop")]

PASSES = "from shop import refund\nassert refund(50, 20) == 20, 'refunded in full'\n"


def test_a_failure_that_the_change_brought_is_reproduced(prover, model):
    proof = prover.proof(draft(SHOWS_IT))
    assert proof["outcome"] == "reproduced"
    assert proof["command"].endswith(f" {proof['path']}")
    assert proof["output"].endswith("AssertionError: refunded in full")
    assert str(prover.repo.path) not in proof["output"]
    assert len(model.requests) == 2


def test_a_failure_that_the_base_has_too_was_already_there(prover, repo):
    repo.commit()
    repo.edit("shop.py", WRONG.replace("or total", "or total  # All of it by default."))
    assert prover.proof(draft(SHOWS_IT))["outcome"] == "already there"


def test_a_script_that_passes_is_not_reproduced_and_does_not_lift_the_gate(prover):
    run = prover.review(draft(PASSES), flags=["--fail-on", "important"])
    assert run.json["findings"][0]["proof"]["outcome"] == "not reproduced"
    assert run.exit_code == 1


def test_a_missing_dependency_could_not_run_and_changes_nothing(prover, model):
    run = prover.review(draft(f"import absent_library\n{SHOWS_IT}"), flags=["--fail-on", "important"])
    proof = run.json["findings"][0]["proof"]
    assert (proof["outcome"], run.json["status"], run.exit_code) == ("could not run", "complete", 1)
    assert proof["detail"] == "ModuleNotFoundError: No module named 'absent_library'"
    assert len(model.requests) == 3


def test_a_broken_script_gets_one_repair(prover, model):
    assert prover.proof(draft("from shop import refnud"), draft(SHOWS_IT))["outcome"] == "reproduced"
    assert "cannot import name 'refnud'" in model.requests[2].text


def test_a_proof_rescues_a_doubtful_finding_and_ranks_it_first(repo, model, prover):
    repo.edit("tax.py", "def tax(total):\n    return total / 5\n")
    sure = zero_refund("tax.py", "return total / 5", claim="Tax is rounded", severity="blocking")
    model.finds(zero_refund(confidence=0.35), sure)

    def scripts(request):
        doubtful = 1 if "Finding 1, at shop.py" in request.text else 2
        passes = "from tax import tax\nassert tax(10) == 2"
        return {"proofs": [draft(SHOWS_IT, number=doubtful), draft(passes, number=3 - doubtful)]}

    model.answers(scripts)
    findings = repo.run("--prove", "--no-scan", "--json").json["findings"]
    assert [(each["file"], each["proof"]["outcome"]) for each in findings] == [
        ("shop.py", "reproduced"),
        ("tax.py", "not reproduced"),
    ]
    assert len(model.requests) == 2


def test_a_saved_proof_fails_until_the_bug_is_mended(prover, repo):
    path = prover.proof(draft(SHOWS_IT), flags=["--save-proofs", "."])["path"]
    command = [sys.executable, "-B", path]
    assert subprocess.run(command, cwd=repo.path, capture_output=True).returncode == 1
    repo.edit("shop.py", RIGHT)
    assert subprocess.run(command, cwd=repo.path).returncode == 0


def output_of(prover, attempt, **options):
    """What `attempt` prints, from a script that is known to have run to its end."""
    script = f"try:\n    {attempt}\nexcept OSError as error:\n    print(type(error).__name__)\n{SHOWS_IT}"
    proof = prover.proof(draft(script), **options)
    assert proof["outcome"] == "reproduced"
    return proof["output"]


@pytest.mark.parametrize("place", ["planted.txt", "home/planted.txt", "repo/.env", "repo/.git/planted.txt"])
def test_a_script_cannot_read_a_file_outside_its_copy(prover, tmp_path, place):
    prover.repo.edit(".git/info/exclude", ".env\n")
    (tmp_path / place).write_text("NOTE=planted by the test\n")
    output = output_of(prover, f"print(open({str(tmp_path / place)!r}).read())")
    assert output.startswith("FileNotFoundError")


def test_a_script_inherits_no_variable(prover):
    output = output_of(prover, "import os; print(os.environ.get('PLANTED'))", env={"PLANTED": "yes"})
    assert output.startswith("None")


def test_a_script_cannot_reach_a_server_on_loopback(prover):
    with socket.create_server(("127.0.0.1", 0)) as server:
        output = output_of(prover, f"import socket; socket.create_connection({server.getsockname()}, 5)")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert output.startswith("ConnectionRefusedError")


def test_a_script_cannot_alter_the_users_tree(prover, repo):
    status = repo.git("status", "--short", "--ignored")
    writes = [f"open({str(repo.path / name)!r}, 'a').write('# altered')" for name in ("shop.py", "new.py")]
    assert output_of(prover, f"{'; '.join(writes)}; print('wrote')").startswith("wrote")
    assert (repo.path / "shop.py").read_text() == WRONG
    assert repo.git("status", "--short", "--ignored") == status


def is_running(tag):
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if tag.encode() in file.read_bytes():
                return True
    return False


def test_neither_a_script_nor_its_children_outlive_the_limit(prover):
    tag = uuid.uuid4().hex
    script = (
        "import signal, subprocess, time\n"
        "signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
        f"subprocess.Popen(['sh', '-c', 'echo started; sleep 100; : {tag}'], start_new_session=True)\n"
        "time.sleep(100)\n"
    )
    proof = prover.proof(draft(script), env={"BREAKSWHEN_PROOFS_TIMEOUT": "2"})
    assert (proof["outcome"], proof["detail"]) == ("could not run", "it passed the limit of 2 s")
    assert proof["output"] == "started"
    deadline = time.monotonic() + 10
    while is_running(tag):
        assert time.monotonic() < deadline


def test_without_bubblewrap_it_refuses_before_any_call(prover, model, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    run = prover.review(draft(SHOWS_IT), env={"PATH": str(tmp_path / "bin")})
    assert (run.exit_code, model.requests) == (2, [])
    assert "install bubblewrap" in run.stderr


@pytest.mark.parametrize(
    ("code", "said_fixed", "closed"),
    [
        (WRONG.replace("or total", "or int(total)"), [1], []),
        (f"TAX = 2\n{RIGHT}".replace("is None", "in (None,)"), [], [1]),
    ],
)
def test_a_saved_proof_has_the_last_word_on_whether_its_finding_is_fixed(
    prover, repo, model, code, said_fixed, closed
):
    assert prover.proof(draft(SHOWS_IT))["outcome"] == "reproduced"
    repo.edit("shop.py", code)
    model.finds(fixed=said_fixed)
    report = repo.run("--prove", "--no-scan", "--json").json
    assert ([each["number"] for each in report["closed"]], len(report["findings"])) == (
        closed,
        1 - len(closed),
    )
