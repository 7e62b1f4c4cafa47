import os
import shutil

from support.model import finding
from support.model_providers import KEY

PLANTED = finding("paging.py", "    return len(items) // size", line=3)


def test_a_model_that_finds_the_planted_bug_is_fit(buggy, model):
    model.finds(PLANTED)
    for runs in (1, 2):
        run = buggy.run("doctor", env={"BREAKSWHEN_API_KEY": KEY})
        assert (run.exit_code, len(model.requests)) == (0, runs)
    assert "openai-compatible:scripted is fit" in run.stdout
    assert "BREAKSWHEN_API_KEY" in run.stdout
    assert KEY not in run.stdout
    assert "orders.py" not in model.requests[0].text


def test_each_model_of_an_ensemble_is_judged_alone(repo, model):
    model.answers(lambda request: {"findings": [PLANTED] if request.body["model"] == "sharp" else []})
    models = ("openai-compatible:sharp", "openai-compatible:blunt", "anthropic:claude-opus-5-6")
    run = repo.run("doctor", *(f"--model={name}" for name in models))
    assert run.exit_code == 3
    for words in ("sharp is fit", "blunt is not fit", "needs a key in ANTHROPIC_API_KEY"):
        assert words in run.stdout


def test_a_rejected_key_is_named(repo, model):
    model.fails_with(401)
    run = repo.run("doctor", cwd="..")
    assert run.exit_code == 3
    assert "check the key" in run.stdout


def test_a_newcomer_hears_all_that_is_wrong(repo):
    repo.edit(".breakswhen.toml", "fail_onn = 'nit'\n")
    run = repo.run("doctor")
    assert run.exit_code == 3
    for words in ("ok    git", "did you mean `fail_on`?", "not installed", "ANTHROPIC_API_KEY"):
        assert words in run.stdout


def test_a_missing_git_is_named(repo, model, tmp_path):
    run = repo.run("doctor", env={"PATH": str(tmp_path / "nothing")})
    assert (run.exit_code, model.requests) == (3, [])
    assert "FAIL  git" in run.stdout


def test_a_scanner_inside_the_repository_is_not_called_ready(repo, env):
    repo.edit("bin/ruff", "#!/bin/sh\n")
    (repo.path / "bin/ruff").chmod(0o755)
    path = {"PATH": f"{repo.path / 'bin'}{os.pathsep}{env['PATH']}"}
    run = repo.run("doctor", "--model", "none", env=path)
    assert run.exit_code == 0
    assert "ruff: it is installed inside the repository" in run.stdout
    assert "only the free checks" in run.stdout


def test_rule_files_are_listed_and_a_rule_for_no_file_is_warned_of(repo):
    scoped = '---\napplyTo: "billing/**"\n---\nMoney is never a float.\n'
    repo.commit({"AGENTS.md": "Be exact.\n", ".github/instructions/money.instructions.md": scoped})
    run = repo.run("doctor", "--model", "none")
    rules = [line for line in run.stdout.splitlines() if line[6:].startswith("rules")]
    assert run.exit_code == 0
    assert any(line.startswith("ok") and "AGENTS.md" in line for line in rules)
    assert any(line.startswith("note") and "money.instructions.md" in line for line in rules)


def test_a_git_without_perl_patterns_is_named(repo, model, env, tmp_path):
    refusal = 'case " $* " in *" -P "*) echo "cannot use Perl-compatible regexes" >&2; exit 128;; esac'
    (tmp_path / "git").write_text(f'#!/bin/sh\n{refusal}\nexec {shutil.which("git")} "$@"\n')
    (tmp_path / "git").chmod(0o755)
    model.finds(PLANTED)
    run = repo.run("doctor", env={"PATH": f"{tmp_path}{os.pathsep}{env['PATH']}"})
    assert (run.exit_code, "FAIL  git" in run.stdout, "is fit" in run.stdout) == (3, True, True)
