"""Writing about a change, from the same evidence as its review: answers, descriptions, docs and tests."""

import asyncio
import heapq
import math
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel, field_validator

from breakswhen.budget import estimate_tokens
from breakswhen.change import Change
from breakswhen.change.exclusions import globs, kind_by_name
from breakswhen.engines import Gateway
from breakswhen.engines.request import Request
from breakswhen.errors import Refusal, UsageError
from breakswhen.evidence import FORMAT
from breakswhen.findings import History, squeeze
from breakswhen.review import prompts
from breakswhen.review.asking import AT_ONCE
from breakswhen.review.plan import plan_for
from breakswhen.review.rank import muting
from breakswhen.review.setup import Briefing, Setup
from breakswhen.review.tools import tools_for
from breakswhen.scanners import learn_secrets
from breakswhen.settings import Settings

AssistKind = Literal["ask", "describe", "docstrings", "tests"]
Kind = AssistKind

MAX_QUESTION = 10_000
_FILE_BY_FILE = ("docstrings", "tests")
_MOST_LISTED = 50
_MOST_EXAMPLES = 2
_EXAMPLE_CHARACTERS = 3_000
_TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]+|__tests__/[^/]+|[^/]+(?:[._-](?:test|spec)|Tests?|Spec)\.\w+)\Z"
)
_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|spec)/")


# No docstring, because it would be sent in the schema.
class Writing(BaseModel):
    text: str

    @field_validator("text")
    @classmethod
    def _says_something(cls, text: str) -> str:
        if not text.strip():
            raise ValueError("should not be empty")
        return text.strip()


async def assist(
    kind: AssistKind,
    change: Change,
    settings: Settings,
    gateway: Gateway,
    *,
    question: str = "",
    history: History | None = None,
) -> str:
    """Markdown, masked and untrusted. The open findings of `history` inform an answer, and seed the tests."""
    if kind == "ask" and not question.strip():
        raise UsageError("the question is empty")
    if len(question) > MAX_QUESTION:
        raise Refusal(f"the question is longer than {MAX_QUESTION:,} characters")
    await learn_secrets(change, settings, gateway.environ)
    question = change.head.masker.mask(question)
    task = prompts.text(f"assists/{kind}") + (f"\n\nThe question:\n{question.strip()}" if question else "")
    background = {
        "open findings": _open_findings(history, settings) if history and kind in ("ask", "tests") else "",
        "existing tests": "\n\n".join(_example_tests(change, settings)) if kind == "tests" else "",
    }
    return await _write(kind, task, background, change, settings, gateway)


async def write_message(change: Change, settings: Settings, gateway: Gateway) -> str:
    """A commit message in the manner of the project's recent ones."""
    await learn_secrets(change, settings, gateway.environ)
    start = change.base_commit
    subjects = change.git.text("log", "--no-merges", "-10", "--format=%s", start, "--") if start else ""
    task = prompts.text("assists/message")
    message = await _write("message", task, {"recent subjects": subjects}, change, settings, gateway)
    # git prints a message as it is, so an escape in it would act on every reader's terminal.
    return "".join(character for character in message if character.isprintable() or character in "\n\t")


async def _write(
    kind: str, task: str, background: Mapping[str, str], change: Change, settings: Settings, gateway: Gateway
) -> str:
    setup = _setup(kind, change, settings, gateway)
    model, slots, instructions = setup.panel.models[0], asyncio.Semaphore(AT_ONCE), _instructions(setup)
    tools = tools_for(change) if setup.settings.agent else None

    async def ask(text: str, task: str) -> str:
        for label, content in {"changed files not shown": _not_shown(setup), **background}.items():
            longer = f"{text}\n\n{prompts.untrusted(label, change.head.masker.mask(content))}"
            if content and estimate_tokens(instructions + longer + task) < (model.input_limit or math.inf):
                text = longer
        async with slots:
            answer = await model.ask(Request(kind, instructions, text, Writing, task, tools=tools))
        return change.head.masker.mask(answer.reply.text)

    model.warm_up()
    gateway.trace("stage", text="Gathering evidence")
    inputs = [unit.input for unit in (await plan_for(setup, History())).units] or [""]
    gateway.trace("stage", text=f"Asking {model.name}")
    drafts = await asyncio.gather(*(ask(text, task) for text in inputs))
    if len(drafts) == 1 or kind in _FILE_BY_FILE:
        return "\n\n".join(drafts)
    fenced = "\n\n".join(prompts.untrusted("draft", draft) for draft in drafts)
    return await ask(fenced, f"{prompts.text('assists/combine')}\n\n{task}")


def _setup(kind: str, change: Change, settings: Settings, gateway: Gateway) -> Setup:
    if not change.entries:
        raise UsageError("there are no changes to write about", remedy="name a branch's work with `base`")
    setup = Setup.of(change, settings.model_copy(update={"scan": False}), gateway, Briefing(), sending=False)
    if not setup.scope.files and kind in _FILE_BY_FILE:
        raise UsageError(f"every changed file is excluded, so there is no code to write {kind} for")
    # Unlike a review, this asks a model even where every file is excluded.
    setup = replace(setup, panel=gateway.panel(setup.settings.model))
    if not setup.panel.models:
        remedy = (
            "give the message with -m" if kind == "message" else "set a provider's key, or name a `model`"
        )
        raise UsageError("there is no model to write it", remedy=remedy)
    return setup


def _instructions(setup: Setup) -> str:
    paragraphs = (
        f"{prompts.text('assists/role')} Write prose in {setup.settings.language}.",
        f"{FORMAT} {prompts.text('ground-rules')}",
        *replace(setup.guidelines, rules=()).text_for(setup.scope.by_path),
    )
    return "\n\n".join(paragraphs)


def _not_shown(setup: Setup) -> str:
    return "\n".join(f"{each.file} ({each.reason})" for each in setup.scope.coverage[:_MOST_LISTED])


def _open_findings(history: History, settings: Settings) -> str:
    lines = [
        squeeze(f"#{each.number} {each.file}:{each.line or ''} {each.claim} Breaks when: {each.breaks_when}")
        for each in history.findings
        if each.confidence >= settings.min_confidence and not muting(each, history.mutes)
    ]
    return "\n".join(lines[:_MOST_LISTED])


def _example_tests(change: Change, settings: Settings) -> Iterator[str]:
    """The start of the nearest tests in the change's languages, which shows the framework and the style."""
    changed = [PurePosixPath(entry.path) for entry in change.entries[:_MOST_LISTED]]
    ignored, suffixes = globs(settings.ignore), tuple({path.suffix for path in changed} - {""})

    def nearness(test: str) -> tuple[bool, bool, int]:
        name = test.rpartition("/")[2]
        shared = max(len(os.path.commonpath([test, path])) for path in changed)
        return bool(_TEST_FILE.search(test)), any(path.stem in name for path in changed), shared

    tests = (
        path
        for path in change.head.paths()
        if path.endswith(suffixes) and (_TEST_FILE.search(path) or _TEST_FOLDER.search(path))
        if not (kind_by_name(path) or ignored.match_file(path))
    )
    for path, lines in change.head.read(heapq.nlargest(_MOST_EXAMPLES, tests, key=nearness)).items():
        yield "\n".join([f"{path} starts:", *lines])[:_EXAMPLE_CHARACTERS]
