"""Comments on the lines of findings, and closing their threads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Final, Literal, get_args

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

Label = Literal["Fixed", "Closed", "No longer in this change"]
GONE: Final = "No longer in this change"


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
        if set(ids) & set(
            self.memory.state.returned
        ):  # Or a retry would take the earlier batch for this one.
            heading += f" As of {self.pull.head_commit[:12]}."
        posts = (Post(f"comment on {at.path}:{at.line or at.old_line}", text) for at, text in comments)
        with self.outbox.optional("comment inline, so the findings are only in the summary"):
            self.outbox.do(
                partial(self.lines.post, self.pull, heading, comments), Post("review", heading), *posts
            )
            self.memory.commented_on(ids)

    def _uncommented(self, review: Review) -> list[Finding]:
        """The findings that have never had a comment, and those that are back and have no live one."""
        in_full, returned = lay_out(review).in_full, set(self.memory.state.returned)
        known = {*self.memory.state.listed, *self.memory.commented}
        if not all(self.memory.is_first_to_find(each) for each in in_full if each.id not in known):
            for post in self.lines.posted(self.pull.number):
                ids = self.tags.read("findings", post) or self.tags.read("finding", post) or ""
                known.update(ids.split(","))
        for thread in filter(_is_live, self.lines.threads(self.pull.number) if returned else ()):
            returned.discard(self.tags.read("finding", thread.comments[0]) or "")
        return [each for each in in_full if each.id not in known - returned]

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
        if finding.id in self.memory.state.returned:
            text = f"**This is back**, as of {self.pull.head_commit[:12]}.\n\n{text}"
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

    def close(self, findings: Iterable[str], label: Label) -> None:
        """Close the live threads of the findings with these ids."""
        ids = set(findings)
        for thread in filter(_is_live, self.discussion.threads if ids else ()):
            if self.tags.read("finding", thread.comments[0]) in ids:
                with self.outbox.optional("close a thread"):
                    self._close(thread, label)

    def _close(self, thread: Thread, label: Label) -> None:
        # A thread that is resolved without a word reads as fixed.
        if self._resolve(thread) and label != GONE:
            return
        tag, _, text = thread.comments[0].body.partition("\n")
        edit = partial(self.commenter.edit, self.number, thread.comments[0])
        self.outbox.send(f"comment on {thread.path}, edited", edit, f"**{label}.**\n\n{text}", tag=f"{tag}\n")

    def _resolve(self, thread: Thread) -> bool:
        if not self.threads:
            return False
        try:
            resolve = partial(self.threads.resolve, self.number, thread)
            self.outbox.do(resolve, Post(f"resolve a thread on {thread.path}"))
        except Forbidden:
            return False
        return True


def _is_live(thread: Thread) -> bool:
    """Whether a thread is neither resolved nor labelled as closed."""
    labels = tuple(f"**{label}.**" for label in get_args(Label))
    text = thread.comments[0].body.partition("\n")[2] if thread.comments else None
    return text is not None and not thread.resolved and not text.startswith(labels)


def _fix_keeps_encoding(finding: Finding, change: Change) -> bool:
    """Whether the finding's fix can be offered as a suggestion without damaging its file."""
    # A forge writes a suggestion as UTF-8, whatever the file is in.
    if (finding.fix or "").isascii():
        return True
    return encoding_of(finding.file, change.head.raw([finding.file]).get(finding.file, b"")) == "utf-8"
