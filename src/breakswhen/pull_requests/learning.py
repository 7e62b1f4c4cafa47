"""Mutes that outlast their pull request, as lines in one issue that people can edit."""

import json
import re
from collections.abc import Sequence

from breakswhen.findings import Finding, Mute
from breakswhen.forges.base import Tracker
from breakswhen.forges.values import Issue
from breakswhen.pull_requests.tags import Tags

TITLE = "Findings that breakswhen has been told to ignore"
_INTRODUCTION = (
    "Each line names a file, and code in it about which no finding is shown on any pull request. "
    "Delete a line to bring its finding back, or close this issue to clear them all."
)
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'
_LINE = re.compile(
    rf"^ *({_STRING}) +({_STRING})(?: +muted by (\S+))?(?: in pull request \d+)?"
    rf"(?: about ({_STRING}))?(?: because ({_STRING}))?[^\r\n]*",
    re.MULTILINE,
)


def issues(tracker: Tracker, tags: Tags) -> list[Issue]:
    """Our open tracking issues, oldest first."""
    return [issue for issue in tracker.own_issues() if tags.read("mutes", issue) == "1"]


def mutes_in(issue: Issue) -> list[Mute]:
    return [
        Mute(_text(file), _text(quote), by, reason=_text(reason), claim=_text(claim))
        for file, quote, by, claim, reason in _LINE.findall(issue.body)
    ]


def can_name(finding: Finding) -> bool:
    """Whether a line would mute this finding alone, not its category or other secrets under the same mask."""
    return bool(finding.quote or finding.rule) and not (finding.by_model and finding.fingerprint)


def line(mute: Mute, number: int, *, with_claim: bool) -> str:
    """The issue's line for a mute that was made on pull request `number`."""
    about = f" about {_quoted(mute.claim)}" if with_claim else ""
    because = f" because {_quoted(mute.reason)}" if mute.reason else ""
    code = f"{_quoted(mute.file)} {_quoted(mute.quote)}"
    return f"{code} muted by {mute.by} in pull request {number}{about}{because}"


def extended(body: str, new: Sequence[str], limit: int) -> str | None:
    """An issue's text with `new` lines, less the oldest that pass `limit`. None if it has them already."""
    old = [each[0] for each in _LINE.finditer(body)]
    lines = list(dict.fromkeys([*old, *new]))
    if lines == old:
        return None
    while sum(len(each) + 1 for each in lines) > limit - 1_000:
        del lines[0]
    # Each line starts with a quotation mark, so none can end the fence.
    return "\n".join([_INTRODUCTION, "", "```text", *lines, "```"])


def _quoted(text: str) -> str:
    return json.dumps(text.strip(), ensure_ascii=False)


def _text(quoted: str) -> str:
    return str(json.loads(quoted or '""'))
