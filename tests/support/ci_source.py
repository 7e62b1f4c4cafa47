import shutil
import sysconfig
from pathlib import Path

import pytest

from support.repo import Repo

ROOT = Path(__file__).parents[2]


@pytest.fixture
def ci_source(tmp_path, env):
    """A repository for a CI job to install breakswhen from, and its commit. It borrows our libraries."""
    source = Repo.create(tmp_path / "source", env)
    shutil.copytree(ROOT / "src", source.path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    borrow = f"import sys\nsys.path.append({sysconfig.get_path('purelib')!r})\n"
    return source.path, source.commit({"action-requirements.txt": "", "src/sitecustomize.py": borrow})
