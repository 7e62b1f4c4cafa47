"""What a review of a pull request is told besides its change, whether it is then posted or only printed."""

from collections.abc import Mapping
from dataclasses import dataclass

from breakswhen.findings import Mute
from breakswhen.forges.base import Forge
from breakswhen.forges.errors import Forbidden, ForgeError, NotFound
from breakswhen.forges.values import Account, PullRequest
from breakswhen.pull_requests import learning, links, remarks
from breakswhen.pull_requests.discussion import Discussion
from breakswhen.pull_requests.tags import Tags
from breakswhen.review.guidelines import organisation
from breakswhen.settings.forges import ForgeSettings


@dataclass(frozen=True)
class Trust:
    """Who may give commands on a repository, and whose remarks reach the model."""

    forge: Forge
    allowed_ids: tuple[int, ...]
    writers_too: bool = True

    def __call__(self, account: Account) -> bool:
        return account.id in self.allowed_ids or (self.writers_too and self.forge.reader.can_write(account))


@dataclass(frozen=True)
class Background:
    """The host's guidelines, the linked issues, people's remarks and the mutes of earlier pull requests."""

    guidelines: Mapping[str, str]
    requirements: str
    remarks: tuple[str, ...]
    mutes: tuple[Mute, ...]
    notes: tuple[str, ...]
    """For the report: what could not be read."""

    @classmethod
    def read(
        cls, pull: PullRequest, discussion: Discussion, tags: Tags, trust: Trust, table: ForgeSettings
    ) -> "Background":
        tracker = trust.forge.tracker
        mutes, mute_notes = learned_mutes(trust.forge, tags) if table.learn else ((), ())
        guidelines, guideline_notes = organisation.load(table.guidelines)
        requirements, link_notes = links.requirements(pull, tracker) if table.linked_issues else ("", ())
        notes = (*mute_notes, *guideline_notes, *link_notes)
        try:
            said = remarks.of_trusted_people(discussion, table.handle, trust)
        except (Forbidden, NotFound):  # A token that only reads may not ask who can write.
            said = ()
        return cls(guidelines, requirements, said, mutes, notes)


def learned_mutes(forge: Forge, tags: Tags) -> tuple[tuple[Mute, ...], tuple[str, ...]]:
    """The mutes in the tracking issue, or a note."""
    if not forge.tracker:
        return (), (f"`{forge.kind}.learn` has no effect on this forge",)
    try:
        issues = learning.issues(forge.tracker, tags)
    except ForgeError as error:
        return (), (f"the mutes of earlier pull requests could not be read: {error}",)
    return tuple(mute for issue in issues for mute in learning.mutes_in(issue)), ()
