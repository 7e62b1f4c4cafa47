"""`breakswhen fix`."""

from dataclasses import replace

import pytest

from breakswhen.actions.fixes import apply_fixes
from breakswhen.change import Git
from breakswhen.errors import UsageError
from breakswhen.findings import Edit
from support.bugs import aws_key
from support.model import finding
from support.proofs import RIGHT, SHOWS_IT, draft, zero_refund
from support.reviews import variant

SOURCE = "import os\n\na = 1\nb = 1\nc = os.sep\n"


def read(repo, name="app.py"):
    return (repo.path / name).read_bytes()


@pytest.fixture
def reviewed(repo, model):
    """Findings #1 and #2 have fixes, and #3 has none."""
    repo.edit("app.py", SOURCE)
    model.finds(
        finding("app.py", "a = 1", fix="a = 2\na += 1", claim="First"),
        finding("app.py", "b = 1", fix="b = 2", claim="Second"),
        finding("app.py", "c = os.sep", fix="c = zlib.crc32", claim="Third"),
    )
    repo.run("review")
    return repo


def test_it_shows_the_diff_and_applies_just_that_fix(reviewed, model):
    dry = reviewed.run("fix", 2, "--dry-run")
    assert (read(reviewed).decode(), dry.stderr) == (SOURCE, "Would fix #2 in app.py\n")

    run = reviewed.run("fix", 2)

    assert (run.exit_code, run.stdout) == (0, dry.stdout)
    assert run.stdout == "--- a/app.py\n+++ b/app.py\n@@ -4,1 +4,1 @@\n-b = 1\n+b = 2\n"
    assert (read(reviewed).decode(), len(model.requests)) == (SOURCE.replace("b = 1", "b = 2"), 1)


@pytest.mark.parametrize("commands", [[(1, 2)], [(1,), (2,)], [(2,), (1, 1)]])
def test_fixes_to_one_file_work_together_or_in_turn(reviewed, commands):
    assert [reviewed.run("fix", *numbers).exit_code for numbers in commands] == [0] * len(commands)
    assert "#1 is stale" in reviewed.run("fix", 1).stderr
    assert read(reviewed) == b"import os\n\na = 2\na += 1\nb = 2\nc = os.sep\n"


@pytest.mark.parametrize(("number", "cause"), [(9, "9"), (3, "#3 has no fix to apply: it needs `zlib`")])
def test_one_bad_number_changes_nothing(reviewed, number, cause):
    run = reviewed.run("fix", 1, number)
    assert (run.exit_code, cause in run.stderr, read(reviewed).decode()) == (2, True, SOURCE)


@pytest.mark.parametrize("earlier", [[], [1]])
def test_an_edit_since_the_review_is_never_lost(reviewed, earlier):
    for number in earlier:
        reviewed.run("fix", number)
    reviewed.edit("app.py", mine := read(reviewed) + b"mine = 1\n")
    run = reviewed.run("fix", 2)
    assert (run.exit_code, "is not what was reviewed" in run.stderr, read(reviewed)) == (2, True, mine)


def test_a_fix_that_keeps_its_line_is_not_applied_twice(repo, model):
    repo.edit("app.py", "a = 1\n")
    model.finds(finding("app.py", "a = 1", fix="a = 1\na += 1"))
    repo.run("review")
    repo.run("fix", 1)
    assert ("already applied" in repo.run("fix", 1).stderr, read(repo)) == (True, b"a = 1\na += 1\n")


def test_a_delete_fix_does_not_move_to_the_same_line_elsewhere(repo, model):
    repo.edit("app.py", "def f(db):\n    db.commit()\n    db.commit()\n\n\ndef g(db):\n    db.add()\n")
    model.finds(
        finding("app.py", "    db.commit()", line=3, fix="", claim="A duplicate commit", severity="nit")
    )
    repo.run("review")
    repo.edit(
        "app.py", mine := b"def f(db):\n    db.commit()\n\n\ndef g(db):\n    db.add()\n    db.commit()\n"
    )
    model.finds(fixed=[])

    assert repo.run("fix", 1).exit_code == 2
    repo.run("review", "--apply-fixups")
    assert read(repo) == mine


@pytest.mark.parametrize(
    ("name", "start", "encoding", "ending"),
    [
        ("a.ps1", "\ufeff", "utf-16-le", "\r\n"),
        ("a.sql", "\ufeff", "utf-16-be", "\n"),
        ("a.py", "# coding: shift_jis\n", "shift_jis", "\r\n"),
        ("a.py", "\ufeff", "utf-8", "\r\n"),
    ],
)
def test_a_file_keeps_its_encoding_and_line_endings(repo, model, name, start, encoding, ending):
    def saved(text):
        return (start + text).replace("\n", ending).encode(encoding)

    repo.edit(name, saved("a = '円'\nb = 1\n"))
    model.finds(finding(name, "a = '円'", fix="a = '元'\nc = 1"))
    repo.run("review")
    assert repo.run("fix", 1).exit_code == 0
    assert read(repo, name) == saved("a = '元'\nc = 1\nb = 1\n")


def test_a_secret_beside_the_fix_is_not_shown_and_is_kept_in_the_file(repo, model):
    repo.edit("app.py", f"key = '{aws_key()}'\na = 1\n")
    model.finds(finding("app.py", "a = 1", fix="a = 2"))
    (number,) = (each["number"] for each in repo.run("review", "--json").json["findings"] if each["fix"])
    diff = repo.run("fix", number).stdout
    assert ("+a = 2" in diff, aws_key() in diff) == (True, False)
    assert read(repo).decode() == f"key = '{aws_key()}'\na = 2\n"


def fixes(repo, *edits):
    """A finding for each list of edits to app.py, and a function that applies some."""
    repo.edit("app.py", SOURCE)
    found = variant(0, file="app.py", fix_for=repo.git("hash-object", "app.py"))
    findings = [
        replace(found, number=number, line=main.line, end_line=main.end_line, fix=main.text, more_edits=more)
        for number, (main, *more) in enumerate(edits, 1)
    ]
    return findings, lambda *chosen: apply_fixes(chosen, Git.discover(repo.path, repo.env))


def test_fixes_bring_their_imports_and_a_shared_one_comes_once(repo):
    findings, apply = fixes(
        repo,
        [Edit(3, 3, "a = zlib.crc32"), Edit(1, 1, "import os\nimport zlib")],
        [Edit(4, 4, "b = re.escape"), Edit(1, 1, "import os\nimport re")],
        [Edit(5, 5, "c = zlib.adler32"), Edit(1, 1, "import zlib\nimport os")],
    )
    for each in findings:
        apply(each)
    assert (
        read(repo)
        == b"import os\nimport re\nimport zlib\n\na = zlib.crc32\nb = re.escape\nc = zlib.adler32\n"
    )


@pytest.mark.parametrize(
    ("second", "cause"),
    [([Edit(3, 4, "a = b = 3")], "overlap"), ([Edit(5, 5, "c = '/'"), Edit(1, 1, "")], "without `os`")],
)
def test_a_fix_that_clashes_with_an_earlier_one_is_refused(repo, second, cause):
    (first, clashing), apply = fixes(repo, [Edit(4, 4, "b = os.name")], second)
    apply(first)
    with pytest.raises(UsageError, match=cause):
        apply(clashing)
    assert read(repo).decode() == SOURCE.replace("b = 1", "b = os.name")


@pytest.mark.programs
@pytest.mark.parametrize(
    ("fix", "exit_code", "verdict"),
    [(RIGHT.split("\n")[1], 0, "#1: the fix works"), ("    return total", 1, "#1: the fix does not work")],
)
def test_with_prove_it_says_whether_the_fix_works(prover, shop, fix, exit_code, verdict):
    assert prover.proof(draft(SHOWS_IT), about=zero_refund(fix=fix))["outcome"] == "reproduced"
    run = shop.run("fix", 1, "--prove")
    assert (run.exit_code, verdict in run.stderr) == (exit_code, True), run.stderr


def test_with_prove_a_finding_without_a_proof_is_not_said_to_work(reviewed):
    run = reviewed.run("fix", 1, "--prove")
    assert (run.exit_code, "#1: not tried" in run.stderr) == (3, True), run.stderr
