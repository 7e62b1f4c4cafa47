"""Reasons to leave a pull request alone, and what each means for the gate."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from breakswhen.api import Reviewer
from breakswhen.errors import UsageError
from breakswhen.forges.values import Conclusion, PullRequest, Trigger
from breakswhen.pull_requests.state import State
from breakswhen.settings import Settings
from breakswhen.settings.forges import ForgeSettings, PullRequests

_DEPENDABOT = "dependabot[bot]"


@dataclass(frozen=True)
class Skip:
    """Why nothing is reviewed."""

    reason: str
    conclusion: Conclusion | None = None
    """For the check, if it is to say anything. Neutral lets a pull request merge."""


def by_owner(trigger: Trigger, kind: str, table: ForgeSettings) -> Skip | None:
    owner = trigger.repository.partition("/")[0]
    if table.denies(owner):
        return Skip(f"the owner {owner} is in {kind}.deny_owners")
    if not table.allows(owner) and trigger.kind != "requested":
        return Skip(f"the owner {owner} is not in {kind}.allow_owners")
    return None


def by_rule(pull: PullRequest, settings: Settings, reviewer: Reviewer, *, paused: bool) -> Skip | None:
    """Why there is no automatic review. A maintainer's choice comes first, as it lets the change merge."""
    if reason := next(_chosen_by_a_maintainer(pull, settings.pull_requests, paused), None):
        return Skip(reason, "neutral")
    if reason := next(_brought_about_by_the_author(pull, settings, reviewer), None):
        return Skip(reason, "action_required")
    return None


def after_retarget(
    pull: PullRequest, state: State, table: ForgeSettings, by_rule: Skip | None
) -> Skip | None:
    """Why a change of target branch starts no review. A stale pass is taken back all the same."""
    if not state.review or state.target == pull.base_branch:
        return Skip("it has no review against another target branch")
    if not by_rule and pull.author.id not in table.allowed_ids:
        return Skip(
            "its target branch has changed, and its author is not in `allowed_ids`", "action_required"
        )
    return by_rule


def _chosen_by_a_maintainer(pull: PullRequest, rules: PullRequests, paused: bool) -> Iterator[str]:
    if pull.draft and not rules.review_drafts:
        yield "it is a draft, and will be reviewed once it is ready"
    if not rules.auto:
        yield "automatic reviews are off (pull_requests.auto)"
    if paused:
        yield "automatic reviews of this pull request are paused"
    if any(_matches(label, rules.ignore_labels) for label in pull.labels):
        yield "one of its labels is in pull_requests.ignore_labels"
    if _matches(pull.author.login, rules.ignore_authors):
        yield "its author is in pull_requests.ignore_authors"


def _brought_about_by_the_author(pull: PullRequest, settings: Settings, reviewer: Reviewer) -> Iterator[str]:
    rules = settings.pull_requests
    if _matches(pull.title, rules.ignore_titles):
        yield "its title is in pull_requests.ignore_titles"
    if _matches(pull.head_branch, rules.ignore_branches):
        yield "its branch is in pull_requests.ignore_branches"
    if _matches(pull.base_branch, rules.ignore_base_branches):
        yield "its target branch is in pull_requests.ignore_base_branches"
    if pull.fork and not _has_key(settings, reviewer):
        yield "it comes from a fork, and this run has no key for a model"
    if pull.author.login == _DEPENDABOT and not _has_key(settings, reviewer):
        yield "it comes from Dependabot, which has secrets of its own and no key for a model among them"


def _matches(text: str, patterns: Iterable[str]) -> bool:
    """Whether `text` matches one of the glob patterns, in any letter case."""
    # Brackets are literal, as they are common in titles and in the names of bots.
    return any(fnmatchcase(text.lower(), pattern.lower().replace("[", "[[]")) for pattern in patterns)


def _has_key(settings: Settings, reviewer: Reviewer) -> bool:
    specs = settings.model
    try:
        return specs == ("none",) or bool(reviewer.gateway(settings).panel(specs).models)
    except UsageError:
        return False
