"""Settings for forges and their pull requests."""

import re
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from breakswhen.settings.section import AnyCase, Many, Section

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,38}$")]


def is_repository(name: str) -> bool:
    """Whether `name` is `owner/name`, or has groups between, and is safe in a URL and in a file name."""
    return bool(re.fullmatch(r"\w[\w.-]*(?:/(?!\.\.?(?:/|\Z)|-/)[\w.-]+)+", name, re.ASCII))


class ForgeSettings(Section):
    """The keys that every forge has: whom we trust there, and what we may do."""

    allow_owners: Many[str] = ()
    """If set, a repository of any other owner needs a confirmation or `--yes`."""
    deny_owners: Many[str] = ()
    """Owners whose repositories are skipped before anything is fetched."""
    bot_login: str | None = None
    """The account that the token posts as, such as `my-app[bot]`. Unset, the forge is asked."""
    instance: Name = "default"
    """Keeps apart the comments and histories of two reviewers that post as one account."""
    handle: Name = "breakswhen"
    """The name that commands start with, without the `@`."""
    allowed_ids: tuple[PositiveInt, ...] = ()
    """Numeric ids of people who may give commands without write permission."""
    max_pull_request_cost: NonNegativeFloat = 10
    """The hard cap on one pull request, over all its pushes and commands, in US dollars."""
    max_pull_request_tokens: NonNegativeInt = 10_000_000
    """The same cap in tokens, which also holds for a model whose price is unknown."""
    guidelines: str | None = None
    """A file or an `https` URL with review guidelines for every repository."""
    check: bool = False
    """Report the gate as a commit status, or a GitHub App's check run, which a branch rule can require."""
    request_changes: bool = False
    """Request changes while a finding reaches the gate, and withdraw the request once none does."""
    approve: bool = False
    """Approve a complete review that has no important or blocking finding."""
    describe: bool = False
    """Fill in an empty description, and keep that block up to date."""
    learn: bool = False
    """Keep mutes in a tracking issue, and apply them to later pull requests. The token must write issues."""
    linked_issues: bool = False
    """Read up to three linked issues, and raise the acceptance criteria that the change misses."""

    def denies(self, owner: str) -> bool:
        return owner.lower() in map(str.lower, self.deny_owners)

    def allows(self, owner: str) -> bool:
        return not self.allow_owners or owner.lower() in map(str.lower, self.allow_owners)


class GitHub(ForgeSettings):
    """Host-only: where GitHub is, whom we trust there, and what we may do."""

    api_url: str = "https://api.github.com"
    """The REST API. For Enterprise Server, `https://HOST/api/v3`."""


class GitLab(ForgeSettings):
    """Host-only: where GitLab is, whom we trust there, and what we may do."""

    url: str = "https://gitlab.com"
    """The server's web address. `GITLAB_TOKEN` goes nowhere else."""


class Gitea(ForgeSettings):
    """Host-only: where Gitea or Forgejo is, whom we trust there, and what we may do."""

    url: str | None = None
    """The server's web address. `GITEA_TOKEN` goes nowhere else."""


class PullRequests(Section):
    """What a repository may choose about its own pull requests."""

    auto: bool = True
    """Review when a pull request is opened or pushed to. If false, only when asked."""
    review_drafts: bool = False
    """Review drafts too."""
    ignore_labels: Many[str] = ()
    """Skip a pull request that has one of these labels. `*` matches any text, and case is ignored."""
    ignore_branches: Many[str] = ()
    """Skip a pull request from a branch that matches one of these."""
    ignore_base_branches: Many[str] = ()
    """Skip a pull request into a branch that matches one of these."""
    ignore_titles: Many[str] = ()
    """Skip a pull request whose whole title matches one of these, such as `WIP*`."""
    ignore_authors: Many[str] = ()
    """Skip a pull request by one of these accounts, such as `renovate[bot]`."""
    inline: bool = True
    """Comment on the lines of findings. If false, there is only the summary."""
    show_cost: bool = True
    """Name the tokens and the cost in the summary's footer."""
    on_disagreement: Annotated[Literal["look-again", "withdraw"], AnyCase] = "look-again"
    """What the reviewer does when a maintainer disputes a finding."""
