"""The ways to say which change to review."""

from dataclasses import dataclass, field

from breakswhen.errors import UsageError


@dataclass(frozen=True)
class Uncommitted:
    """The work tree, with its untracked files, against HEAD."""

    base: str | None = None
    """Also all that was committed since the branch left this ref."""
    staged: bool = False
    """The index in place of the work tree."""
    tree: str | None = None
    """The id of a git tree in place of the work tree."""


@dataclass(frozen=True)
class CommitRange:
    """Exactly the commits that `head` has gained since it left `base`."""

    base: str
    head: str


@dataclass(frozen=True)
class UnifiedDiff:
    """A unified diff."""

    content: bytes = field(repr=False)


@dataclass(frozen=True)
class PullRequestRef:
    """A pull request or a merge request, as `owner/repo#N` or its URL."""

    address: str


Target = Uncommitted | CommitRange | UnifiedDiff | PullRequestRef


def named_target(
    *,
    base: str | None = None,
    head: str | None = None,
    staged: bool = False,
    diff: str | bytes | None = None,
    pull_request: str | None = None,
) -> Target | None:
    """The target that the command line's words name, or None if none is given."""
    words = {"a pull request": pull_request, "`diff`": diff, "`base`": base, "`head`": head}
    # An unset shell variable must not turn a gate on a branch into one on a clean work tree.
    if empty := [name for name, value in words.items() if value == "" and name != "`diff`"]:
        raise UsageError(f"the name given for {empty[0]} is empty")
    given = [name for name, value in (words | {"`staged`": staged or None}).items() if value is not None]
    rivals = given[1:] if given[:1] == ["`base`"] else given
    if len(rivals) > 1:
        raise UsageError(f"{rivals[0]} and {rivals[1]} name different changes, so give only one")
    if pull_request:
        return PullRequestRef(pull_request)
    if diff is not None:
        return UnifiedDiff(diff.encode() if isinstance(diff, str) else diff)
    if head and not base:
        raise UsageError("`head` needs `base`", remedy=f'for one commit, add `base = "{head}~"`')
    if head and base:
        return CommitRange(base, head)
    return Uncommitted(base, staged) if given else None
