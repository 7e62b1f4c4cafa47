"""Real outside programs. A test that needs one is skipped without it, except in CI, which installs all."""

import os
import shutil
from pathlib import Path

import pytest

TOOLS = Path(os.environ.get("TEST_TOOLS", Path(__file__).parents[2] / ".tools"))
"""Where the scripts in `.ci/install` put programs: one folder each, with a `bin` inside."""


def missing(what):
    (pytest.fail if os.environ.get("TEST_ALL_PROGRAMS") else pytest.skip)(f"{what} is not installed")


def program(name):
    """The path of the program `name`."""
    folders = [*map(str, sorted(TOOLS.glob("*/bin"))), os.environ["PATH"]]
    return Path(shutil.which(name, path=os.pathsep.join(folders)) or missing(name))
