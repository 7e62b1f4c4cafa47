"""Secrets of a shape that only Gitleaks knows. A script stands in for it, and writes its documented SARIF."""

import json
from pathlib import Path

import pytest

from support.bugs import AFTER, BEFORE
from support.model import look

GITLEAKS = r"""
import re
assert sys.argv[1:3] == ["dir", "."] and not Path(".gitleaksignore").exists()
results = []
for file in filter(Path.is_file, Path().rglob("*")):
    with open(SEEN, "a") as seen:
        print(file, file=seen)
    for number, line in enumerate(file.read_text().split("\n"), 1):
        for value in re.findall(r"house-format-\w+", line):
            snippet = {"text": "REDACTED" if "--redact" in sys.argv else value}
            region = {"startLine": number, "endLine": number, "snippet": snippet}
            place = {"physicalLocation": {"artifactLocation": {"uri": str(file)}, "region": region}}
            message = {"text": f"house-token has detected secret for file {file}."}
            results.append({"ruleId": "house-token", "message": message, "locations": [place]})
run = {"tool": {"driver": {"rules": [{"id": "house-token"}]}}, "results": results}
Path(sys.argv[sys.argv.index("--report-path") + 1]).write_text(json.dumps({"runs": [run]}))
"""


@pytest.fixture
def seen(toolbox, tmp_path):
    """Installs the script, and lists the files that it has read."""
    toolbox.script("gitleaks", GITLEAKS.replace("SEEN", repr(str(tmp_path / "seen"))))
    return lambda: (tmp_path / "seen").read_text().split()


def test_a_replaced_secret_is_reported_and_its_value_is_never_shown(repo, seen):
    repo.commit({"deploy.sh": "set -e\nenter house-format-one\n", ".gitleaks.toml": ""})
    repo.edit("deploy.sh", "set -e\nenter house-format-two\n")
    repo.edit(".gitleaksignore", "deploy.sh:house-token:2\n")

    report = repo.run("--model", "none", "--json").json

    found = [(each["severity"], each["category"], each["line"]) for each in report["findings"]]
    assert found == [("blocking", "secret", 2)]
    assert "house-format" not in json.dumps(report)


@pytest.mark.parametrize(
    "command",
    [["review"], ["review", "--quick"], ["describe"], ["tests"], ["ask", "Is house-format-near safe?"]],
)
def test_what_it_finds_is_masked_on_every_road(repo, model, seen, command):
    repo.commit(
        {
            "orders.py": f"# house-format-near\n# house-format-removed\n{BEFORE}",
            "AGENTS.md": "Deploy with house-format-guide.\n",
            "tests/test_orders.py": "from orders import total\n\ntotal('house-format-far')\n",
        }
    )
    repo.git("checkout", "-qb", "work")
    repo.commit({"orders.py": f"# house-format-near\n{AFTER}"}, message="Drop house-format-message")
    model.answers(lambda request: {"text": "house-format-far", "summary": "house-format-far", "findings": []})
    trace = Path(repo.env["HOME"], "trace")

    run = repo.run(*command, "--base", "main", "--debug", trace)

    sent = json.dumps([request.body for request in model.requests])
    assert "# MASKED_SECRET" in sent
    assert "house-format" not in sent + run.stdout + run.stderr + trace.read_text()


def test_an_unchanged_file_without_secrets_is_scanned_once(repo, model, seen):
    repo.commit({"clean.txt": "plain\n", "holder.txt": "house-format-far\n"})
    for content in ("a = 1\n", "a = 2\n"):
        repo.edit("app.py", content)
        repo.run()
    assert (seen().count("clean.txt"), seen().count("holder.txt")) == (1, 2)


def test_the_report_says_when_it_could_not_tell_what_to_mask(repo, model, toolbox):
    toolbox.script("gitleaks", "sys.exit(7)")
    repo.edit("app.py", "a = 1\n")
    assert "could not say which values to mask: exit code 7" in repo.run("--json").stdout


@pytest.mark.parametrize(
    "wanted",
    [
        look("read", "deploy.sh"),
        look("search", pattern="enter"),
        look("history", "deploy.sh", start=1, end=1),
    ],
    ids=["read", "search", "history"],
)
def test_what_it_finds_is_masked_in_a_look(repo, model, seen, wanted):
    repo.commit({"deploy.sh": "enter house-format-old\n"})
    repo.commit({"deploy.sh": "enter house-format-new\n"}, message="Rotate house-format-older")
    repo.edit("app.py", "a = 1\n")
    model.looks(wanted)

    repo.run()

    sent = json.dumps([request.body for request in model.requests])
    assert ("enter MASKED_SECRET" in sent, "house-format" in sent) == (True, False)
