"""A `Check` as a commit status, which holds only a state and one short line."""

import re
from collections.abc import Mapping
from typing import Literal

from breakswhen.forges.values import Check, Conclusion

StatusState = Literal["success", "failure", "pending"]

_LONGEST = 140
_SKIPPED = "Skipped: "
_STATES: Mapping[Conclusion, StatusState] = {
    "success": "success",
    "neutral": "success",
    "failure": "failure",
    "action_required": "pending",
}


def to_status(check: Check) -> tuple[StatusState, str]:
    """The state and the description of the commit status that stands for `check`."""
    description = _SKIPPED + check.title if check.conclusion == "neutral" else check.title
    return _STATES[check.conclusion], description[:_LONGEST]


def from_status(name: str, commit: str, state: str, description: str, link: str | None) -> Check:
    """What `to_status` was given, without its summary. An unknown state is a failure."""
    conclusion: Conclusion = next((each for each, its in _STATES.items() if its == state), "failure")
    if state == "success" and description.startswith(_SKIPPED):
        conclusion, description = "neutral", description.removeprefix(_SKIPPED)
    return Check(name, commit, conclusion, description, "", number=number_in(link))


def number_in(link: str | None) -> int:
    """The number at the end of a pull request's address, or 0."""
    match = re.search(r"/([0-9]{1,9})\Z", link or "")
    return int(match[1]) if match else 0
