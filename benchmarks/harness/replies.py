"""The cheapest valid reply in each reviewer's own format. So for an agent, every figure is a floor."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.wire import Prompt, Reply

BUG = "result = planted_bug(1 / 0)"
CLAIM = "PLANTEDFINDING this line is wrong"


@dataclass(frozen=True)
class Place:
    """Where the stand-in reports a critical bug, whenever a prompt shows it `BUG`."""

    file: str
    line: int


Replier = Callable[[Prompt, Sequence[Place]], Reply]


def breakswhen(_: Prompt, found: Sequence[Place]) -> Reply:
    common = {"quote": BUG, "severity": "blocking", "category": "logic", "confidence": 0.95, "claim": CLAIM}
    common |= {
        "breaks_when": "Importing the module evaluates 1 / 0 and raises ZeroDivisionError.",
        "fix": "result = planted_bug(1)",
    }
    findings = [vars(place) | common for place in found]
    return Reply(json.dumps({"summary": "Summary.", "findings": findings, "text": "What an assist prints."}))


def looking(*sizes: int) -> Replier:
    """breakswhen's model, which first makes a round of looks of each size: reads and searches in turn."""

    def reply(prompt: Prompt, found: Sequence[Place]) -> Reply:
        done = prompt.text.count("What you asked to see.")
        if done >= len(sizes) or "`looks`" not in prompt.text or "No looks are left" in prompt.text:
            return breakswhen(prompt, found)
        change = prompt.text.partition("</untrusted-change")[0]
        paths = re.findall(r"^=== (\S+) \((?:modified|added)", change, re.MULTILINE) or [""]
        added = "\n".join(re.findall(r"^\d+\+(.*)", change, re.MULTILINE))
        names = list(dict.fromkeys(re.findall(r"([A-Za-z_]\w{5,})\(", added))) or ["TODO"]
        looks = [
            {"kind": "search", "pattern": rf"\b{names[n % len(names)]}\b"}
            if n % 2
            else {"kind": "read", "path": paths[n % len(paths)], "start": 1 + 10 * n, "end": 60 + 10 * n}
            for n in range(sum(sizes[:done]), sum(sizes[: done + 1]))
        ]
        return Reply(json.dumps({"looks": looks}))

    return reply


def pr_agent(_: Prompt, found: Sequence[Place]) -> Reply:
    issues = "".join(
        f"\n    - relevant_file: |\n        {place.file}\n      issue_header: |\n        Bug"
        f"\n      issue_content: |\n        {CLAIM}"
        f"\n      start_line: {place.line}\n      end_line: {place.line}"
        for place in found
    )
    return Reply(
        "review:\n  estimated_effort_to_review_[1-5]: 1\n  relevant_tests: |\n    No\n"
        f"  key_issues_to_review:{issues or ' []'}\n  security_concerns: |\n    No\n"
    )


def gito(prompt: Prompt, found: Sequence[Place]) -> Reply:
    if "Summarize the code review" in prompt.text:
        return Reply("Summary.")
    common = {"title": CLAIM, "details": "Details.", "tags": ["bug"], "severity": 1, "confidence": 1}
    spans = ({"start_line": place.line, "end_line": place.line} for place in found)
    return Reply(json.dumps([common | {"affected_lines": [span]} for span in spans]))


def pet_reviewer(prompt: Prompt, found: Sequence[Place]) -> Reply:
    common = {"severity": "critical", "category": "bug", "message": CLAIM, "suggestion": None}
    review = {"findings": [vars(place) | common for place in found], "commitMessage": "fix: a bug"}
    return Reply(json.dumps(review), "submit_review" if prompt.tools else None)


def open_code_review(prompt: Prompt, found: Sequence[Place]) -> Reply:
    if "file grouping assistant" in prompt.text:
        files = sorted({int(number) for number in re.findall(r"^\[(\d+)\] ", prompt.text, re.MULTILINE)})
        largest_groups = [{"label": f"g{i}", "files": files[i : i + 10]} for i in range(0, len(files), 10)]
        return Reply(json.dumps(largest_groups))
    if "approve_all_comments" in prompt.tools:
        return Reply("{}", "approve_all_comments")
    if "task_done" not in prompt.tools:
        return Reply("Nothing to add.")
    if found and CLAIM not in prompt.text:
        common = {"existing_code": BUG, "content": CLAIM, "category": "bug", "severity": "critical"}
        return Reply(
            json.dumps({"comments": [{"path": place.file} | common for place in found]}), "code_comment"
        )
    return Reply('{"state": "DONE"}', "task_done")
