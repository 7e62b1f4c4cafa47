"""Comments on the lines of findings, and closing their threads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from breakswhen.bot.memory import Memory
from breakswhen.bot.outbox import Outbox
from breakswhen.bot.values import Post
from breakswhen.change import Change
from breakswhen.change.content import encoding_of
from breakswhen.change.diff import hunks_of
from breakswhen.findings import Finding, Review
from breakswhen.forges.base import Commenter, LineComments, Threads
from breakswhen.forges.errors import Forbidden
from breakswhen.forges.values import Anchor, DiffOfFile, PullRequest, Thread
from breakswhen.phrases import count
from breakswhen.pull_requests.discussion import Discussion
from breakswhen.pull_requests.tags import Tags
from breakswhen.report import markdown, sanitize, wording
from breakswhen.report.layout import lay_out


@dataclass(frozen=True)
class InlineComments:
    """Comments once on each finding that the summary shows in full, so a refusal here loses none."""

    lines: LineComments
    pull: PullRequest
    tags: Tags
    memory: Memory
    outbox: Outbox

    def publish(self, review: Review, change: Change) -> None:
        if not (placed := self._placed(self._uncommented(review), change)):
            return
        ids = [finding.id for finding, _ in placed]
        comments = [
            (anchor, self._text(finding, anchor, review.models, change)) for finding, anchor in placed
        ]
        heading = self.tags.write("findings", ",".join(ids))
        heading += f"{count(len(ids), 'finding')} by breakswhen, written by AI. The summary has them all."
        posts = (Post(f"comment on {at.path}:{at.line or at.old_line}", text) for at, text in comments)
        with self.outbox.optional("comment inline, so the findings are only in the summary"):
            self.outbox.do(
                partial(self.lines.post, self.pull, heading, comments), Post("review", heading), *posts
            )
            self.memory.commented_on(ids)

    def _uncommented(self, review: Review) -> list[Finding]:
        known = {*self.memory.state.listed, *self.memory.commented}
        findings = [each for each in lay_out(review).in_full if each.id not in known]
        for post in (
            () if all(map(self.memory.is_first_to_find, findings)) else self.lines.posted(self.pull.number)
        ):
            known.update(
                (self.tags.read("findings", post) or self.tags.read("finding", post) or "").split(",")
            )
        return [each for each in findings if each.id not in known]

    def _placed(self, findings: Sequence[Finding], change: Change) -> list[tuple[Finding, Anchor]]:
        entries = [entry for entry in change.entries if any(each.file == entry.path for each in findings)]
        diffs = {
            entry.path: DiffOfFile(entry.path, entry.sides[0].path, tuple(hunks))
            for entry, hunks in zip(entries, hunks_of(change.git, entries), strict=True)
        }
        anchors = (
            (each, self.lines.anchor(each, diffs[each.file])) for each in findings if each.file in diffs
        )
        return [(finding, anchor) for finding, anchor in anchors if anchor]

    def _text(self, finding: Finding, anchor: Anchor, models: Sequence[str], change: Change) -> str:
        tag = self.tags.write("finding", finding.id)
        fence = self.lines.suggestion_fence(finding, anchor) if _fix_keeps_encoding(finding, change) else ""
        text = markdown.finding(finding, models, anchored=True, fence=fence, prompt=True)
        if len(tag + text) > self.outbox.max_body:
            text = sanitize.inline(wording.headline(finding))
        return tag + self.outbox.safe(text)


@dataclass(frozen=True)
class ThreadCloser:
    """Resolves the threads of findings or, where the forge or the token cannot, labels them."""

    threads: Threads | None
    commenter: Commenter
    number: int
    discussion: Discussion
    tags: Tags
    outbox: Outbox

    def close(self, findings: Iterable[str], label: str) -> None:
        """`findings` are ids."""
        ids = set(findings)
        for thread in self.discussion.threads if ids else ():
            if (
                thread.comments
                and not thread.resolved
                and self.tags.read("finding", thread.comments[0]) in ids
            ):
                with self.outbox.optional("close a thread"):
                    self._close(thread, f"**{label}.**")

    def _close(self, thread: Thread, banner: str) -> None:
        tag, _, text = thread.comments[0].body.partition("\n")
        if text.startswith(banner) or self._resolve(thread):
            return
        edit = partial(self.commenter.edit, self.number, thread.comments[0])
        self.outbox.send(f"comment on {thread.path}, edited", edit, f"{banner}\n\n{text}", tag=f"{tag}\n")

    def _resolve(self, thread: Thread) -> bool:
        if not self.threads:
            return False
        try:
            resolve = partial(self.threads.resolve, self.number, thread)
            self.outbox.do(resolve, Post(f"resolve a thread on {thread.path}"))
        except Forbidden:
            return False
        return True


def _fix_keeps_encoding(finding: Finding, change: Change) -> bool:
    """A forge writes a suggestion as UTF-8, whatever the file is in."""
    if (finding.fix or "").isascii():
        return True
    return encoding_of(finding.file, change.head.raw([finding.file]).get(finding.file, b"")) == "utf-8"
