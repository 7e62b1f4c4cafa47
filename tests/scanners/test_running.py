"""How any scanner is run, shown with scripts that stand in for one."""

import asyncio
import dataclasses
import json
import os

import pytest

from breakswhen import scanners
from breakswhen.review.scope import select
from breakswhen.settings import Settings

REPORT_EACH_BAD_LINE = """
results = [
    {"ruleId": "Lint/Bad", "level": line.split()[1], "message": {"text": f"bad {line.split()[-1]}"},
     "locations": [{"physicalLocation": {"artifactLocation": {"uri": name}, "region": {"startLine": row}}}]}
    for name in sys.argv[1:] for row, line in enumerate(open(name), 1) if line.startswith("bad")
]
print(json.dumps({"runs": [{"results": results}]}))
"""
ADDED = '[scanners.commands.rubocop]\ncommand = ["rubocop"]\npaths = "*"\n'


@pytest.fixture
def rubocop(repo, toolbox):
    """Make a scanner that the host's settings add."""

    def make(body, settings=""):
        toolbox.script("rubocop", body)
        repo.configure_host(f"[scanners]\n{settings}\n{ADDED}")

    return make


def scan(repo, *args, name="rubocop", **options):
    report = repo.run("review", "--model", "none", "--json", *args, **options).json
    return report, next((each for each in report["scans"] if each["scanner"] == name), None)


def test_a_changes_linter_settings_never_run_and_no_key_reaches_a_scanner(repo, rubocop, tmp_path):
    seen = tmp_path / "seen.json"
    rubocop(f"""
        near = [str(file) for folder in (Path.cwd(), Path(sys.argv[1]).parent) for file in folder.rglob("*")]
        Path("{seen}").write_text(json.dumps([dict(os.environ), os.listdir(), near]))
        print('{{"runs": []}}')
    """)
    repo.edit(".rubocop.yml", "require: ./extension.rb\n")
    repo.edit("extension.rb", "puts ENV.to_h\n")
    keys = {"ANTHROPIC_API_KEY": "key-" + "a" * 20, "GITHUB_TOKEN": "key-" + "b" * 20}

    _, status = scan(repo, env=keys | {"HTTPS_PROXY": "http://user:key-c@127.0.0.1:9"})

    environment, in_its_directory, near = json.loads(seen.read_text())
    assert status["status"] == "ran"
    assert "key-" not in str(environment)
    assert in_its_directory == []
    assert [name.rpartition("/")[2] for name in near] == ["extension.rb"]


def test_a_fork_is_never_trusted_and_cannot_suppress_a_result(repo, toolbox, env):
    toolbox.script(
        "ruff",
        """
        assert {"--isolated", "--ignore-noqa"} <= set(sys.argv) and os.listdir() == ["app.py"]
        place = {"physicalLocation": {"artifactLocation": {"uri": "app.py"}}}
        result = {"ruleId": "F821", "message": {"text": "x"}, "locations": [place], "suppressions": [{}]}
        print(json.dumps({"runs": [{"results": [result]}]}))
        """,
    )
    repo.edit("ruff.toml", "")
    repo.edit("app.py", "x\n")
    settings = Settings(trust_workspace=True)
    with repo.change() as change:
        fork = dataclasses.replace(change, fork=True)
        scanned = asyncio.run(scanners.scan(fork, select(fork, settings).files, settings, env))
    assert [finding.rule for finding in scanned.findings] == ["F821"]


def test_semgrep_rules_cannot_be_named_inside_the_change(repo):
    repo.configure_host('[scanners]\nsemgrep_rules = "rules.yml"\n')
    run = repo.run("review")
    assert (run.exit_code, "neither an absolute path nor a pack" in run.stderr) == (2, True)


def test_a_program_inside_the_repository_waits_for_trust(repo, toolbox, env, tmp_path):
    toolbox.script("ruff", f"Path('{tmp_path}/ran').touch(); print('{{\"runs\": []}}')")
    toolbox.folder.rename(repo.path / "bin")
    repo.commit()
    repo.edit("app.py", "a = 1\n")
    path = {"PATH": os.pathsep.join(["bin", str(repo.path / "bin"), env["PATH"]])}

    assert "--trust-workspace" in scan(repo, name="ruff", env=path)[1]["detail"]
    assert not (tmp_path / "ran").exists()
    assert scan(repo, "--trust-workspace", name="ruff", env=path)[1]["status"] == "ran"


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ("print('{\"runs\": []}'); print('no database', file=sys.stderr); sys.exit(127)", "127: no database"),
        ("print('{\"runs\": []}'); sys.exit(1)", "exit code 1"),
        ("pass", "cannot be read"),
        ("print('[]')", "cannot be read"),
        ('print(\'{"runs": [{"results": null}]}\')', "cannot be read"),
        (
            'print(\'{"runs": [{"results": [], "invocations": [{"executionSuccessful": false}]}]}\')',
            "succeed",
        ),
        ('print(\'{"runs": [{"results": [{"message": {"text": "where?"}}]}]}\')', "name no file"),
    ],
)
def test_a_scanner_that_crashes_never_passes_for_one_that_found_nothing(repo, rubocop, body, detail):
    rubocop(body)
    repo.edit("app.rb", "puts 1\n")
    report, status = scan(repo)
    assert (report["status"], status["status"]) == ("partial", "failed")
    assert detail in status["detail"]


def test_a_scanner_that_hangs_is_named_and_does_not_fail_a_models_review(repo, rubocop, model):
    rubocop("time.sleep(600)", "timeout = 0.2")
    repo.edit("app.rb", "puts 1\n")
    run = repo.run("review", "--fail-on", "nit")
    assert run.exit_code == 0
    assert "rubocop failed: no answer in 0.2 s" in run.stdout


def test_a_scanner_that_crashed_is_run_again(repo, rubocop, model):
    rubocop("sys.exit(2)")
    repo.edit("app.rb", "bad error one\n")
    repo.run("review")
    rubocop(REPORT_EACH_BAD_LINE)
    assert [finding["claim"] for finding in repo.run("review", "--json").json["findings"]] == ["bad one"]


def test_only_scanners_that_apply_and_were_asked_for_are_named(repo):
    added = '[scanners.commands.{}]\ncommand = ["absent"]\npaths = "{}"\n'
    repo.configure_host(added.format("python", "*.py") + added.format("ruby", "*.rb"))
    repo.edit("app.py", "a = 1\n")
    scans = scan(repo)[0]["scans"]
    assert {each["scanner"]: each["status"] for each in scans} == {"python": "missing"}
    assert scan(repo, "--no-scan")[0]["scans"] == []


def test_the_cap_keeps_the_worst_and_says_how_many_it_left(repo, rubocop):
    rubocop(REPORT_EACH_BAD_LINE, "max_findings = 2")
    repo.edit("app.rb", "bad note one\nbad warning two\nbad warning three\nbad error four\n")
    report, status = scan(repo)
    assert [(each["line"], each["severity"]) for each in report["findings"]] == [(4, "important"), (2, "nit")]
    assert status["detail"].endswith("1 more")


def test_a_secret_in_a_scanners_words_is_masked(repo, rubocop):
    rubocop(REPORT_EACH_BAD_LINE)
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    repo.commit({"app.rb": f"# {token}\n"})
    repo.edit("app.rb", f"bad error {token}\n")
    report, _ = scan(repo)
    assert [finding["claim"] for finding in report["findings"]] == ["bad MASKED_SECRET"]
    assert token not in json.dumps(report)


def test_no_more_than_two_scanners_run_at_a_time(repo, toolbox, tmp_path):
    log = tmp_path / "log"
    toolbox.script(
        "slow",
        f"""
        with open("{log}", "a", buffering=1) as log:
            log.write("1\\n"), time.sleep(0.2), log.write("-1\\n")
        Path(sys.argv[1]).write_text('{{"runs": []}}')
        """,
    )
    added = 'command = ["slow", "{report}", "{files}"]\npaths = "*.rb"\n'
    repo.configure_host("".join(f"[scanners.commands.{name}]\n{added}" for name in "abcd"))
    repo.edit("app.rb", "puts 1\n")

    assert scan(repo, name="d")[1]["status"] == "ran"
    steps = [int(step) for step in log.read_text().split()]
    assert len(steps) == 8
    assert max(sum(steps[:count]) for count in range(8)) <= 2


@pytest.mark.parametrize("folder", [".venv/bin", "venv/bin", "node_modules/.bin", "bin"])
def test_a_scanner_in_the_project_runs_only_where_the_host_trusts_it(repo, tmp_path, folder):
    ran, program = tmp_path / "ran", repo.path / folder / "ruff"
    repo.edit(f"{folder}/ruff", f"#!/bin/sh\n: > {ran}\necho '{{\"runs\": []}}'\n")
    program.chmod(0o755)
    repo.edit("app.py", "a = 1\n")
    env = {"PATH": f"./bin:bin::{repo.env['PATH']}"}

    scan(repo, env=env)
    assert not ran.exists()
    scan(repo, "--trust-workspace", env=env)
    assert ran.exists() == (folder != "bin")


def test_parts_of_a_file_from_a_patch_are_not_scanned(repo, rubocop):
    rubocop(REPORT_EACH_BAD_LINE)
    patch = "--- a/app.rb\n+++ b/app.rb\n@@ -9,2 +9,2 @@\n puts 1\n-puts 2\n+bad error one\n"
    assert scan(repo, "--diff", "-", stdin=patch)[1]["status"] == "skipped"


def test_a_rule_index_of_minus_one_means_no_rule(repo, rubocop):
    rubocop(REPORT_EACH_BAD_LINE.replace('"ruleId"', '"ruleIndex": -1, "ruleId"'))
    repo.edit("a.rb", "bad error one\n")
    assert len(scan(repo)[0]["findings"]) == 1
