"""The two places where a state is kept: the summary's marker, and a record on this machine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from breakswhen.bot import marker
from breakswhen.bot.state import State
from breakswhen.bot.tags import Tags
from breakswhen.cache import Cache
from breakswhen.github.values import Comment, Reaction
from breakswhen.review import stored

_MOST_UNDELIVERED = 20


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
        self, tags: Tags, comments: Sequence[Comment], store: Cache, key: str, *, saves: bool
    ) -> None:
        self._tags, self._store, self._key, self._saves = tags, store, key, saves
        self._record = stored.load(_Record, store.get(key)) or _Record()
        self.notes: tuple[str, ...] = ()
        posted = self._read(comments)
        if posted and _supersedes(posted, self.state):
            self._record = replace(self._record, state=posted, undelivered={})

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

    def commit(
        self,
        change: Callable[[State], State],
        comments: Callable[[], Sequence[Comment]],
        deliveries: Mapping[str, Delivery],
    ) -> None:
        """Save a change before anything can fail. Then redo it on what another run has posted meanwhile."""
        before = self.state
        undelivered = dict(list({**self._record.undelivered, **deliveries}.items())[-_MOST_UNDELIVERED:])
        self._save(replace(self._record, state=_changed(before, change), undelivered=undelivered))
        if (posted := self._read(comments())) and _supersedes(posted, before):
            self._save(replace(self._record, state=_changed(posted, change)))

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
            self._store.put(self._key, stored.dump(record))

    def _read(self, comments: Sequence[Comment]) -> State | None:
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


def _supersedes(posted: State, ours: State) -> bool:
    """At one revision the marker is ours, perhaps abridged, or else that of a run which got there first."""
    if posted.revision != ours.revision:
        return posted.revision > ours.revision
    return posted != ours and posted != marker.decode(marker.encode(ours))


def _changed(state: State, change: Callable[[State], State]) -> State:
    after = change(state)
    return state if after == state else replace(after, revision=state.revision + 1)
