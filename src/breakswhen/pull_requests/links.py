"""The issues that a pull request says it serves, as requirements for its review."""

import re

from breakswhen.forges.base import Tracker
from breakswhen.forges.errors import ForgeError
from breakswhen.forges.values import Issue, PullRequest
from breakswhen.pull_requests.prose import prose

MOST_ISSUES = 3
_MOST_CHARACTERS = 8_000
_REPOSITORY = r"[a-z0-9][\w-]{0,99}(?:/(?!\.+[#/]|-/)[\w.-]{1,100}){1,8}?"


def requirements(pull: PullRequest, tracker: Tracker | None) -> tuple[str, tuple[str, ...]]:
    """The text of the linked issues, and a note on each that was left out."""
    linked = references(pull)
    if not tracker:
        return "", ("linked issues cannot be read on this forge",) if linked else ()
    texts, notes = [], []
    for repository, number in linked[:MOST_ISSUES]:
        name, issue = f"{repository}#{number}", _quotable(repository, number, pull, tracker)
        if not issue:
            # One wording for both, or the note would tell which private issues exist.
            notes.append(f"the linked issue {name} was left out: it is missing or private")
        elif issue.is_pull_request:
            notes.append(f"the linked issue {name} was left out: it is a pull request")
        else:
            texts.append(f"{name}: {issue.title}\n\n{issue.body[:_MOST_CHARACTERS]}")
            if len(issue.body) > _MOST_CHARACTERS:
                notes.append(f"only the first {_MOST_CHARACTERS:,} characters of {name} were read")
    if len(linked) > MOST_ISSUES:
        notes.append(f"only the first {MOST_ISSUES} of {len(linked)} linked issues were read")
    return "\n\n".join(texts), tuple(notes)


def references(pull: PullRequest) -> list[tuple[str, int]]:
    """Each repository and number that the title and the description link, in order."""
    pattern = rf"""(?: \b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\ +\#
                     | (?<![\w/.-])({_REPOSITORY})\#
                     | \bhttps?://{re.escape(_server(pull))}/({_REPOSITORY})(?:/-)?/(?:issues|pulls?)/
                   )(\d{{1,9}})\b"""
    text = prose(f"{pull.title}\n\n{pull.body}")
    found = re.findall(pattern, text, re.VERBOSE | re.IGNORECASE | re.ASCII)
    return list(dict.fromkeys(((named or url or pull.repository).lower(), int(n)) for named, url, n in found))


def _server(pull: PullRequest) -> str:
    """The forge's host, with any sub-path."""
    return pull.url.partition("://")[2].lower().rpartition(f"/{pull.repository.lower()}/")[0]


def _quotable(repository: str, number: int, pull: PullRequest, tracker: Tracker) -> Issue | None:
    try:
        issue = tracker.issue(repository, number)
        is_local = issue is not None and issue.repository.lower() == pull.repository.lower()
        return issue if issue and (is_local or tracker.is_public(issue.repository)) else None
    except ForgeError:
        return None
