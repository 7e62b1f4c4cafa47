"""Inline comments: placing them, and closing their threads."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from breakswhen.bot.outbox import MAX_BODY
from breakswhen.bot.values import Post
from breakswhen.bot.visit import Visit
from breakswhen.change import Change, Hunk
from breakswhen.change.diff import hunks_of
from breakswhen.findings import Finding, Review
from breakswhen.forges.github.forge import Forbidden
from breakswhen.forges.github.values import InlineComment, Thread
from breakswhen.report import markdown, sanitize, wording

_CONTEXT = 3
"""The unchanged lines that GitHub shows around a hunk, and takes comments on."""


def publish(visit: Visit, review: Review, change: Change) -> None:
    """One review with the findings that have had no comment. The summary has them too, so none is lost."""
    findings = _uncommented(visit, review)
    entries = [entry for entry in change.entries if any(each.file == entry.path for each in findings)]
    hunks = dict(zip((entry.path for entry in entries), hunks_of(change.git, entries), strict=True))
    placed = [(each, place) for each in findings if (place := anchor(each, hunks.get(each.file, ())))]
    comments = [_written(visit, review, finding, place) for finding, place in placed]
    if not comments:
        return
    ids, count = [finding.id for finding, _ in placed], wording.count(len(comments), "finding")
    body = visit.tags.write("findings", ",".join(ids))
    body += f"{count} by breakswhen, written by AI. The summary has them all."
    pull, posts = visit.pull, (Post(f"comment on {each.path}:{each.line}", each.body) for each in comments)
    write = partial(visit.forge.commenter.review, pull.number, pull.head_commit, body, comments)
    with visit.outbox.optional("comment inline, so the findings are only in the summary"):
        visit.outbox.do(write, Post("review", body), *posts)
        visit.memory.commented_on(ids)


def _uncommented(visit: Visit, review: Review) -> list[Finding]:
    """Our reviews tell, and not their threads: a comment can be deleted, and a review cannot."""
    known = {*visit.state.listed, *visit.memory.commented}
    findings = [each for each in review.findings[: review.max_findings] if each.id not in known]
    for each in visit.forge.reader.reviews(visit.pull.number) if findings else ():
        known.update((visit.tags.read("findings", each) or "").split(","))
    return [each for each in findings if each.id not in known]


def anchor(finding: Finding, hunks: Sequence[Hunk]) -> InlineComment | None:
    """A place that GitHub will take, since one bad anchor has it refuse the whole review."""
    if finding.old_line:
        is_removed = any(finding.old_line in hunk.old for hunk in hunks)
        return InlineComment(finding.file, finding.old_line, "", side="LEFT") if is_removed else None
    if not (first := finding.line):
        return None
    last = finding.end_line or first
    for shown in _shown(hunks):
        if first in shown and last in shown:
            return InlineComment(finding.file, last, "", start_line=first if first < last else None)
        if overlap := range(max(first, shown.start), min(last + 1, shown.stop)):
            return InlineComment(finding.file, overlap.start, "")
    return None


def _shown(hunks: Iterable[Hunk]) -> list[range]:
    """The new lines of each hunk of GitHub's diff, which joins hunks whose contexts touch."""
    ranges: list[range] = []
    for hunk in hunks:
        start = hunk.new.start - _CONTEXT
        if ranges and start <= ranges[-1].stop:
            start = ranges.pop().start
        ranges.append(range(start, hunk.new.stop + _CONTEXT))
    return ranges


def _written(visit: Visit, review: Review, finding: Finding, place: InlineComment) -> InlineComment:
    exact = (place.start_line or place.line, place.line) == (finding.line, finding.end_line or finding.line)
    tag = visit.tags.write("finding", finding.id)
    text = markdown.finding(finding, review.models, anchored=True, suggestion=exact, prompt=True)
    if len(tag + text) > MAX_BODY:
        text = sanitize.inline(wording.headline(finding))
    return replace(place, body=tag + visit.outbox.safe(text))


def close(visit: Visit, findings: Iterable[str], label: str) -> None:
    """Close the threads of the findings with these ids."""
    for finding in findings:
        if (thread := visit.finding_threads.get(finding)) and not thread.resolved:
            with visit.outbox.optional("close a thread"):
                _close(visit, thread, label)


def _close(visit: Visit, thread: Thread, label: str) -> None:
    """Resolving needs write permission on contents, which a careful workflow withholds."""
    commenter, first, banner = visit.forge.commenter, thread.comments[0], f"**{label}.**"
    tag, _, text = first.body.partition("\n")
    if text.startswith(banner):
        return
    try:
        visit.outbox.do(partial(commenter.resolve, thread), Post(f"resolve a thread on {thread.path}"))
    except Forbidden:
        edit = partial(commenter.edit, first)
        visit.outbox.send(f"comment on {thread.path}, edited", edit, f"{banner}\n\n{text}", tag=f"{tag}\n")
