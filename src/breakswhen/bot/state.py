"""All that is remembered about one pull request."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from breakswhen.budget import Usage
from breakswhen.findings import Closed, Finding, Hidden, History, Mute, Review
from breakswhen.review.rank import muting

_MOST_HANDLED = 500


@dataclass(frozen=True)
class Glass:
    """Who passed the gate by hand, and for which commit."""

    commit: str
    by: str


@dataclass(frozen=True)
class State:
    """The summary and the gate follow from this alone, so a command can update both without a model."""

    edits: tuple[str, ...] = ()
    """A name for each of the latest changes, which tells whether one copy has what another has."""
    history: History = field(default_factory=History)
    review: Review | None = None
    """The one on show. Its own history is left empty."""
    commit: str = ""
    """The head that `review` is of."""
    target: str = ""
    """The branch that it was compared with."""
    blocking: tuple[str, ...] = ()
    """The ids of the findings that trip the gate, shown or not."""
    listed: tuple[str, ...] = ()
    """The ids of findings that were listed in short. An inline comment later would look like news."""
    unannounced: tuple[Closed, ...] = ()
    """What rounds that were never posted found to be gone."""
    paused: bool = False
    choices: Mapping[str, str] = field(default_factory=dict)
    """What `configure` has set."""
    glass: Glass | None = None
    handled: tuple[str, ...] = ()
    """The latest comments that were acted on."""
    argued: tuple[str, ...] = ()
    """The ids of findings that were defended."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The open ones that have ever been shown, which a command can name."""
        return tuple(each for each in self.history.findings if each.number)

    def review_of(self, commit: str) -> Review | None:
        return self.review if self.commit == commit else None

    def broken_by(self, commit: str) -> str | None:
        return self.glass.by if self.glass and self.glass.commit == commit else None

    def spending(self, usage: Usage) -> "State":
        return replace(self, history=replace(self.history, spent=self.history.spent + usage))

    def having_handled(self, comment: str) -> "State":
        return replace(self, handled=(*self.handled, comment)[-_MOST_HANDLED:])

    def knowing(self, review: Review) -> "State":
        """With what `review` found out, but our mutes and spend: a command may have run meanwhile."""
        history = replace(review.history, mutes=self.history.mutes, spent=self.history.spent)
        return replace(self, history=history, unannounced=(*self.unannounced, *review.closed))

    def showing(self, review: Review, commit: str, blocking: Iterable[str]) -> "State":
        known, earlier = self.knowing(review), self.review_of(commit) or Review("skipped")
        still_open = {finding.id for finding in review.history.findings}
        gone = {each.finding.id: each for each in (*earlier.closed, *known.unannounced)}
        shown = replace(
            review,
            history=History(),
            closed=tuple(each for each in gone.values() if each.finding.id not in still_open),
            calls=review.calls or earlier.calls,
        )
        listed = {*self.listed, *(finding.id for finding in review.findings[review.max_findings :])}
        return replace(
            known,
            review=shown,
            commit=commit,
            blocking=tuple(blocking),
            listed=tuple(sorted(listed & still_open)),
            unannounced=(),
        ).muting(())

    def muting(self, mutes: Iterable[Mute]) -> "State":
        history = replace(self.history, mutes=tuple(dict.fromkeys((*self.history.mutes, *mutes))))
        if not (review := self.review):
            return replace(self, history=history)
        muted = {
            each.id: mute
            for each in (*history.findings, *review.findings)
            if (mute := muting(each, history.mutes))
        }
        blocking = tuple(each for each in self.blocking if each not in muted)
        hidden = (
            Hidden(each, f"muted by {muted[each.id].by}") for each in review.findings if each.id in muted
        )
        review = replace(
            review,
            findings=tuple(each for each in review.findings if each.id not in muted),
            hidden=(*review.hidden, *hidden),
            tripped=review.tripped and (bool(blocking) or not self.blocking),
        )
        return replace(self, history=history, review=review, blocking=blocking)
