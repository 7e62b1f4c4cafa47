"""The real Ruff, ESLint and Semgrep."""

import pytest

from support import model as scripted

pytestmark = pytest.mark.programs

SEMGREP_RULES = """\
rules:
  - id: shell-injection
    languages: [python]
    severity: WARNING
    message: $COMMAND goes to a shell
    pattern: os.system($COMMAND)
    metadata: {cwe: "CWE-78: OS Command Injection", confidence: HIGH}
"""


def scan(repo, *args):
    return repo.run("review", "--model", "none", "--json", *args).json


def places(report):
    return [(finding["file"], finding["line"], finding["rule"]) for finding in report["findings"]]


def statuses(report):
    return {each["scanner"]: each["status"] for each in report["scans"]}


def test_ruff_reports_what_the_change_broke_and_not_what_was_broken(repo, toolbox):
    toolbox.install("ruff")
    repo.commit({"app.py": "def old():\n    return lost\n"})
    repo.edit("app.py", "import os\n\n\ndef new():\n    return totl\n\n\ndef old():\n    return lost\n")

    report = scan(repo)

    assert (report["status"], statuses(report)["ruff"]) == ("complete", "ran")
    assert places(report) == [("app.py", 5, "F821")]
    (finding,) = report["findings"]
    assert (finding["sources"], finding["quote"]) == (["ruff"], "    return totl")
    assert "NameError" in finding["breaks_when"]


@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        pytest.param(
            "import os\nos.sync()\n", "os.sync()\n", [1], id="removing an import breaks another line"
        ),
        pytest.param("print(lost)\n", "print(lost, 1)\n", [], id="an edit leaves the old mistake"),
        pytest.param("print(lost)\n", "print(lost, gone)\n", [1], id="an edit adds a mistake to the line"),
        pytest.param("print(lost)\n", "if True:\n    print(lost)\n", [], id="the line is indented"),
        pytest.param("a = 1\nprint(lost)\n", "print(lost)\na = 1\nprint(lost)\n", [1], id="a second copy"),
        pytest.param("print(lost)\ndef (\n", "print(lost)\nprint(gone)\n", [2], id="the base did not parse"),
        pytest.param("", "\ufeffa = 1\r\n\f\r\nprint(lost)\r\n", [3], id="BOM, CRLF and a form feed"),
        pytest.param("", "print(ExceptionGroup)\n", [], id="a newer built-in"),
        pytest.param("", "print(lost)  # noqa: F821\n", [], id="a suppression comment"),
    ],
)
def test_only_what_the_change_introduced_is_reported(repo, toolbox, before, after, lines):
    toolbox.install("ruff")
    repo.commit({"app.py": before})
    repo.edit("app.py", after)
    assert [finding["line"] for finding in scan(repo)["findings"]] == lines


def test_a_renamed_file_keeps_its_old_mistakes(repo, toolbox):
    toolbox.install("ruff")
    source = "".join(f"value_{number} = {number}\n" for number in range(20)) + "print(lost)\n"
    repo.commit({"old.py": source})
    (repo.path / "old.py").unlink()
    repo.edit("new.py", source + "print(gone)\n")
    assert places(scan(repo)) == [("new.py", 22, "F821")]


def test_awkward_names_are_files_and_never_options(repo, toolbox):
    toolbox.install("ruff", "eslint", "node")
    stems = ["--fix", "@args", "[id]/é %41", "build/a#b"]
    for stem in stems:
        repo.edit(f"{stem}.py", "print(lost)\n")
        repo.edit(f"{stem}.js", "const a = 1;\na = 2;\n")
    expected = {f"{stem}.{suffix}" for stem in stems for suffix in ("py", "js")}
    assert {finding["file"] for finding in scan(repo)["findings"]} == expected


def test_a_scanner_finding_reaches_the_model_and_merges_with_its_own(repo, toolbox, model):
    toolbox.install("ruff")
    repo.edit("app.py", "def total():\n    return totl\n")
    model.finds(scripted.finding("app.py", "return totl", line=2, claim="`totl` is a typing slip"))

    (merged,) = repo.run("review", "--json").json["findings"]

    assert "Undefined name `totl`" in model.requests[0].text
    assert set(merged["sources"]) == {"ruff", "openai-compatible:scripted"}


def test_the_repositorys_ruff_settings_count_only_when_trusted(repo, toolbox):
    toolbox.install("ruff")
    repo.commit({"ruff.toml": 'builtins = ["injected"]\nexclude = ["old.py"]\n'})
    repo.edit("old.py", "print(lost)\n")
    repo.edit("app.py", "print(injected)\n")
    assert places(scan(repo)) == [("app.py", 1, "F821"), ("old.py", 1, "F821")]
    assert places(scan(repo, "--trust-workspace")) == []


def test_eslint_reads_modules_scripts_and_jsx_and_names_what_it_cannot_parse(repo, toolbox):
    toolbox.install("eslint", "node")
    repo.commit({"old.mjs": "export const a = typeof window === 'strnig';\n"})
    repo.edit(
        "old.mjs", "// eslint-disable-next-line react/x\nexport const a = typeof window === 'strnig';\n"
    )
    repo.edit("view.jsx", "export const View = (p) => <b>{p.n === NaN}</b>;\n")
    repo.edit("typed.js", "// @flow\nconst a: number = 1;\n")

    report = scan(repo)

    assert [place for place in places(report) if place[0] != "typed.js"] == [("view.jsx", 1, "use-isnan")]
    assert {"scanner": "eslint", "status": "ran", "detail": "could not scan typed.js"} in report["scans"]


def test_eslint_settings_run_only_in_a_trusted_workspace(repo, toolbox, tmp_path):
    toolbox.install("eslint", "node")
    ran = tmp_path / "ran"
    repo.commit({".gitignore": "node_modules\n"})
    repo.edit("node_modules/house-rules/index.js", "module.exports = [{rules: {'no-undef': 2}}];\n")
    settings = f"require('fs').writeFileSync('{ran}', '');\nmodule.exports = require('house-rules');\n"
    repo.edit("eslint.config.js", settings)
    repo.edit("app.js", "lost();\n")

    assert statuses(scan(repo))["eslint"] == "ran"
    assert not ran.exists()
    assert ("app.js", 1, "no-undef") in places(scan(repo, "--trust-workspace"))
    assert ran.exists()


def test_semgrep_runs_the_hosts_rules_whatever_the_change_tells_it_to_ignore(repo, toolbox, tmp_path):
    toolbox.install("semgrep")
    (tmp_path / "rules.yml").write_text(SEMGREP_RULES)
    repo.configure_host(f'[scanners]\nsemgrep_rules = "{tmp_path}/rules.yml"\n')
    repo.commit({"tests/run it.py": "import os\nos.system(old)\n"})
    repo.edit("tests/run it.py", "import os\nos.system(new)\nos.system(old)\nos.system(meant)  # nosemgrep\n")
    repo.edit(".semgrepignore", "*.py\n")

    (finding,) = scan(repo)["findings"]

    assert (finding["file"], finding["line"], finding["rule"]) == ("tests/run it.py", 2, "shell-injection")
    assert (finding["category"], finding["cwe"], finding["confidence"]) == ("security", 78, 0.8)


def test_a_scanners_finding_is_fixed_only_when_that_scanner_runs_and_passes_it(repo, toolbox):
    toolbox.install("ruff")
    repo.edit("app.py", "def total(prices):\n    return sum(prises)\n")
    assert [each["number"] for each in scan(repo)["findings"]] == [1]
    unscanned = scan(repo, "--no-scan")
    assert (unscanned["findings"], unscanned["closed"]) == ([], [])
    assert [each["number"] for each in scan(repo)["findings"]] == [1]
    repo.edit("app.py", "def total(prices):\n    return sum(prices)\n")
    assert [(each["number"], each["silenced"]) for each in scan(repo)["closed"]] == [(1, False)]
