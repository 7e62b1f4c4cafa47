"""`breakswhen init` finds what is at hand, and sets up what matches."""

import os
import pty
import subprocess
from pathlib import Path

import pytest
import yaml

from support.bugs import the_bug
from support.model_providers import KEY

ROOT = Path(__file__).parents[2]


def test_it_names_the_key_the_agent_the_forge_and_the_rules_and_only_offers(repo, env, tmp_path):
    repo.commit({"AGENTS.md": "Money is never a float.\n"})
    repo.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    (tmp_path / "claude").touch(0o755)
    run = repo.run("init", env={"OPENAI_API_KEY": KEY, "PATH": f"{tmp_path}{os.pathsep}{env['PATH']}"})
    for words in ("found OPENAI_API_KEY", "GitHub", "AGENTS.md", "init --hook", "init --workflow"):
        assert words in run.stdout
    assert "claude plugin install" in run.stdout
    assert KEY not in run.stdout
    assert repo.git("status", "--porcelain") == "?? .breakswhen.toml"
    assert not (repo.path / ".git/hooks/pre-commit").exists()


@pytest.mark.parametrize(
    ("url", "forge"),
    [
        ("https://me:pw@gitlab.com/github/shop.git", "GitLab"),
        ("ssh://git@code.example:2222/acme/shop.git", "Gitea"),
        ("/srv/github/shop.git", "none found"),
    ],
)
def test_the_forge_is_told_by_the_remote_s_host(repo, url, forge):
    repo.configure_host('[gitea]\nurl = "https://code.example"\n')
    repo.git("remote", "add", "origin", url)
    printed = repo.run("init").stdout
    assert f"Forge:  {forge}\n" in printed
    assert ("--workflow" in printed) == (forge != "none found")


def test_on_a_terminal_a_yes_adds_a_hook_that_stops_a_buggy_commit(buggy, model):
    ours, theirs = pty.openpty()
    os.write(ours, b"y\n")
    buggy.spawn("init", stdin=theirs, stdout=theirs).communicate()
    os.close(ours)
    os.close(theirs)
    model.finds(the_bug())
    done = subprocess.run(
        ["git", "commit", "-am", "Simplify"], cwd=buggy.path, env=buggy.env, capture_output=True
    )
    assert (done.returncode, b"An empty order" in done.stderr) == (1, True)


def test_a_hook_of_the_user_s_and_the_hooks_of_other_repositories_are_left_alone(repo, tmp_path):
    repo.edit(".git/hooks/pre-commit", "mine")
    run = repo.run("init", "--hook", "--force")
    assert (run.exit_code, (repo.path / ".git/hooks/pre-commit").read_text()) == (2, "mine")
    repo.git("config", "--global", "core.hooksPath", tmp_path / "hooks")
    assert (repo.run("init", "--hook").exit_code, (tmp_path / "hooks").exists()) == (2, False)


def test_the_workflow_is_the_manual_s_with_the_provider_at_hand(repo, monkeypatch):
    file = repo.path / ".github/workflows/breakswhen.yml"
    monkeypatch.setattr("breakswhen.cli.init._installed_from", lambda: ("", ""))
    assert "replace OWNER/breakswhen@COMMIT" in repo.run("init", "--workflow").stdout
    assert file.read_text() == (ROOT / "examples/review.yml").read_text()
    monkeypatch.setattr(
        "breakswhen.cli.init._installed_from", lambda: ("https://github.com/acme/bw.git", "abc")
    )
    assert repo.run("init", "--workflow").exit_code == 2
    repo.run("init", "--workflow", "--force", env={"GEMINI_API_KEY": KEY})
    (step,) = yaml.safe_load(file.read_text())["jobs"]["review"]["steps"]
    assert step == {"uses": "acme/bw@abc", "with": {"google-api-key": "${{ secrets.GOOGLE_API_KEY }}"}}


@pytest.mark.parametrize(
    ("host", "path", "manual"),
    [
        ("codeberg.org", ".gitea/workflows/breakswhen.yml", "examples/gitea/review.yml"),
        ("gitlab.com", ".gitlab/breakswhen.yml", "templates/review.yml"),
    ],
)
def test_the_workflow_is_the_forge_s_own(repo, monkeypatch, host, path, manual):
    repo.git("remote", "add", "origin", f"https://{host}/acme/shop.git")
    monkeypatch.setattr("breakswhen.cli.init._installed_from", lambda: ("", ""))
    repo.run("init", "--workflow")
    assert repo.git("status", "--porcelain", "-uall") == f"?? {path}"
    assert (repo.path / path).read_text() == (ROOT / manual).read_text()
    monkeypatch.setattr("breakswhen.cli.init._installed_from", lambda: ("https://a.example/bw.git", "abc12"))
    told = repo.run("init", "--workflow", "--force").stdout + (repo.path / path).read_text()
    assert ("https://a.example/bw.git" in told, '"abc12"' in told) == (True, True)
