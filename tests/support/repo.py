"""A real git repository, and a user who runs breakswhen in it."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner

from breakswhen.change import Git
from breakswhen.change.targets import open_commits, open_uncommitted
from breakswhen.secrets import Masker


@dataclass
class Run:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        assert self.stdout, self.stderr
        return json.loads(self.stdout)


class Repo:
    def __init__(self, path, env):
        self.path = path
        self.env = env

    @classmethod
    def create(cls, path, env):
        path.mkdir(parents=True, exist_ok=True)
        repo = cls(path, env)
        repo.git("init", "-q", "-b", "main")
        return repo

    def git(self, *args, stdin=None):
        done = subprocess.run(["git", *args], cwd=self.path, env=self.env, input=stdin, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode(errors="replace").strip()

    def edit(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None, message="Change things"):
        """Write `files`, commit all that is uncommitted, and return the commit's id."""
        for name, content in (files or {}).items():
            self.edit(name, content)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def configure_host(self, toml):
        file = Path(self.env["XDG_CONFIG_HOME"], "breakswhen", "config.toml")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(toml)

    def change(self, base=None, head=None):
        """Open commits or uncommitted work, in a `with` block."""
        git = Git.discover(self.path, self.env)
        return open_commits(git, Masker(), base, head) if head else open_uncommitted(git, Masker(), base)

    def run(self, *args, env=None, stdin=None, cwd="."):
        """Run the command line in this process, which is quick. A variable set to None is unset."""
        from breakswhen.cli.main import cli

        variables = dict.fromkeys(os.environ) | self.env | (env or {})
        with contextlib.chdir(self.path / cwd):
            result = CliRunner().invoke(cli, map(str, args), stdin, variables, catch_exceptions=False)
        return Run(result.exit_code, result.stdout, result.stderr)

    def spawn(self, *args, env=None, **options):
        """Start the installed program as a process of its own."""
        program = Path(sys.executable).with_name("breakswhen")
        variables = {name: value for name, value in (self.env | (env or {})).items() if value is not None}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        return subprocess.Popen([program, *map(str, args)], cwd=self.path, env=variables, **options)


@pytest.fixture
def env(tmp_path):
    """The whole environment of a user with no keys and no scanners. Other fixtures add to it."""
    home, scratch = tmp_path / "home", tmp_path / "tmp"
    home.mkdir()
    scratch.mkdir()
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    return {
        "PATH": os.pathsep.join([str(Path(shutil.which("git")).parent), os.defpath]),
        "HOME": str(home),
        "TMPDIR": str(scratch),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_CACHE_HOME": str(home / ".cache"),
        "XDG_STATE_HOME": str(home / ".state"),
        "XDG_DATA_HOME": str(home / ".data"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(tmp_path),
        "LANG": "C.UTF-8",
        "COLUMNS": "120",
    }


@pytest.fixture
def repo(tmp_path, env):
    """A repository on `main` with no commits yet."""
    return Repo.create(tmp_path / "repo", env)
