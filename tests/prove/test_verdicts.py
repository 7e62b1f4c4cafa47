"""What a script must do before it counts as a proof, and what stops one."""

import asyncio
from dataclasses import replace

import pytest

from breakswhen import Reviewer
from breakswhen.settings import Sources
from support.bugs import aws_key
from support.proofs import RIGHT, SHOWS_IT, WRONG, draft, zero_refund

pytestmark = [pytest.mark.programs, pytest.mark.usefixtures("shop")]

READS_IT = "assert ' or ' not in open('shop.py').read(), 'refunded in full'"
NEW_FUNCTION = "\n\ndef partial(total, requested):\n    return requested or total\n"


@pytest.mark.parametrize(
    ("script", "detail"),
    [
        ("raise SystemExit('refunded in full')", "failed without reaching"),
        ("import shop\nraise SystemExit('refunded in full')", "failed without reaching"),
        (READS_IT, "failed without reaching"),
        (f"import shop\n{READS_IT}", "failed without reaching"),
        ("import shop", "passed without reaching"),
        ("import shop\nassert shop.refund(50, 0).amount == 0, 'refunded in full'", "AttributeError"),
    ],
    ids=[
        "fails by itself",
        "only imports",
        "reads the source",
        "imports and reads it",
        "tests nothing",
        "is quoted by a traceback",
    ],
)
def test_a_script_that_does_not_show_the_defect_proves_nothing(prover, script, detail):
    proof = prover.proof(draft(script))
    assert proof["outcome"] == "could not run"
    assert detail in proof["detail"]


@pytest.mark.parametrize("file", ["shop.py", "refunds.py"])
def test_new_code_is_reproduced_although_the_base_cannot_run_the_script(prover, repo, file):
    repo.edit("shop.py", RIGHT)
    repo.edit(file, RIGHT + NEW_FUNCTION)
    script = f"from {file[:-3]} import partial\nassert partial(50, 0) == 0, 'refunded in full'"
    proof = prover.proof(draft(script), about=zero_refund(file, line=6))
    assert proof["outcome"] == "reproduced"
    assert "code that the base does not have" in proof["detail"]


def test_a_change_that_skips_the_findings_line_is_reproduced(prover, repo):
    repo.edit(
        "shop.py", RIGHT.replace("    return", "    if not requested:\n        return total\n    return")
    )
    about = zero_refund(quote="return total if requested is None else requested", line=4)
    assert prover.proof(draft(SHOWS_IT), about=about)["outcome"] == "reproduced"


def test_a_failure_that_does_not_come_again_proves_nothing(prover):
    first_run_only = f"if 'tripwire' not in open('shop.py').read():\n    {READS_IT}"
    proof = prover.proof(draft(f"import shop\nshop.refund(50)\n{first_run_only}"))
    assert proof["outcome"] == "could not run"
    assert "failed once and then passed" in proof["detail"]


def test_old_code_that_failed_in_another_way_settles_nothing(prover, repo):
    repo.commit({"shop.py": WRONG.replace(" or ", " / 0 or ")})
    repo.edit("shop.py", WRONG)
    proof = prover.proof(draft(SHOWS_IT))
    assert proof["outcome"] == "could not run"
    assert "in another way on the base: ZeroDivisionError" in proof["detail"]


def test_a_script_may_write_a_generated_file_and_run_the_code_in_a_subprocess(prover, repo):
    header = '"""Refunds."""\nfrom __future__ import annotations\nimport _version\n'
    repo.commit({"shop.py": header + RIGHT})
    repo.edit("shop.py", header + WRONG)
    script = (
        "import subprocess, sys\nopen('_version.py', 'w').close()\n"
        f"sys.exit(subprocess.call([sys.executable, '-c', {SHOWS_IT!r}], cwd='/'))"
    )
    assert prover.proof(draft(script), about=zero_refund(line=5))["outcome"] == "reproduced"


@pytest.mark.parametrize(
    ("limit", "script", "details"),
    [
        ({"OUTPUT_KB": "8"}, "print('x' * 20_000)", ["8 KB of output"]),
        ({"MEMORY_MB": "100"}, "bytearray(200 << 20)", ["MemoryError"]),
        (
            {"MEMORY_MB": "100"},
            "[open(f'f{n}', 'wb').write(bytes(30 << 20)) for n in range(5)]",
            ["No space"],
        ),
        (
            {"MEMORY_MB": "100"},
            "import os, time\nos.fork(); os.fork()\nheld = b'x' * (40 << 20)\ntime.sleep(30)",
            ["100 MB of memory"],
        ),
        (
            {"PROCESSES": "10"},
            "import subprocess\n[subprocess.Popen(['sleep', '30']) for _ in range(20)][0].wait()",
            ["10 processes", "BlockingIOError"],  # The kernel stops any user but root first.
        ),
    ],
    ids=["output", "memory", "files", "memory of all processes", "processes"],
)
def test_a_script_is_stopped_at_each_limit(prover, limit, script, details):
    env = {f"BREAKSWHEN_PROOFS_{name}": value for name, value in limit.items()}
    proof = prover.proof(draft(f"{script}\n{SHOWS_IT}"), env=env)
    assert proof["outcome"] == "could not run"
    assert any(detail in proof["detail"] for detail in details), proof


def test_a_secret_that_a_script_prints_is_masked(prover, repo, model):
    repo.commit({"shop.py": RIGHT, "keys.py": f"KEY = {aws_key()!r}\n"})
    repo.edit("shop.py", WRONG)
    run = prover.review(draft("import keys\nraise ValueError(keys.KEY)"))
    assert run.json["findings"][0]["proof"]["detail"] == "ValueError: MASKED_SECRET"
    assert aws_key() not in run.stdout + model.requests[-1].text


def test_a_model_that_fails_leaves_the_finding_and_the_status_alone(prover, repo, model):
    model.finds(zero_refund())
    model.fails_with(400)
    report = repo.run("--prove", "--no-scan", "--json").json
    assert (report["status"], report["findings"][0]["proof"]["outcome"]) == ("complete", "could not run")


def test_a_finding_under_the_floor_costs_no_call(prover, model):
    report = prover.review(draft(SHOWS_IT), about=zero_refund(confidence=0.1)).json
    assert (report["hidden"][0]["proof"], len(model.requests)) == (None, 1)


def test_code_from_a_fork_is_never_run(prover, repo, model, env):
    model.finds(zero_refund())
    settings = Sources.read(env, {"prove": True, "scan": False, "cache": False}).settings()
    with repo.change() as change:
        job = Reviewer(repo.path, environ=env).prepare(replace(change, fork=True), settings)
        result = asyncio.run(job.review())
    assert result.findings[0].proof.detail == "code from a fork is never run"
    assert len(model.requests) == 1


def test_an_interpreter_that_does_not_run_is_refused_before_any_call(prover, model):
    run = prover.review(draft(SHOWS_IT), env={"BREAKSWHEN_PROOFS_PYTHON": "absent/python"})
    assert (run.exit_code, model.requests) == (2, [])
    assert "`proofs.python` names" in run.stderr
