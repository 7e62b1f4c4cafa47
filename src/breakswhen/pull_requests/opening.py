"""From an address that a user gives to a pull request that is ready for a printed review."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from pathlib import Path

from breakswhen.change import Change, Git
from breakswhen.errors import Refusal, UsageError
from breakswhen.forges.base import Forge
from breakswhen.forges.fetch import full_clone
from breakswhen.forges.table import Address, connect, settings_of
from breakswhen.forges.values import PullRequest
from breakswhen.phrases import count
from breakswhen.pull_requests import description, marker
from breakswhen.pull_requests.background import Background, Trust, learned_mutes
from breakswhen.pull_requests.discussion import Discussion
from breakswhen.pull_requests.state import State
from breakswhen.pull_requests.tags import Tags
from breakswhen.secrets import Masker
from breakswhen.settings import Settings
from breakswhen.settings.forges import ForgeSettings
from breakswhen.stats.records import Activity

Confirm = Callable[[str], bool]


class OwnerDenied(Refusal):
    """The host's lists of owners rule a repository out."""


@dataclass(frozen=True)
class Repository:
    """A repository on a forge, whose owner the host's lists allow."""

    forge: Forge
    table: ForgeSettings
    clone: Git | None
    """The user's own clone of it, if they are in one."""
    confirm: Confirm | None

    def pull_request(self, number: int) -> PullRequest:
        """Read a pull request, and check the lists of owners again if its repository has moved."""
        # A forge answers for a repository's old name too, and its new owner may be on another list.
        pull = self.forge.reader.pull_request(number)
        if _owner(pull.repository) != _owner(self.forge.repository):
            _admit(self.forge.kind, pull.repository, self.table, self.confirm)
        return pull

    @contextmanager
    def open(self, pull: PullRequest) -> Iterator[tuple[Change, Background]]:
        """The change, and all that a posted review of it would be told."""
        discussion, ((_, own_tags), *others) = Discussion(self.forge, pull.number), self._reviewers()
        pull = description.as_written(pull, own_tags)
        trust = Trust(self.forge, self.table.allowed_ids)
        background = Background.read(pull, discussion, own_tags, trust, self.table)
        mutes, notes = list(background.mutes), list(background.notes)
        for forge, tags in others if self.table.learn else ():
            mutes += learned_mutes(forge, tags)[0]
        for state in self._states(discussion):
            if isinstance(state, State):
                mutes += state.history.mutes
            else:
                notes.append(f"{state}, so its mutes do not apply")
        with self.forge.reader.open_change(pull) as change:
            yield change, replace(background, mutes=tuple(mutes), notes=tuple(notes))

    def activity(self, since: date | None) -> Activity:
        """What the summaries of the pull requests that were updated since then record, for `stats`."""
        if not self.forge.archive:
            raise UsageError(f"the past pull requests of {self.forge.repository} cannot be listed")
        found, unread = [], 0
        for pull in self.forge.archive.updated_since(datetime.combine(since, time(), UTC) if since else None):
            for state in self._states(Discussion(self.forge, pull.number)):
                if isinstance(state, State):
                    found.append(state.activity(pull.created_at.date().isoformat()))
                else:
                    unread += 1
        return combined(found, unread)

    def _reviewers(self) -> list[tuple[Forge, Tags]]:
        """The accounts that may have posted reviews: ours, and that of the forge's CI."""
        # A person's token is seldom the one that posts the reviews.
        forges = [self.forge, *filter(None, [self.forge.as_ci])]
        tagged: dict[Tags, Forge] = {}
        for forge in forges:
            tagged.setdefault(Tags.of(forge, self.table), forge)
        return [(forge, tags) for tags, forge in tagged.items()]

    def _states(self, discussion: Discussion) -> Iterator[State | str]:
        """The state in each reviewer's summary, or why it cannot be used."""
        for _, tags in self._reviewers():
            if summary := tags.summary_among(discussion.comments()):
                try:
                    yield marker.read(summary, tags)
                except (marker.BadMarker, marker.NewerMarker) as error:
                    yield str(error)


@contextmanager
def open_repository(
    address: Address,
    settings: Settings,
    *,
    directory: Path,
    environ: Mapping[str, str],
    masker: Masker,
    confirm: Confirm | None,
) -> Iterator[Repository]:
    """Connect, unless the owner is denied. `confirm` is asked about one that is not on the allowed list."""
    table = settings_of(address.kind, settings)
    _admit(address.kind, address.repository, table, confirm)
    clone = full_clone(directory, address.repository, environ) if directory.is_dir() else None
    with connect(address.kind, settings, environ, masker, clone=clone) as connection:
        yield Repository(connection.forge(address.repository), table, clone, confirm)


def combined(activities: list[Activity], unread: int) -> Activity:
    """The activity of several pull requests, with a note on those whose state could not be read."""
    return Activity(
        tuple(record for each in activities for record in each.findings),
        tuple(spending for each in activities for spending in each.spending),
        (f"the history of {count(unread, 'pull request')} could not be read",) if unread else (),
    )


def _owner(repository: str) -> str:
    return repository.partition("/")[0].lower()


def _admit(kind: str, repository: str, table: ForgeSettings, confirm: Confirm | None) -> None:
    owner = _owner(repository)
    if table.denies(owner):
        raise OwnerDenied(f"the owner {owner} is in {kind}.deny_owners")
    unlisted = f"the owner {owner} is not in {kind}.allow_owners"
    if not (table.allows(owner) or (confirm and confirm(unlisted))):
        raise OwnerDenied(unlisted)
