"""`review --commit`."""

import subprocess

import pytest

from support.model import finding
from support.programs import program

CLEAN = {"summary": "", "findings": []}


@pytest.fixture
def edited(repo, model):
    """A repository with one commit and one edit."""
    repo.commit({"app.py": "a = 1\n", "other.py": "b = 1\n"}, "feat: start")
    repo.edit("app.py", "a = 2\n")
    return repo


def commit(repo, *args, **options):
    return repo.run("review", "--commit", "-m", "Raise a", *args, **options)


def subjects(repo):
    return repo.git("log", "--format=%s").split("\n")


def state(repo):
    files = [repo.path / ".git/index", *repo.path.glob("*.py")]
    return repo.git("rev-parse", "HEAD"), [file.read_bytes() for file in files]


def hook(repo, name, script):
    repo.edit(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n")
    (repo.path / ".git/hooks" / name).chmod(0o755)


def test_it_commits_tracked_and_staged_work_and_names_what_it_left_out(edited, model):
    edited.edit("staged.py", "c = 1\n")
    edited.git("add", "staged.py")
    (edited.path / "other.py").unlink()
    edited.edit("notes/draft.py", "never_reviewed = 1\n")

    run = commit(edited, cwd="notes")

    assert run.exit_code == 0
    assert (
        edited.git("show", "--name-status", "--format=%s")
        == "Raise a\n\nM\tapp.py\nD\tother.py\nA\tstaged.py"
    )
    assert edited.git("status", "--short") == "?? notes/"
    assert "left out: notes/" in run.stderr
    assert ["never_reviewed" in request.text for request in model.requests] == [False]


@pytest.mark.parametrize(("severity", "exit_code"), [("important", 1), ("nit", 0)])
def test_the_gate_stands_at_important(edited, model, severity, exit_code):
    model.finds(finding("app.py", "a = 2", severity=severity))
    before = state(edited)
    assert commit(edited).exit_code == exit_code
    assert (state(edited) == before) == bool(exit_code)


def test_a_review_that_did_not_finish_commits_nothing(edited, model):
    model.replies_with('{"findings": [', stop="length")
    before = state(edited)
    assert (commit(edited).exit_code, state(edited)) == (3, before)


def test_edits_made_during_the_review_stay_uncommitted_and_staged_as_they_were(edited, model):
    edited.edit("other.py", "b = 2\n")

    def meanwhile(request):
        edited.edit("app.py", "a = 3\n")
        edited.edit("other.py", "b = 3\n")
        edited.git("add", "other.py")
        return CLEAN

    model.answers(meanwhile)

    assert commit(edited).exit_code == 0
    assert edited.git("show", "HEAD:app.py", "HEAD:other.py") == "a = 2\nb = 2"
    assert edited.git("status", "--short", "--branch") == "## main\n M app.py\nM  other.py"


@pytest.mark.parametrize("move", [("commit", "--allow-empty", "-m", "Meanwhile"), ("switch", "-c", "other")])
def test_nothing_is_committed_if_head_moves_during_the_review(edited, model, move):
    model.answers(lambda request: (edited.git(*move), CLEAN)[1])
    run = commit(edited)
    assert (run.exit_code, "HEAD moved" in run.stderr) == (3, True)
    assert "Raise a" not in subjects(edited)


def test_the_model_writes_the_message_in_the_projects_manner(edited, model):
    model.finds()
    model.replies_with({"text": "feat: raise a\x1b[2J\n\n#1 was too low."})

    assert edited.run("review", "--commit").exit_code == 0
    assert edited.git("log", "-1", "--format=%B") == "feat: raise a[2J\n\n#1 was too low."
    assert "feat: start" in model.requests[-1].text


def test_a_change_with_nothing_to_show_the_model_still_gets_a_message(repo, model):
    repo.commit({"poetry.lock": "one\n"})
    repo.edit("poetry.lock", "two\n")
    model.replies_with({"text": "Update the lockfile"})
    assert repo.run("review", "--commit").exit_code == 0
    assert "poetry.lock" in model.requests[-1].text


def test_without_a_model_it_asks_for_a_message(edited):
    run = edited.run("review", "--commit", "--model", "none")
    assert (run.exit_code, "-m" in run.stderr, subjects(edited)) == (2, True, ["feat: start"])


def test_a_first_commit_takes_the_users_identity_variables(repo, model):
    repo.edit("app.py", "a = 1\n")
    repo.git("add", "app.py")
    assert commit(repo, env={"GIT_AUTHOR_NAME": "Zoë"}).exit_code == 0
    assert (repo.git("log", "--format=%an %s"), repo.git("status", "--short")) == ("Zoë Raise a", "")


def test_no_change_makes_no_commit(edited):
    edited.git("restore", "app.py")
    commit(edited)
    assert subjects(edited) == ["feat: start"]


def test_it_concludes_a_merge_once_the_conflicts_are_resolved(edited):
    edited.git("switch", "-c", "side")
    side = edited.commit()
    edited.git("switch", "main")
    main = edited.commit({"app.py": "a = 3\n"})
    subprocess.run(["git", "merge", "side"], cwd=edited.path, env=edited.env, capture_output=True)
    assert "unresolved conflicts" in commit(edited).stderr

    edited.edit("app.py", "a = 5\n")
    edited.git("add", "app.py")

    assert commit(edited).exit_code == 0
    assert edited.git("log", "-1", "--format=%P") == f"{main} {side}"
    assert not (edited.path / ".git/MERGE_HEAD").exists()


def test_files_are_stored_through_the_users_filters(edited):
    edited.git("config", "filter.upper.clean", "tr a-z A-Z")
    edited.edit(".git/info/attributes", "app.py filter=upper\n")
    commit(edited)
    assert edited.git("show", "HEAD:app.py") == "A = 2"


def test_the_users_hooks_run_in_gits_order_on_the_reviewed_tree(edited):
    hook(edited, "pre-commit", "git diff --cached --name-only > .git/saw")
    hook(edited, "prepare-commit-msg", 'printf "\\nTicket: $TICKET\\n" >> "$1"')
    hook(edited, "commit-msg", 'grep -q Ticket "$1"')
    hook(edited, "post-commit", "git log -1 --format=%b >> .git/saw")

    assert commit(edited, env={"TICKET": "7"}).exit_code == 0
    assert (edited.path / ".git/saw").read_text().strip() == "app.py\nTicket: 7"


@pytest.mark.parametrize(
    ("name", "script", "said"),
    [
        ("pre-commit", "echo lint failed; exit 1", "lint failed"),
        ("commit-msg", "exit 1", "commit-msg hook"),
        ("pre-commit", "touch sneaked; git add sneaked", "not reviewed"),
    ],
)
def test_a_hook_can_stop_the_commit_but_not_add_to_it(edited, name, script, said):
    hook(edited, name, script)
    before = state(edited)
    run = commit(edited)
    assert (run.exit_code, said in run.stderr, state(edited)) == (3, True, before)


@pytest.mark.programs
def test_commits_and_fixups_are_signed_where_the_user_signs(edited, model, tmp_path):
    key = tmp_path / "key"
    subprocess.run([program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    for name, value in {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": str(key)}.items():
        edited.git("config", name, value)
    model.finds(finding("app.py", "a = 2", severity="nit", fix="a = 3"))

    commit(edited)
    edited.run("review", "--base", "HEAD~", "--apply-fixups")

    assert subjects(edited)[:2] == ["fixup: address review nits", "Raise a"]
    assert all("SSH SIGNATURE" in edited.git("cat-file", "commit", each) for each in ("HEAD", "HEAD~"))


@pytest.mark.parametrize(
    ("file", "text", "untracked"),
    [
        ("app.py", "import helper", "helper.py"),
        ("app.py", "from pkg import (\n    rates,\n)", "pkg/rates.py"),
        ("app.py", "from tools import run", "tools/__init__.py"),
        ("pkg/app.py", "from .other import b", "pkg/other.py"),
        ("app.py", "MIDDLEWARE = ['shop.auth.Check']", "shop/auth.py"),
        ("app.py", "open('data/rates.json')", "data/rates.json"),
        ("web/a.ts", "import { f } from '../shared/date-utils';", "shared/date-utils.ts"),
        ("web/a.js", "import './theme.css';", "web/theme.css"),
        ("web/a.ts", "import f from './f.js';", "web/f.ts"),
        ("main.go", 'import (\n\t"example.test/m/store"\n)', "store/db.go"),
        ("src/main.rs", "mod parser;", "src/parser.rs"),
        ("a.c", '#include "ring.h"', "ring.h"),
        ("A.java", "class A { Rates r; }", "Rates.java"),
        ("Dockerfile", "COPY start.sh /", "start.sh"),
    ],
)
def test_nothing_is_committed_that_names_an_untracked_file(edited, file, text, untracked):
    edited.edit(file, f"{text}\n")
    edited.git("add", file)
    edited.edit(untracked, "\n")
    edited.run("review")

    run = commit(edited)

    assert (run.exit_code, f"names the untracked {untracked}" in run.stderr) == (3, True)
    assert subjects(edited) == ["feat: start"]
    edited.git("add", untracked)
    assert commit(edited).exit_code == 0


def test_an_untracked_file_that_only_shares_a_name_stops_no_commit(edited):
    edited.edit(
        "app.py",
        "import json\nimport other\n\nnotes = 1  # see notes.txt\nopen('local.ini')\nresponse.json()\n",
    )
    for name in (
        "scratch/json.py",
        "scratch/other.py",
        "notes.txt",
        "notes.py",
        "response.json",
        "local.ini",
    ):
        edited.edit(name, "\n")
    edited.edit(".git/info/exclude", "local.ini\n")
    assert commit(edited).exit_code == 0
