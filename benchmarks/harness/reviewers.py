"""The five reviewers: how each is installed, and how it is pointed at the stand-in."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from harness import replies
from harness.model import Script, serve
from harness.runs import Run, bare_environment, measure

CHECKOUT = Path(__file__).resolve().parents[2]
PORT = 18080
"""Fixed, because to a reviewer's cache another address is another model."""


@dataclass(frozen=True)
class Reviewer:
    """In arguments and variables, `{url}` is the stand-in, `{base}` the base branch, `{work}` the folder."""

    name: str
    package: str
    program: str
    """Inside its own folder: under `bin` for a Python package, and `node_modules` for one from npm."""
    replier: replies.Replier
    env: Mapping[str, str]
    review: str
    """The arguments that review uncommitted work."""
    branch: str = ""
    """The further arguments that review the branch `feature` instead."""
    report: str | None = None
    """The file that it writes its review to, where its output is only a log."""

    def folder(self, work: Path) -> Path:
        return work / "installed" / self.name

    def run(
        self, arguments: str, work: Path, repo: Path, home: Path, script: Script, base: str = "main"
    ) -> Run:
        with serve(self.replier, PORT) as model:
            model.script = script
            values = {"url": model.url, "base": base, "work": work}
            env = bare_environment(home, work / "runtime/bin")
            env |= {name: value.format(**values) for name, value in self.env.items()}
            command = [str(self.folder(work) / self.program), *arguments.format(**values).split()]
            run = measure(command, repo, env, model)
        if not self.report:
            return run
        file = repo / self.report
        return replace(run, output=file.read_text(encoding="utf-8") if file.exists() else "")


# Both would otherwise download their tokenizer, of which litellm ships a copy.
_LITELLM = "{work}/installed/pr-agent/lib/python3.12/site-packages/litellm"
_TOKENIZERS = {"TIKTOKEN_CACHE_DIR": f"{_LITELLM}/litellm_core_utils/tokenizers"}

REVIEWERS = (
    Reviewer(
        name="breakswhen",
        package=str(CHECKOUT),
        program="bin/breakswhen",
        replier=replies.breakswhen,
        env={"BREAKSWHEN_MODEL": "openai-compatible:stand-in", "BREAKSWHEN_BASE_URL": "{url}/v1"},
        review="review --fail-on blocking",
        branch="--base {base}",
    ),
    Reviewer(
        name="pr-agent",
        package="pr-agent==0.49.0",
        program="bin/pr-agent",
        replier=replies.pr_agent,
        env={
            "OPENAI__KEY": "dummy",
            "OPENAI__API_BASE": "{url}/v1",
            "CONFIG__GIT_PROVIDER": "local",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            **_TOKENIZERS,
        },
        review="--pr_url {base} review",
        report="review.md",
    ),
    Reviewer(
        name="gito",
        package="gito.bot==4.5.0",
        program="bin/gito",
        replier=replies.gito,
        env={
            "LLM_API_TYPE": "openai",
            "LLM_API_KEY": "dummy",
            "LLM_API_BASE": "{url}/v1",
            "MODEL": "gpt-5",
            **_TOKENIZERS,
        },
        review="review",
    ),
    Reviewer(
        name="pet-reviewer",
        package="pet-reviewer@0.8.2",
        program="node_modules/.bin/pet-reviewer",
        replier=replies.pet_reviewer,
        env={"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": "{url}"},
        review="--fail-on critical",
        branch="--base {base}",
    ),
    Reviewer(
        name="open-code-review",
        package="@alibaba-group/open-code-review@1.12.4",
        program="node_modules/.bin/ocr",
        replier=replies.open_code_review,
        env={
            "OCR_NO_UPDATE": "1",
            "OCR_LLM_TOKEN": "dummy",
            "OCR_LLM_URL": "{url}/v1/messages",
            "OCR_LLM_MODEL": "claude-haiku-4-5",
            "OCR_USE_ANTHROPIC": "true",
        },
        review="review",
        branch="--from {base} --to feature",
    ),
)


def install(work: Path) -> None:
    """Install what is missing, on one Python and one Node, and this checkout anew."""
    runtime = work / "runtime"
    env = os.environ | {"PATH": f"{runtime / 'bin'}:{os.environ['PATH']}"}

    def call(*command: str | Path) -> None:
        subprocess.run(command, env=env, check=True)

    if not (runtime / "bin/node").exists():
        packages = ("python=3.12", "nodejs=22", "uv", "git")
        call(
            "micromamba", "create", "-qy", "-r", work / "mamba", "-p", runtime, "-c", "conda-forge", *packages
        )
    shutil.rmtree(REVIEWERS[0].folder(work), ignore_errors=True)
    for reviewer in REVIEWERS:
        folder = reviewer.folder(work)
        if (folder / reviewer.program).exists():
            continue
        if reviewer.program.startswith("node_modules"):
            call(
                "npm", "install", "-s", "--ignore-scripts", "--no-audit", "--prefix", folder, reviewer.package
            )
        else:
            call("uv", "venv", "-q", "--clear", "-p", runtime / "bin/python", folder)
            options = ("-q", "--compile-bytecode", "--link-mode=copy", "--refresh-package=breakswhen")
            call("uv", "pip", "install", *options, "-p", folder / "bin/python", reviewer.package)
