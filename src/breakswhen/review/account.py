"""The account of a round: what was reviewed, what was not and why, and the models' overview."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import get_args

from breakswhen.findings import Coverage, Overview, Risk, Status, squeeze
from breakswhen.review.asking import Asked
from breakswhen.review.plan import Plan
from breakswhen.review.setup import Setup

NO_MODEL = "no model is configured, so only the free checks ran"
HOW_TO_ADD_A_MODEL = (
    "To add a model, set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY,",
    "or name one with --model, such as claude-cli, codex-cli or ollama:NAME.",
)
_MOST_SUMMARIES = 3
_MAX_SUMMARY = 1_000
_MAX_NOTE = 200


@dataclass(frozen=True)
class Gaps:
    """What the model step left undone."""

    files: dict[str, str] = field(default_factory=dict)
    """The reason, for each file that was not fully reviewed."""
    nothing_came_back: bool = False

    @classmethod
    def of(cls, asked: Sequence[Asked]) -> "Gaps":
        files = {file.path: each.problem for each in asked if each.problem for file in each.unit.parts}
        return cls(files, nothing_came_back=bool(asked) and not any(each.answer for each in asked))


def coverage(setup: Setup, gaps: Gaps) -> tuple[Coverage, ...]:
    def of(path: str) -> Coverage:
        if setup.settings.model == ("none",):
            return Coverage(path, "reviewed", "by scanners alone")
        reason = gaps.files.get(path) if setup.panel.models else NO_MODEL
        return Coverage(path, "unreviewed" if reason else "reviewed", reason)

    return tuple(sorted([*map(of, setup.scope.by_path), *setup.scope.coverage], key=lambda each: each.file))


def status(reasons: Sequence[str], gaps: Gaps) -> Status:
    return "failed" if gaps.nothing_came_back else "partial" if reasons else "complete"


def notes(setup: Setup, asked: Sequence[Asked]) -> Iterator[str]:
    yield from (*setup.panel.notes, *setup.scope.notes, *setup.guidelines.notes)
    stand_ins = {(each.answer.model, each.model.name) for each in asked if each.answer}
    yield from (
        f"{used} answered in place of {chosen}." for used, chosen in sorted(stand_ins) if used != chosen
    )
    if setup.scope.files and not setup.panel.models and not setup.settings.model:
        yield "\n".join(HOW_TO_ADD_A_MODEL)


def overview(plan: Plan, asked: Sequence[Asked], earlier: Overview) -> Overview:
    """A later round has seen only a part, so it adds to the earlier overview and does not replace it."""
    replies = [each.answer.reply for each in asked if each.answer]
    if replies and not plan.carried.is_incremental:
        earlier = Overview()
    by_unit = {id(each.unit): each.answer.reply.summary for each in reversed(asked) if each.answer}
    summaries = dict.fromkeys(squeeze(summary)[:_MAX_SUMMARY] for summary in reversed(by_unit.values()))
    described = {
        note.file: squeeze(note.change)[:_MAX_NOTE] for reply in replies for note in reply.walkthrough
    }
    risks = [risk for risk in (earlier.risk, *(reply.risk for reply in replies)) if risk]
    efforts = [min(max(n, 1), 5) for n in (earlier.effort, *(reply.effort for reply in replies)) if n]
    files = plan.setup.scope.by_path
    return Overview(
        summary=earlier.summary or " ".join(list(summaries)[:_MOST_SUMMARIES]).strip(),
        risk=max(risks, key=get_args(Risk).index, default=None),
        effort=max(efforts, default=None),
        walkthrough={
            path: text for path, text in {**earlier.walkthrough, **described}.items() if path in files
        },
    )
