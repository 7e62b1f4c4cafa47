"""The hooks, under the real pre-commit and under git alone."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.repo import Repo

PROJECT = Path(__file__).parents[2]
CONFLICTED = "<<<<<<< ours\none\n=======\ntwo\n>>>>>>> theirs\n"


@pytest.fixture
def user(repo, toolbox):
    """Runs a command as a user who has installed breakswhen, with no model."""
    (toolbox.folder / "breakswhen").symlink_to(Path(sys.executable).with_name("breakswhen"))
    repo.env["BREAKSWHEN_MODEL"] = "none"
    merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return lambda *argv: subprocess.run(argv, cwd=repo.path, env=repo.env, **merged)


@pytest.fixture
def install(repo, toolbox, user, tmp_path):
    def install(hook, stage):
        toolbox.install("pre-commit")
        source = Repo.create(tmp_path / "hooks", repo.env)
        revision = source.commit({".pre-commit-hooks.yaml": (PROJECT / ".pre-commit-hooks.yaml").read_text()})
        # `system` takes the breakswhen under test, where `python` would download its dependencies again.
        hooks = [{"id": hook, "language": "system"}]
        settings = {"repos": [{"repo": str(source.path), "rev": revision, "hooks": hooks}]}
        repo.commit({".pre-commit-config.yaml": json.dumps(settings)})
        assert user("pre-commit", "install", "--hook-type", stage).returncode == 0

    return install


@pytest.mark.programs
def test_pre_commit_blocks_a_defect_and_allows_its_mending(repo, user, install):
    install("breakswhen", "pre-commit")
    repo.edit("notes.txt", CONFLICTED)
    repo.git("add", "notes.txt")

    blocked = user("git", "commit", "-m", "Add notes")
    repo.edit("notes.txt", "one\n")
    allowed = user("git", "commit", "-am", "Add notes")

    assert blocked.returncode == 1
    assert "merge conflict" in blocked.stdout
    assert allowed.returncode == 0, allowed.stdout
    assert repo.git("show", "HEAD:notes.txt") == "one"


@pytest.mark.programs
def test_pre_push_reviews_a_first_push_whole_and_then_only_what_is_new(repo, user, install, tmp_path):
    repo.commit({"old.txt": CONFLICTED})
    install("breakswhen-push", "pre-push")
    repo.git("init", "-q", "--bare", str(tmp_path / "remote"))
    repo.git("remote", "add", "origin", str(tmp_path / "remote"))

    first = user("git", "push", "origin", "main")
    assert (first.returncode, "old.txt:1" in first.stdout) == (1, True), first.stdout

    repo.git("push", "--no-verify", "origin", "main")
    repo.commit({"fine.txt": "one\n"})
    assert user("git", "push", "origin", "main").returncode == 0

    repo.commit({"new.txt": CONFLICTED})
    later = user("git", "push", "origin", "main")
    assert (later.returncode, "new.txt:1" in later.stdout, "old.txt" in later.stdout) == (1, True, False)


def test_the_documented_plain_hook_sees_what_commit_all_would_commit(repo, user):
    repo.commit({"notes.txt": "one\n"})
    (recipe,) = re.findall(r"```sh\n(cat > [^`]+)```", (PROJECT / "docs/commits-and-fixes.md").read_text())
    assert user("sh", "-ec", recipe).returncode == 0

    repo.edit("notes.txt", CONFLICTED)
    assert "merge conflict" in user("git", "commit", "-am", "Edit notes").stdout
    assert repo.git("rev-list", "--count", "HEAD") == "1"
