"""The account of a round: what was reviewed, what was not, and why."""

from collections.abc import Iterator, Sequence

from breakswhen.findings import Coverage, History, Status
from breakswhen.review.dispatch import Asked
from breakswhen.review.rank import has_lost
from breakswhen.review.setup import Setup

_NO_MODEL = "no model is configured, so only the free checks ran"
_HOW_TO_ADD_A_MODEL = (
    "To add a model, set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY,\n"
    "or name one with `model`, such as claude-cli, codex-cli or ollama:NAME."
)


def coverage(setup: Setup, asked: Sequence[Asked]) -> tuple[Coverage, ...]:
    failures = {file.path: each.error.in_full for each in asked if each.error for file in each.prompt.parts}

    def of(path: str) -> Coverage:
        if setup.settings.model == ("none",):
            return Coverage(path, "reviewed", "by scanners alone")
        reason = failures.get(path) if setup.panel.models else _NO_MODEL
        return Coverage(path, "unreviewed" if reason else "reviewed", reason)

    return tuple(sorted([*map(of, setup.scope.by_path), *setup.scope.coverage], key=lambda each: each.file))


def shortfalls(setup: Setup, files: Sequence[Coverage], history: History) -> Iterator[str]:
    """Why the review is not complete."""
    for each in files:
        if each.status == "unreviewed":
            yield f"{each.file}: {each.reason}" if each in setup.scope.coverage else each.reason or ""
    if has_lost(history.hidden, setup.settings):
        yield "a finding that may be serious could not be read or placed; it is among the hidden ones"
    if not setup.panel.models:
        yield from (f"{scan.scanner} failed" for scan in history.scans if scan.status == "failed")


def status(reasons: Sequence[str], asked: Sequence[Asked]) -> Status:
    nothing_came_back = asked and not any(each.answer for each in asked)
    return "failed" if nothing_came_back else "partial" if reasons else "complete"


def notes(setup: Setup, asked: Sequence[Asked]) -> Iterator[str]:
    yield from (*setup.panel.notes, *setup.scope.notes, *setup.guidelines.notes)
    for each in asked:
        if each.answer and each.answer.model != each.model.name:
            yield f"{each.answer.model} answered in place of {each.model.name}."
        if each.answer and each.could_not_look:
            yield f"{each.model.name} could not look things up, so it was asked as with `quick`."
    if setup.scope.files and not setup.panel.models and not setup.settings.model:
        yield _HOW_TO_ADD_A_MODEL
