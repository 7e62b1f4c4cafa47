import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_example_in_the_manual_is_what_gets_posted(tmp_path):
    page = runpy.run_path(ROOT / "scripts/example_review.py")["page"](tmp_path)
    assert (ROOT / "docs/example-review.md").read_text() == page, "run scripts/example_review.py"
