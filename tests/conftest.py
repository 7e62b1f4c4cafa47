from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")
pytest_plugins = [f"support.{module.stem}" for module in sorted(Path(__file__).parent.glob("support/*.py"))]

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")
