"""Mutes that outlast their pull request, as lines in one issue that people can edit."""

import json
import re
from collections.abc import Sequence
from functools import partial

from breakswhen.bot.outbox import MAX_BODY
from breakswhen.bot.visit import Visit
from breakswhen.errors import Refusal
from breakswhen.findings import Finding, Mute
from breakswhen.forges.errors import ForgeError
from breakswhen.forges.values import Issue

_TITLE = "Findings that breakswhen has been told to ignore"
_INTRODUCTION = (
    "Each line names a file, and code in it about which no finding is shown on any pull request. "
    "Delete a line to bring its finding back, or close this issue to clear them all."
)
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_LINE = re.compile(rf"^ *({_STRING}) +({_STRING})(?: +muted by (\S+))?[^\r\n]*", re.MULTILINE)


def recall(visit: Visit) -> tuple[tuple[Mute, ...], tuple[str, ...]]:
    """The mutes of earlier pull requests, or a note."""
    try:
        issues = _issues(visit) if visit.settings.github.learn else []
    except ForgeError as error:
        return (), (f"the mutes of earlier pull requests could not be read: {error}",)
    lines = (line for issue in issues for line in _LINE.finditer(issue.body))
    return tuple(Mute(json.loads(line[1]), json.loads(line[2]), line[3] or "") for line in lines), ()


def remember(visit: Visit, findings: Sequence[Finding], by: str) -> str:
    """Add the findings' mutes to the issue, and return a sentence on how that went."""
    # Without a quote or a rule, a mute would cover a whole category in that file for ever.
    mutes = [Mute.of(finding, by) for finding in findings if finding.quote or finding.rule]
    if not visit.settings.github.learn or not mutes:
        return ""
    try:
        _append(visit, [_line(mute, visit.pull.number) for mute in mutes])
    except (ForgeError, Refusal):
        return "Later pull requests will not know, because the tracking issue could not be written."
    return "That holds for later pull requests too."


def _issues(visit: Visit) -> list[Issue]:
    return [issue for issue in visit.forge.tracker.own_issues() if visit.tags.read("mutes", issue) == "1"]


def _line(mute: Mute, number: int) -> str:
    file, quote = (json.dumps(text, ensure_ascii=False) for text in (mute.file, mute.quote.strip()))
    return f"{file} {quote} muted by {mute.by} in pull request {number}"


def _append(visit: Visit, new: Sequence[str]) -> None:
    issue = next(iter(_issues(visit)), None)
    old = [line[0] for line in _LINE.finditer(issue.body)] if issue else []
    lines = list(dict.fromkeys([*old, *new]))
    if lines == old:
        return
    while sum(len(line) + 1 for line in lines) > MAX_BODY - 1_000:
        del lines[0]
    # Each line starts with a quotation mark, so none can end the fence.
    text = "\n".join([_INTRODUCTION, "", "```text", *lines, "```"])
    tracker = visit.forge.tracker
    write = partial(tracker.edit, issue) if issue else partial(tracker.create, _TITLE)
    visit.outbox.send("tracking issue", write, text, tag=visit.tags.write("mutes", 1))
