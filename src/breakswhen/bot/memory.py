"""The two places where a state is kept: the summary's marker, and a record on this machine."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from breakswhen.bot import marker
from breakswhen.bot.state import State
from breakswhen.bot.tags import Tags
from breakswhen.bot.values import Store
from breakswhen.forges.values import Comment, Reaction
from breakswhen.store import versioned

_MOST_UNDELIVERED = 20
_MOST_EDITS = 50

Edit = Callable[[State], State]


@dataclass(frozen=True)
class Delivery:
    """What a job has to post, besides all that follows from the state."""

    reply: str = ""
    close: tuple[str, ...] = ()
    """The ids of findings whose threads are to be resolved."""
    reaction: Reaction = "+1"


@dataclass(frozen=True)
class _Record:
    state: State = field(default_factory=State)
    summary: Comment | None = None
    undelivered: Mapping[str, Delivery] = field(default_factory=dict)
    commented: tuple[str, ...] = ()


class Memory:
    """The newest state of a pull request. The record makes a failed post free, and outlasts a bad listing."""

    def __init__(
        self, tags: Tags, comments: Iterable[Comment], store: Store, key: str, *, saves: bool
    ) -> None:
        self._tags, self._store, self._key, self._saves = tags, store, key, saves
        self._record = versioned.load(_Record, store.get(key)) or _Record()
        self.notes: tuple[str, ...] = ()
        self._changes: dict[str, Edit] = {}
        if posted := self._news(comments):
            self._record = replace(self._record, state=posted, undelivered={})
        self._initial = self.state

    @property
    def state(self) -> State:
        return self._record.state

    @property
    def summary(self) -> Comment | None:
        return self._record.summary

    @property
    def commented(self) -> tuple[str, ...]:
        """The ids of the findings that this machine has commented on, whatever a listing says."""
        return self._record.commented

    def undelivered(self, job: str) -> Delivery | None:
        return self._record.undelivered.get(job)

    def commit(self, change: Edit, deliveries: Mapping[str, Delivery]) -> None:
        """Save a change, before anything can fail."""
        state = change(self.state)
        if state != self.state:
            name = hashlib.sha256(versioned.dump(state)).hexdigest()[:8]
            self._changes[name], state = change, _edited(state, name)
        undelivered = dict(list({**self._record.undelivered, **deliveries}.items())[-_MOST_UNDELIVERED:])
        self._save(replace(self._record, state=state, undelivered=undelivered))

    def undo(self, job: str) -> None:
        """Take back this run's changes."""
        self._changes.clear()
        self._record = replace(self._record, state=self._initial)
        self.delivered(job)

    def catch_up(self, comments: Iterable[Comment]) -> bool:
        """If another run has written the marker, redo this run's changes on top of that, and say so."""
        if not (state := self._news(comments)):
            return False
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

    def _save(self, record: _Record) -> None:
        self._record = record
        if self._saves:
            self._store.put(self._key, versioned.dump(record))

    def _news(self, comments: Iterable[Comment]) -> State | None:
        posted = self._read(comments)
        return posted if posted and not set(posted.edits[-1:]) <= set(self.state.edits) else None

    def _read(self, comments: Iterable[Comment]) -> State | None:
        """Note where the summary is, and return its state if that can be trusted."""
        summary = next((each for each in comments if self._tags.read("summary", each) is not None), None)
        if not summary:
            # Deleted, or missing from a bad listing. Only an attempt to edit it can tell which.
            self._record = replace(self._record, summary=self.summary and replace(self.summary, body=""))
            return None
        self._record = replace(self._record, summary=summary)
        if summary.editor and not self._tags.is_us(summary.editor.login):
            self.notes = (f"{summary.editor.login} edited the summary, so the history in it was not used",)
            return None
        if not (state := marker.decode(self._tags.read("summary", summary) or "")):
            self.notes = ("the history in the summary could not be read, so it was not used",)
        return state


def _edited(state: State, name: str) -> State:
    return replace(state, edits=(*state.edits, name)[-_MOST_EDITS:])
