"""The two places where a state is kept: the summary's marker, and a record on the host."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from breakswhen.bot.values import RecordStore
from breakswhen.budget import Usage
from breakswhen.findings import Finding
from breakswhen.forges.values import Comment, Reaction
from breakswhen.pull_requests import marker, stored
from breakswhen.pull_requests.discussion import Discussion
from breakswhen.pull_requests.state import State
from breakswhen.pull_requests.tags import Tags
from breakswhen.store import versioned

_MOST_UNDELIVERED = 20
_MOST_EDITS = 50

StateChange = Callable[[State], State]


@dataclass(frozen=True)
class Delivery:
    """What a job has to post, besides all that follows from the state."""

    reply: str = ""
    close: tuple[str, ...] = ()
    """The ids of findings whose threads are to be resolved."""
    reaction: Reaction = "+1"


@dataclass(frozen=True)
class HostRecord:
    """What a host keeps about one pull request. It makes a failed post free, and outlasts a bad listing."""

    state: Annotated[State, PlainValidator(stored.from_data), PlainSerializer(stored.to_data)] = field(
        default_factory=State
    )
    summary: Comment | None = None
    undelivered: Mapping[str, Delivery] = field(default_factory=dict)
    commented: tuple[str, ...] = ()
    """The ids of the findings that this host has commented on, whatever a listing says."""


class Memory:
    """Loads a pull request's newest state from its summary or the host's record, and saves changes to it."""

    def __init__(
        self,
        discussion: Discussion,
        tags: Tags,
        store: RecordStore,
        key: str,
        *,
        saves: bool,
    ) -> None:
        self._discussion, self._tags, self._store, self._key = discussion, tags, store, key
        self._saves = saves
        self._changes: dict[str, StateChange] = {}
        self._record = versioned.load(HostRecord, store.get(key)) or HostRecord()
        self.warning = ""
        """Why this run found a marker that it could not use."""
        if posted := self._news(discussion.comments()):
            self._record = replace(self._record, state=posted, undelivered={})
        self._last_known = self.state.history.last_number if self.state.review else None

    @property
    def state(self) -> State:
        return self._record.state

    @property
    def summary(self) -> Comment | None:
        return self._record.summary

    @property
    def commented(self) -> tuple[str, ...]:
        return self._record.commented

    def is_first_to_find(self, finding: Finding) -> bool:
        """Whether it is certain that no other run has shown `finding`, and so none has commented on it."""
        return self._last_known is not None and finding.number > self._last_known and not self.state.warning

    def undelivered(self, job: str) -> Delivery | None:
        return self._record.undelivered.get(job)

    def commit(self, change: StateChange, deliveries: Mapping[str, Delivery] | None = None) -> None:
        """Save a change, and what is to be posted for it, before anything can fail."""
        state = change(self.state)
        if state != self.state:
            name = hashlib.sha256(json.dumps(stored.to_data(state)).encode()).hexdigest()[:8]
            self._changes[name], state = change, _edited(state, name)
        undelivered = list({**self._record.undelivered, **(deliveries or {})}.items())
        self._save(replace(self._record, state=state, undelivered=dict(undelivered[-_MOST_UNDELIVERED:])))

    def catch_up(self, *, relist: bool = False) -> bool:
        """If another run has written the marker, redo this run's changes on top of that, and say so."""
        if not (state := self._news(self._discussion.latest_comments(None if relist else self.summary))):
            return False
        self._last_known = None
        for name, change in self._changes.items():
            if name not in state.edits:
                state = _edited(change(state), name)
        self._save(replace(self._record, state=state))
        return True

    def posted(self, summary: Comment) -> None:
        self._save(replace(self._record, summary=summary))

    def commented_on(self, findings: Sequence[str]) -> None:
        self._save(replace(self._record, commented=(*self.commented, *findings)))

    def delivered(self, job: str) -> None:
        others = {name: each for name, each in self._record.undelivered.items() if name != job}
        self._save(replace(self._record, undelivered=others))

    def _save(self, record: HostRecord) -> None:
        self._record = record
        if self._saves:
            self._store.put(self._key, versioned.dump(record))

    def _news(self, comments: Iterable[Comment]) -> State | None:
        """Note where the summary is, and return its state if that has changes which ours lacks."""
        if not (summary := self._tags.summary_among(comments)):
            # Deleted, or missing from a bad listing. Only an attempt to edit it can tell which.
            self._record = replace(self._record, summary=self.summary and replace(self.summary, body=""))
            return None
        self._record = replace(self._record, summary=summary)
        try:
            posted = marker.read(summary, self._tags)
        except marker.BadMarker as error:
            spent = marker.claimed_spend(summary, self._tags)
            lost = "the mutes and the other commands" if spent else "the mutes and the spending"
            self.warning = f"{error}, so {lost} that only it recorded no longer count"
            self.commit(lambda state: replace(state.having_spent(spent or Usage()), warning=self.warning))
            return None
        return None if set(posted.edits[-1:]) <= set(self.state.edits) else posted


def _edited(state: State, name: str) -> State:
    return replace(state, edits=(*state.edits, name)[-_MOST_EDITS:])
