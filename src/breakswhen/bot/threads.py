"""Inline comments: placing them, and closing their threads."""

from collections.abc import Iterable
from functools import partial

from breakswhen.bot.outbox import MAX_BODY
from breakswhen.bot.values import Post
from breakswhen.bot.visit import Visit
from breakswhen.change import Change
from breakswhen.change.diff import hunks_of
from breakswhen.findings import Finding, Review
from breakswhen.forges.errors import Forbidden
from breakswhen.forges.values import DiffOfFile, Thread
from breakswhen.report import markdown, sanitize, wording

_CONTEXT = 3
"""The unchanged lines that GitHub shows around a hunk, and takes comments on."""


def publish(visit: Visit, review: Review, change: Change) -> None:
    """One review with the findings that have had no comment. The summary has them too, so none is lost."""
    findings = _uncommented(visit, review)
    entries = [entry for entry in change.entries if any(each.file == entry.path for each in findings)]
    hunks = dict(zip((entry.path for entry in entries), hunks_of(change.git, entries), strict=True))
    olds = {entry.path: entry.sides[0].path for entry in entries}
    placed = [
        (each, place)
        for each in findings
        if (
            place := each.file in hunks
            and visit.forge.line_comments.anchor(
                each, DiffOfFile(each.file, olds[each.file], tuple(hunks[each.file]))
            )
        )
    ]
    comments = [_written(visit, review, finding, place) for finding, place in placed]
    if not comments:
        return
    ids, count = [finding.id for finding, _ in placed], wording.count(len(comments), "finding")
    body = visit.tags.write("findings", ",".join(ids))
    body += f"{count} by breakswhen, written by AI. The summary has them all."
    pull, posts = (
        visit.pull,
        (Post(f"comment on {each.path}:{each.line or each.old_line}", text) for each, text in comments),
    )
    write = partial(visit.forge.line_comments.post, pull, body, comments)
    with visit.outbox.optional("comment inline, so the findings are only in the summary"):
        visit.outbox.do(write, Post("review", body), *posts)
        visit.memory.commented_on(ids)


def _uncommented(visit: Visit, review: Review) -> list[Finding]:
    """Our reviews tell, and not their threads: a comment can be deleted, and a review cannot."""
    known = {*visit.state.listed, *visit.memory.commented}
    findings = [each for each in review.findings[: review.max_findings] if each.id not in known]
    for each in visit.forge.line_comments.posted(visit.pull.number) if findings else ():
        known.update((visit.tags.read("findings", each) or visit.tags.read("finding", each) or "").split(","))
    return [each for each in findings if each.id not in known]


def _written(visit, review, finding, place):
    tag = visit.tags.write("finding", finding.id)
    exact = visit.forge.line_comments.suggestion_fence(finding, place)
    text = markdown.finding(finding, review.models, anchored=True, suggestion=bool(exact), prompt=True)
    if len(tag + text) > MAX_BODY:
        text = sanitize.inline(wording.headline(finding))
    return place, tag + visit.outbox.safe(text)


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
        visit.outbox.do(
            partial(visit.forge.threads.resolve, visit.pull.number, thread),
            Post(f"resolve a thread on {thread.path}"),
        )
    except Forbidden:
        edit = partial(commenter.edit, visit.pull.number, first)
        visit.outbox.send(f"comment on {thread.path}, edited", edit, f"{banner}\n\n{text}", tag=f"{tag}\n")
