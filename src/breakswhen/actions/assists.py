"""Writing about a change, from the same evidence as its review: answers, descriptions, docs and tests."""

import asyncio
import heapq
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel, field_validator

from breakswhen.budget import estimate_tokens
from breakswhen.change import Change
from breakswhen.change.exclusions import globs, kind_by_name
from breakswhen.engines import CannotLook, Gateway, Request
from breakswhen.errors import Refusal, UsageError
from breakswhen.evidence import FORMAT
from breakswhen.findings import History, squeeze
from breakswhen.review import prompts
from breakswhen.review.dispatch import AT_ONCE
from breakswhen.review.plan import plan_for
from breakswhen.review.prompt import Prompt
from breakswhen.review.rank import muting
from breakswhen.review.setup import Briefing, Setup
from breakswhen.scanners import learn_secrets
from breakswhen.settings import Settings
from breakswhen.trace import Trace

AssistKind = Literal["ask", "describe", "docstrings", "tests"]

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


@dataclass(frozen=True)
class Assistant:
    """Asks the first model to write about a change. What it returns is masked, and untrusted."""

    change: Change
    settings: Settings
    gateway: Gateway
    environ: Mapping[str, str] = field(repr=False)
    trace: Trace

    async def write(self, kind: AssistKind, question: str, history: History) -> str:
        """The text of one assist, in Markdown. The open findings of `history` inform an answer or tests."""
        if kind == "ask" and not question.strip():
            raise UsageError("the question is empty")
        if len(question) > MAX_QUESTION:
            raise Refusal(f"the question is longer than {MAX_QUESTION:,} characters")
        setup = await self._setup(kind)
        asked = f"\n\nThe question:\n{self.change.head.masker.mask(question.strip())}" if question else ""
        background = {
            "open findings": _open_findings(history, self.settings) if kind in ("ask", "tests") else "",
            "existing tests": "\n\n".join(_example_tests(self.change, self.settings))
            if kind == "tests"
            else "",
        }
        return await self._write(kind, prompts.text(f"assists/{kind}") + asked, background, setup)

    async def commit_message(self) -> str:
        """A message in the manner of the project's recent ones."""
        setup, git, start = await self._setup("message"), self.change.git, self.change.base_commit
        subjects = git.text("log", "--no-merges", "-10", "--format=%s", start, "--") if start else ""
        message = await self._write(
            "message", prompts.text("assists/message"), {"recent subjects": subjects}, setup
        )
        # git prints a message as it is, so an escape in it would act on every reader's terminal.
        return "".join(character for character in message if character.isprintable() or character in "\n\t")

    async def _setup(self, kind: str) -> Setup:
        if not self.change.entries:
            raise UsageError("there are no changes to write about", remedy="name a branch's work with `base`")
        await learn_secrets(self.change, self.settings, self.environ)
        # Only a question can be about code that the evidence does not foresee.
        settings = self.settings.model_copy(
            update={"scan": False, "quick": self.settings.quick or kind != "ask"}
        )
        setup = Setup.of(self.change, settings, self.gateway, Briefing(), sending=False)
        if not setup.scope.files and kind in _FILE_BY_FILE:
            raise UsageError(f"every changed file is excluded, so there is no code to write {kind} for")
        # Unlike a review, this asks a model even where every file is excluded.
        setup = replace(setup, panel=self.gateway.panel(setup.settings.model))
        if not setup.panel.models:
            remedy = (
                "give the message with -m" if kind == "message" else "set a provider's key, or name a `model`"
            )
            raise UsageError("there is no model to write it", remedy=remedy)
        return setup

    async def _write(self, kind: str, task: str, background: Mapping[str, str], setup: Setup) -> str:
        """One draft for each unit of the change, merged if there are several."""
        model, slots, mask = setup.panel.models[0], asyncio.Semaphore(AT_ONCE), self.change.head.masker.mask
        blank = Request(kind, _instructions(setup), "", Writing, task)
        sections = {"changed files not shown": _not_shown(setup), **background}
        extras = [prompts.untrusted(label, mask(text)) for label, text in sections.items() if text]

        async def ask(request: Request[Writing]) -> str:
            return mask((await model.ask(_extended(request, extras, model.input_limit), slots)).reply.text)

        async def draft(prompt: Prompt) -> str:
            try:
                return await ask(_showing(blank, prompt))
            except CannotLook:
                return await ask(_showing(blank, plan.prompter.write(prompt.parts, 0)))

        model.warm_up()
        self.trace("stage", text="Gathering evidence")
        plan = await plan_for(setup, History(), self.environ)
        self.trace("stage", text=f"Asking {model.name}")
        drafts = await asyncio.gather(*map(draft, plan.prompts)) or [await ask(blank)]
        if len(drafts) == 1 or kind in _FILE_BY_FILE:
            return "\n\n".join(drafts)
        fenced = "\n\n".join(prompts.untrusted("draft", each) for each in drafts)
        return await ask(replace(blank, input=fenced, task=f"{prompts.text('assists/combine')}\n\n{task}"))


def _showing(request: Request[Writing], prompt: Prompt) -> Request[Writing]:
    """`request`, with the code that a review's `prompt` shows and lets the model look at."""
    shown = prompt.requests[0]
    request = replace(request, input=shown.input, looker=shown.looker, rounds=shown.rounds)
    return replace(request, export=shown.export, export_id=shown.export_id)


def _extended(request: Request[Writing], extras: Sequence[str], limit: int | None) -> Request[Writing]:
    """`request`, with those of `extras` that fit in `limit` tokens."""
    for extra in extras:
        longer = f"{request.input}\n\n{extra}"
        if estimate_tokens(request.instructions + longer + request.task) < (limit or math.inf):
            request = replace(request, input=longer)
    return request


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
