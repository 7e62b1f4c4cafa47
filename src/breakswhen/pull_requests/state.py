"""All that is remembered about one pull request."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from breakswhen.budget import Usage
from breakswhen.findings import Finding, History, Mute, Review
from breakswhen.report.layout import lay_out
from breakswhen.review.rank import apply_mutes
from breakswhen.settings import Settings
from breakswhen.stats.records import Activity, FindingRecord, Spending, after_review, with_departures

_MOST_HANDLED = 500


@dataclass(frozen=True)
class GateOverride:
    """Who passed the gate by hand, with `break glass`, and for which commit."""

    commit: str
    by: str


@dataclass(frozen=True)
class State:
    """All that is remembered about a pull request. The summary and the gate follow from this alone."""

    edits: tuple[str, ...] = ()
    """A name for each of the latest changes, which tells whether one copy has what another has."""
    history: History = field(default_factory=History)
    review: Review | None = None
    """The one that the summary shows. Its own `history` is left empty."""
    commit: str = ""
    """The head that `review` is of."""
    target: str = ""
    """The branch that it was compared with."""
    listed: tuple[str, ...] = ()
    """The ids of serious findings that were listed in short. An inline comment later would look like news."""
    returned: tuple[str, ...] = ()
    """The ids of findings that were fixed or gone, are back, and have not been commented on again yet."""
    paused: bool = False
    choices: Mapping[str, str] = field(default_factory=dict)
    """What `configure` has set."""
    override: GateOverride | None = None
    handled: tuple[str, ...] = ()
    """The latest comments that were acted on."""
    argued: tuple[str, ...] = ()
    """The ids of findings that were defended."""
    reserved: Mapping[str, Usage] = field(default_factory=dict)
    """The most that each unfinished run may have spent. A cancelled run's entry stays."""
    warning: str = ""
    """Why an earlier state was lost, if one was."""
    records: tuple[FindingRecord, ...] = ()
    spending: tuple[Spending, ...] = ()
    """Both are for `stats`."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The open findings that have ever been shown, which a command can name."""
        return tuple(each for each in self.history.findings if each.number)

    @property
    def gone(self) -> tuple[str, ...]:
        """The ids of findings that left the change without being called fixed."""
        return tuple(each.id for each in self.records if each.fate == "gone")

    @property
    def charged(self) -> Usage:
        """What counts towards the pull request's caps."""
        return sum(self.reserved.values(), self.history.spent)

    def activity(self, day: str) -> Activity:
        """The input of `stats`. What was stored without a date counts for `day`."""
        records = self.records or (_records_of(self.review, day) if self.review else ())
        spent = self.history.spent
        undated = (spent.cost_usd or 0) - sum(each.cost_usd or 0 for each in self.spending)
        has_undated = undated > 1e-9 or (spent.calls and not self.spending)
        return Activity(records, (*self.spending, *[Spending(day, undated or None)] * bool(has_undated)))

    def overridden_by(self, commit: str) -> str | None:
        return self.override.by if self.override and self.override.commit == commit else None

    def reserving(self, run: str, usage: Usage) -> "State":
        return replace(self, reserved={**self.reserved, run: usage})

    def settling(self, run: str, usage: Usage, day: str) -> "State":
        """With what `run` really spent in place of its reservation."""
        return replace(
            self,
            history=replace(self.history, spent=self.history.spent + usage),
            reserved={name: each for name, each in self.reserved.items() if name != run},
            spending=(*self.spending, Spending(day, usage.cost_usd)) if usage.calls else self.spending,
        )

    def having_spent(self, least: Usage) -> "State":
        """With `least` as its spending, unless it has more tokens or dollars on record."""
        ours = self.charged
        is_more = least.tokens > ours.tokens and (least.cost_usd or 0) >= (ours.cost_usd or 0)
        return replace(self, history=replace(self.history, spent=least)) if is_more else self

    def having_handled(self, comment: str) -> "State":
        return replace(self, handled=(*self.handled, comment)[-_MOST_HANDLED:])

    def reusing(self, review: Review) -> "State":
        """With the model's results from `review`, so that they are not paid for again."""
        new = review.history.results
        old = (each for each in self.history.results if each.key not in {result.key for result in new})
        return replace(self, history=replace(self.history, results=(*new, *old)))

    def showing(self, review: Review, commit: str, target: str, settings: Settings, day: str) -> "State":
        """With `review` on show. Mutes and spending stay ours, since a command may have run meanwhile."""
        earlier = self.review if self.review and self.commit == commit else Review("skipped")
        still_open = {finding.id for finding in review.history.findings}
        closed = {each.finding.id: each for each in (*earlier.closed, *review.closed)}
        shown = replace(
            review,
            history=History(),
            closed=tuple(each for each in closed.values() if each.finding.id not in still_open),
            calls=review.calls or earlier.calls,
        )
        listed = {*self.listed, *(finding.id for finding in lay_out(review).in_short)}
        before = self.activity(day).findings
        had_left = {each.id for each in before if each.fate in ("fixed", "gone")}
        returned = {*self.returned, *(each.id for each in review.findings if each.id in had_left)}
        return replace(
            self,
            history=replace(review.history, mutes=self.history.mutes, spent=self.history.spent),
            review=shown,
            commit=commit,
            target=target,
            listed=tuple(sorted(listed & still_open)),
            returned=tuple(sorted(returned & still_open)),
            records=with_departures(after_review(before, review, day), review),
        ).muting((), settings, day)

    def muting(self, mutes: Iterable[Mute], settings: Settings, day: str) -> "State":
        """With more mutes, and the review on show ranked again if one of ours covers a finding of it."""
        # Of two mutes of one finding, the later stays.
        latest = {replace(each, by="", reason="", at=""): each for each in (*self.history.mutes, *mutes)}
        history = replace(self.history, mutes=tuple(latest.values()))
        if not (review := self.review):
            return replace(self, history=history)
        standing = (*review.findings, *(each.finding for each in review.hidden if not each.mute))
        if not any(mute.covers(finding) for mute in history.mutes for finding in standing):
            return replace(self, history=history)
        # Those of the tracking issue and of the team's file are not kept here, but still hold.
        others = (each.mute for each in review.hidden if each.mute)
        under_its_gate = settings.model_copy(update={"fail_on": review.gate})
        ranked = apply_mutes(replace(review, history=history), (*history.mutes, *others), under_its_gate)
        return replace(
            self,
            history=replace(ranked.history, mutes=history.mutes),
            review=replace(ranked, history=History()),
            records=after_review(self.activity(day).findings, ranked, day),
        )


def _records_of(review: Review, day: str) -> tuple[FindingRecord, ...]:
    """Records for `stats`, worked out from the review of a state that was stored without any."""
    # A finding with a number has been shown, even if it is not now.
    gone = (*(each.finding for each in review.hidden if each.mute), *(each.finding for each in review.closed))
    shown = replace(review, findings=tuple(each for each in gone if each.number))
    return after_review(after_review((), shown, day), review, day)
