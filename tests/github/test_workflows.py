"""`action.yml` and the example workflows, under the real linters."""

import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from breakswhen.settings import Sources
from support.programs import program

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(ROOT.glob("examples/*.yml"))


def lint(repo, command, replacements):
    """Run a linter in a repository that has the action, and the examples as its workflows."""
    shutil.copy(ROOT / "action.yml", repo.path)
    for example in EXAMPLES:
        text = example.read_text()
        for placeholder, value in replacements.items():
            text = text.replace(placeholder, value)
        repo.edit(f".github/workflows/{example.name}", text)
    done = subprocess.run(command, cwd=repo.path, env=repo.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.programs
def test_actionlint_finds_nothing_in_the_examples_or_their_use_of_the_action(repo):
    lint(repo, [program("actionlint")], {"OWNER/breakswhen": "./", "OWNER/.github/": "./", "@COMMIT": ""})


@pytest.mark.programs
def test_zizmor_finds_nothing(repo):
    lint(
        repo, [program("zizmor"), "--offline", "--strict-collection", "--pedantic", "."], {"COMMIT": "a" * 40}
    )


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_each_job_is_bounded_and_checks_nothing_out(example):
    workflow = yaml.safe_load(example.read_text())
    assert workflow["permissions"] == {}
    assert "concurrency" not in workflow, "a run whose job is skipped would still cancel a review"
    for job in workflow["jobs"].values():
        assert job.get("permissions", {}).get("contents") != "write"
        assert "uses" in job or (job["timeout-minutes"] and job["concurrency"]["group"])
        assert not any("checkout" in step.get("uses", "") for step in job.get("steps", ()))


def test_no_comment_cancels_a_review_or_another_comment():
    jobs = {path.name: job for path in EXAMPLES for job in yaml.safe_load(path.read_text())["jobs"].values()}
    for_comments = jobs.pop("comments.yml")["concurrency"]
    assert "github.event.comment.id" in for_comments["group"]
    assert for_comments["cancel-in-progress"] is False
    assert all(job["concurrency"]["cancel-in-progress"] for job in jobs.values() if "uses" not in job)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_the_settings_in_each_example_are_valid(example, tmp_path):

    for job in yaml.safe_load(example.read_text())["jobs"].values():
        for text in filter(None, (step.get("with", {}).get("settings") for step in job.get("steps", ()))):
            (tmp_path / "settings.toml").write_text(text)
            assert Sources.read({}, {}, tmp_path / "settings.toml").host


def test_the_actions_pins_meet_the_projects_requirements():
    lines = (ROOT / "action-requirements.txt").read_text().splitlines()
    pins = dict(line.split()[0].split("==") for line in lines if line[0].isalpha())
    for wanted in map(
        Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    ):
        pinned = pins.get(canonicalize_name(wanted.name))
        assert pinned in wanted.specifier if pinned else False, (
            f"{wanted}: run the command that heads the file"
        )
    assert not any("://" in line for line in lines)
