"""The manual matches the code, and the program starts light."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_the_generated_pages_are_current():
    for path, text in runpy.run_path(ROOT / "scripts/reference.py")["pages"]().items():
        assert path.read_text() == text, "run scripts/reference.py"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_in_the_manual_leads_somewhere_and_the_readme_lists_every_page():
    links = [
        (page, page.parent / link if link else page, anchor)
        for page in PAGES
        for link, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)", page.read_text())
    ]
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def imported_by(repo, *args):
    command = [sys.executable, "-X", "importtime", "-m", "breakswhen", *args]
    done = subprocess.run(command, cwd=repo.path, env=repo.env, capture_output=True, text=True, check=True)
    return set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))


@pytest.mark.parametrize("args", [["--help"], ["review", "--help"]])
def test_help_imports_next_to_nothing(repo, args):
    assert imported_by(repo, *args) & {"click", "pydantic", "asyncio"} == {"click"}


def test_a_repeat_imports_no_model_library(buggy, model):
    buggy.run()
    assert imported_by(buggy) & {"pydantic", "pydantic_ai", "openai", "httpx2", "genai_prices"} == {
        "pydantic"
    }


def test_the_shell_completes_commands_and_flags(repo):
    def completions(words, index):
        variables = {"_BREAKSWHEN_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": index}
        return repo.spawn(env=variables).communicate()[0].split()

    assert completions("breakswhen rev", "1") == ["plain,review"]
    assert completions("breakswhen review --sta", "2") == ["plain,--staged"]
