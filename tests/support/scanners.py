"""Putting scanners, real or scripted, on a user's PATH."""

import os
import sys
import textwrap

import pytest

from support.programs import program


class Toolbox:
    def __init__(self, folder):
        self.folder = folder

    def install(self, *names):
        for name in names:
            (self.folder / name).symlink_to(program(name).resolve())

    def script(self, name, body):
        """A program written in Python, which starts with `json`, `os`, `sys`, `time` and `Path` imported."""
        file = self.folder / name
        imports = "import json, os, sys, time\nfrom pathlib import Path\n"
        file.write_text(f"#!{sys.executable} -IS\n{imports}{textwrap.dedent(body)}")
        file.chmod(0o755)


@pytest.fixture
def toolbox(tmp_path, env):
    folder = tmp_path / "bin"
    folder.mkdir()
    env["PATH"] = os.pathsep.join([str(folder), env["PATH"]])
    return Toolbox(folder)
