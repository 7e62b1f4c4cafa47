"""However the code got to where it is, a round gives what a review without any history gives.

SEQUENCES=N plays N sequences of each kind, for a longer run.
"""

import json
import os
import subprocess
from pathlib import Path
from random import Random

import pytest

from support.sequences import bugs_in, edited, first_files, looking_model, name_in

STEPS = 25
USUAL_SEEDS = (0, 1, 22, 121)
SEEDS = range(int(os.environ.get("SEQUENCES", 0))) or USUAL_SEEDS
TARGETS = ([], [], ["--staged"], ["--base", "main"], ["--base", "main", "--head", "topic"])


class Developer:
    """Does one thing at a time, at random. A git command that cannot be done changes nothing."""

    def __init__(self, repo, seed):
        self.repo, self.random, self.versions = repo, Random(seed), []
        repo.commit(first_files())
        repo.git("switch", "-qc", "topic")
        for _ in range(3):
            self.edit()

    @property
    def files(self):
        paths = sorted(self.repo.path.rglob("*.py"))
        return {str(path.relative_to(self.repo.path)): path.read_text() for path in paths}

    def step(self):
        others = [self.revert, self.restore, self.stage, self.stash, self.commit, self.rename, self.rebase]
        self.versions.append(self.files)
        self.random.choice([self.edit] * 7 + others)()

    def edit(self):
        self.write(edited(self.files, self.random))

    def revert(self):
        self.write(self.random.choice(self.versions[-4:]))

    def restore(self):
        self.attempt("checkout", self.random.choice(["HEAD", "main"]), "--", self.any_file())

    def stage(self):
        self.attempt(self.random.choice(["add", "add", "reset"]), "--", self.any_file())

    def stash(self):
        self.attempt("stash", "--include-untracked")
        if self.random.random() < 0.3:
            self.attempt("stash", "pop")

    def commit(self):
        self.attempt("add", self.random.choice(["--all", self.any_file()]))
        self.attempt("commit", "-m", "Work")

    def rename(self):
        file = self.repo.path / self.any_file()
        file.rename(file.with_name(f"renamed_{self.random.randrange(1000)}.py"))
        self.attempt("add", "--all", str(file.parent))

    def rebase(self):
        self.repo.commit()
        self.repo.git("switch", "-q", "main")
        self.repo.commit(edited(self.files, self.random))
        self.repo.git("switch", "-q", "topic")
        if not self.attempt("rebase", "main"):
            self.repo.git("rebase", "--abort")

    def write(self, files):
        for path in self.files.keys() - files.keys():
            (self.repo.path / path).unlink()
        for path, text in files.items():
            self.repo.edit(path, text)

    def any_file(self):
        return self.random.choice(sorted(self.files))

    def attempt(self, *args):
        return not subprocess.run(
            ["git", *args], cwd=self.repo.path, env=self.repo.env, capture_output=True
        ).returncode


def standing(report):
    found = sorted((each["claim"], each["file"], each["line"]) for each in report["findings"])
    return report["status"], report["gate"]["tripped"], found


def assert_sound(report, afresh, files):
    assert standing(report) == standing(afresh)
    assert not {name_in(each["claim"]) for each in report["closed"]} & bugs_in(files).keys()


@pytest.fixture
def developer(repo, model, seed, monkeypatch):
    model.answers(looking_model(repeats_open_findings=seed % 2))
    if seed % 4 in (1, 2):
        monkeypatch.setattr("breakswhen.review.plan.UNIT_TOKENS", 300)
    return Developer(repo, seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_on_a_branch(developer, seed):
    target, raised = [], 0
    for _ in range(STEPS):
        developer.step()
        target = developer.random.choice([target] * 8 + list(TARGETS))
        flags = ["--json", "--no-scan", "--fail-on", "important", *target]
        report, afresh = (developer.repo.run(*flags, *more).json for more in ([], ["--no-cache"]))
        assert_sound(report, afresh, developer.files)
        raised += len(report["findings"])
    assert raised or seed not in USUAL_SEEDS


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_on_a_pull_request_with_a_fresh_runner_for_each_push(developer, github, seed):
    repo, random = developer.repo, developer.random
    base = first_files()
    versions = [edited(base, random)]
    hosted = github.repository("acme/shop", base)
    pull = hosted.open_pull(versions[0])
    for _ in range(STEPS // 2):
        files = random.choice([edited(versions[-1], random)] * 3 + [random.choice(versions[-3:])])
        if random.random() < 0.2:
            base = base | dict([random.choice(sorted(files.items()))])
            hosted.commit(base)
            pull.rebase()
        pull.force_push(dict.fromkeys(base) | files)
        versions.append(files)

        variables = github.runner(pull.event("synchronize")) | {"BREAKSWHEN_FAIL_ON": "important"}
        repo.run("action", env=variables)
        outputs = dict(
            line.split("=", 1) for line in Path(variables["GITHUB_OUTPUT"]).read_text().splitlines()
        )
        developer.write(base)
        repo.commit()
        developer.write(files)
        afresh = repo.run("--json", "--no-cache", "--base", "HEAD", "--fail-on", "important").json
        assert_sound(json.loads(Path(outputs["json-file"]).read_text()), afresh, files)
