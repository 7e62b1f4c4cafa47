"""`review --apply-fixups`."""

import pytest

from breakswhen.actions.fixups import apply_fixups
from breakswhen.change import Git
from breakswhen.findings import Finding, Review, Severity
from breakswhen.settings import Settings
from support.model import finding
from support.repo import Repo


def nit(file, quote, fix, **overrides):
    return finding(
        file, quote, **{"severity": "nit", "fix": fix, "claim": f"{quote} is needless"} | overrides
    )


def read(repo, name):
    return (repo.path / name).read_bytes()


@pytest.fixture
def branch(repo, model):
    """A checked-out branch with one commit, in which the model finds a nit."""
    repo.commit({"app.py": "a = 0\n", "other.py": "b = 0\n"})
    repo.git("switch", "-c", "work")
    repo.commit({"app.py": "a = 1\n"})
    model.finds(nit("app.py", "a = 1", "a = 2"))
    return repo


@pytest.mark.parametrize(
    ("before", "fix", "after"),
    [
        (b"a = 1\nb = 1\n", "a = 2\nc = 3", b"a = 2\nc = 3\nb = 1\n"),
        (b"\xef\xbb\xbfa = 1\r\nb = 1\r\n", "a = 2\nc = 3", b"\xef\xbb\xbfa = 2\r\nc = 3\r\nb = 1\r\n"),
        (b"b = 1\r\na = 1", "a = 2\nc = 3", b"b = 1\r\na = 2\r\nc = 3"),
        (b"# caf\xe9\x0c\na = 1\n", "a = 2", b"# caf\xe9\x0c\na = 2\n"),
        (b"a = 1\nb = 1\n", "", b"b = 1\n"),
    ],
)
def test_uncommitted_files_are_edited_and_keep_their_form(repo, model, before, fix, after):
    repo.git("config", "core.autocrlf", "input")
    repo.edit("run.sh", before)
    (repo.path / "run.sh").chmod(0o750)
    model.finds(nit("run.sh", "a = 1", fix))

    assert "Fixed #1 in run.sh" in repo.run("review", "--apply-fixups").stderr
    assert (read(repo, "run.sh"), (repo.path / "run.sh").stat().st_mode & 0o777) == (after, 0o750)
    assert sorted(file.name for file in repo.path.iterdir()) == [".git", "run.sh"]


@pytest.mark.parametrize(("level", "second"), [("nit", b"b = 1"), ("important", b"b = 2")])
def test_only_confident_fixes_up_to_the_chosen_severity_are_applied(repo, model, level, second):
    repo.configure_host(f'apply_fixups = true\nfixup_severity = "{level}"\n')
    repo.edit("app.py", "a = 1\nb = 1\nc = 1\n")
    model.finds(
        nit("app.py", "a = 1", "a = 2\na += 1"),
        nit("app.py", "b = 1", "b = 2", severity="important"),
        nit("app.py", "c = 1", "c = 2", confidence=0.7),
    )
    repo.run("review")
    assert read(repo, "app.py") == b"a = 2\na += 1\n%s\nc = 1\n" % second


def test_one_file_edited_since_the_review_stops_all_the_fixes(repo, model):
    repo.edit("a.py", "a = 1\n")
    repo.edit("b.py", "b = 1\n")
    found = {"summary": "", "findings": [nit("a.py", "a = 1", "a = 2"), nit("b.py", "b = 1", "b = 2")]}
    model.answers(lambda request: repo.edit("b.py", "b = 1\nmine = 1\n") or found)

    run = repo.run("review", "--apply-fixups")

    assert (run.exit_code, "b.py on disk is not what was reviewed" in run.stderr) == (3, True)
    assert (read(repo, "a.py"), read(repo, "b.py")) == (b"a = 1\n", b"b = 1\nmine = 1\n")


@pytest.mark.parametrize(("added", "applied"), [(99, True), (100, False)])
def test_fixes_change_a_hundred_lines_at_most(repo, model, added, applied):
    repo.edit("app.py", "a = 1\n")
    model.finds(nit("app.py", "a = 1", "\n".join(["a = 2"] * added)))
    run = repo.run("review", "--apply-fixups")
    assert (read(repo, "app.py") != b"a = 1\n", "the limit is 100" not in run.stderr) == (applied, applied)


def test_fixes_that_break_the_syntax_only_together_are_refused(repo, model):
    repo.edit("app.py", "if ready:\n    start()\n    log = 1\n")
    model.finds(nit("app.py", "    start()", ""), nit("app.py", "    log = 1", ""))
    assert "together they would break" in repo.run("review", "--apply-fixups").stderr
    assert b"start" in read(repo, "app.py")


def test_committed_work_gains_a_commit_and_the_users_other_edits_stay(branch):
    branch.edit("other.py", "b = 1\n")
    branch.git("add", "other.py")

    assert branch.run("review", "--base", "main", "--head", "HEAD", "--apply-fixups").exit_code == 0
    assert branch.git("show", "--name-only", "--format=%s") == "fixup: address review nits\n\napp.py"
    assert (read(branch, "app.py"), branch.git("status", "--short")) == (b"a = 2\n", "M  other.py")


def test_a_commit_never_overwrites_an_edit_to_the_same_file(branch):
    branch.git("config", "merge.autoStash", "true")
    branch.edit("app.py", "a = 1\nmine = 1\n")
    head = branch.git("rev-parse", "HEAD")

    assert branch.run("review", "--base", "main", "--head", "HEAD", "--apply-fixups").exit_code == 3
    assert (branch.git("rev-parse", "HEAD"), read(branch, "app.py")) == (head, b"a = 1\nmine = 1\n")


def test_commits_that_are_not_checked_out_get_a_branch_that_is_never_overwritten(branch):
    branch.git("switch", "main")
    command = ("review", "--base", "main", "--head", "work", "--apply-fixups")

    name = branch.run(*command).stderr.split()[-1]

    assert (branch.git("show", f"{name}:app.py"), read(branch, "app.py")) == ("a = 2", b"a = 0\n")
    assert branch.git("rev-parse", f"{name}~") == branch.git("rev-parse", "work")
    assert "already exists" in branch.run(*command).stderr


def test_a_pull_requests_commits_are_brought_into_the_clone_for_its_branch(branch, tmp_path):
    clone = Repo.create(tmp_path / "clone", branch.env)
    clone.git("pull", str(branch.path), "main")
    fix = {"fix": "a = 2", "fix_for": branch.git("rev-parse", "work:app.py")}
    found = Finding("app.py", Severity.NIT, "logic", 0.9, "", "", (), 1, 1, "a = 1", **fix)
    git = Git.discover(clone.path, clone.env)

    with branch.change("main", "work") as change:
        apply_fixups(Review("complete", findings=(found,)), change, Settings(), git, clone.env, branch="pr-7")

    assert (clone.git("show", "pr-7:app.py"), read(clone, "app.py")) == ("a = 2", b"a = 0\n")


def test_refused_fixes_do_not_hide_a_tripped_gate(repo, model):
    repo.edit("app.py", "a = 1\n")
    model.finds(nit("app.py", "a = 1", "a = 2\n" * 200))
    run = repo.run("review", "--apply-fixups", "--fail-on", "nit")
    assert (run.exit_code, "no fixups" in run.stderr) == (1, True)
