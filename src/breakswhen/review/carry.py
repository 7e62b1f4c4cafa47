"""The start of a round: which earlier findings still stand, and which hunks need a look."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from breakswhen.findings import Finding, Hidden, History
from breakswhen.review.checks.places import Code, hunks_at
from breakswhen.review.rank import trips
from breakswhen.review.rounds import Fingerprints
from breakswhen.review.setup import Setup
from breakswhen.review.units import Parts


@dataclass(frozen=True)
class Carried:
    """Earlier findings, at the lines that they have now."""

    fresh: Parts
    """What goes to the model."""
    is_incremental: bool
    """Whether some hunk does not."""
    open: tuple[Finding, ...]
    """They stand, unless the model says that they are fixed."""
    lapsed: tuple[Finding, ...]
    """Their code is still there, but they count only if they are raised again."""
    gone: tuple[Finding, ...]
    """Their code has left the change."""
    hidden: tuple[Hidden, ...]


def carry(history: History, setup: Setup, code: Code, fingerprints: Fingerprints) -> Carried:
    followed = [(finding, _follow(finding, code)) for finding in history.findings]
    standing = [now for _, now in followed if now]
    # A round without a model leaves the last model's verdicts as they were.
    same_terms = history.key == setup.key or not setup.panel.models
    everything = fingerprints.fresh({})
    fresh = fingerprints.fresh(history.seen) if same_terms else everything

    # A finding outside the diff has its cause somewhere inside it, and a revert may have removed that.
    doubtful = [each for each in standing if not each.in_diff] if fingerprints.reverted(history.seen) else []
    if any(each.by_model and each.number for each in doubtful) or has_lost(history.hidden, setup):
        fresh = everything
    if fresh and setup.briefing.requirements:  # Criteria are met by the change as a whole.
        fresh = everything
        doubtful += [each for each in standing if each.category == "requirement"]

    def stays_open(finding: Finding) -> bool:
        unshown_and_resent = not finding.number and is_in(fresh, finding, code)
        return same_terms and finding.by_model and finding not in doubtful and not unshown_and_resent

    resent = {file.path for file in fresh}
    return Carried(
        fresh=fresh,
        is_incremental=fresh != everything,
        open=tuple(each for each in standing if stays_open(each)),
        lapsed=tuple(each for each in standing if not stays_open(each)),
        gone=tuple(earlier for earlier, now in followed if not now and not _is_in_base(earlier, code)),
        hidden=tuple(
            each for each in history.hidden if fresh != everything and each.finding.file not in resent
        ),
    )


def has_lost(hidden: Iterable[Hidden], setup: Setup) -> bool:
    """Whether a finding that would trip the gate could not be read or placed."""
    return any(each.lost and trips(each.finding, setup.settings) for each in hidden)


def is_in(parts: Parts, finding: Finding, code: Code) -> bool:
    """Whether `parts` holds the finding's hunk or, for a finding outside the hunks, any of its file."""
    file = code.scope.by_path.get(finding.file)
    if not file or file not in parts:
        return False
    hunks = hunks_at(file, finding)
    return not hunks or any(hunk in parts[file] for hunk in hunks)


def _is_in_base(finding: Finding, code: Code) -> bool:
    """Whether it left the change by being committed, which mends nothing."""
    if not finding.quote:
        return False
    lines = code.change.base.lines(finding.file) or ()
    if finding.old_line:
        return finding.quote not in "\n".join(lines)
    still_stands = any(code.present(finding.file, finding.quote))
    return still_stands and "\n".join(lines[(finding.line or 1) - 1 : finding.end_line]) == finding.quote


def _follow(finding: Finding, code: Code) -> Finding | None:
    if not finding.quote:
        in_change = any(entry.path == finding.file for entry in code.change.entries)
        return finding if in_change or finding.category == "requirement" else None
    search = code.removed if finding.old_line else code.present
    places = [place for place in search(finding.file, finding.quote) if place.changed or not finding.in_diff]
    if not places:
        return None
    place = min(places, key=lambda place: abs((place.line or 0) - (finding.line or 0)))
    if place.quote != finding.quote and finding.fix is not None:
        finding = replace(finding, fix=None, fix_withheld="the line has changed since it was written")
    return place.holding(finding)
