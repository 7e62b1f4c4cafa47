"""Reviews, which hold line comments and verdicts, and the commit status."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from breakswhen.findings import Finding, squeeze
from breakswhen.forges import anchors, seal, statuses
from breakswhen.forges.errors import NotFound, Rejected
from breakswhen.forges.gitea import payloads
from breakswhen.forges.gitea.api import GiteaApi
from breakswhen.forges.http import Json, understood
from breakswhen.forges.values import Anchor, Check, Decision, DiffOfFile, PullRequest, SubmittedReview, Thread


@dataclass(frozen=True)
class GiteaReviews:
    """Posts line comments and verdicts, which on Gitea are both reviews: `LineComments` and `Verdicts`."""

    _api: GiteaApi
    _root: str

    def anchor(self, finding: Finding, diff: DiffOfFile) -> Anchor | None:
        """The line of the diff on which to comment on `finding`, if there is one."""
        # This is the only check: Gitea accepts any file and line, and shows such a comment nowhere.
        return anchors.in_diff(finding, diff, ranges=False)

    def suggestion_fence(self, finding: Finding, anchor: Anchor) -> str:
        return ""

    def post(self, pull: PullRequest, heading: str, comments: Sequence[tuple[Anchor, str]]) -> None:
        placed = [
            {
                "path": at.path,
                "body": text,
                "new_position": at.line or 0,
                "old_position": 0 if at.line else at.old_line,
            }
            for at, text in comments
        ]
        review = {"event": "COMMENT", "commit_id": pull.head_commit, "body": heading, "comments": placed}
        self._submit(pull.number, review)

    def posted(self, number: int) -> Sequence[SubmittedReview]:
        return self.reviews(number)

    @understood()
    def threads(self, number: int) -> Sequence[Thread]:
        """The threads that we started."""
        # Only ours, since each review costs a request. A reply joins the review of its thread.
        places: dict[object, list[Json]] = defaultdict(list)
        for each in sorted(self.line_comments(number), key=lambda comment: int(comment["id"])):
            places[
                each["pull_request_review_id"], each["path"], each["position"], each["original_position"]
            ].append(each)
        return [thread for comments in places.values() for thread in self._threads_at_one_place(comments)]

    def line_comments(self, number: int) -> Iterator[Json]:
        for review in self._ours(number):
            if review["comments_count"] and review["state"] != "PENDING":
                yield from self._api.items(f"{self._path(number)}/{review['id']}/comments")

    def reviews(self, number: int) -> Sequence[SubmittedReview]:
        return [payloads.review(each) for each in self._api.items(self._path(number))]

    def submit(self, number: int, commit: str, decision: Decision, body: str) -> None:
        # Gitea takes any word that it does not know, such as APPROVE, for a draft.
        event = "APPROVED" if decision == "APPROVE" else "REQUEST_CHANGES"
        self._submit(number, {"event": event, "commit_id": commit, "body": body})

    def dismiss(self, number: int, review: SubmittedReview, message: str) -> None:
        """Withdraw one of our reviews, by deleting it."""
        # Only an administrator may dismiss a review, but its author may delete it.
        with suppress(NotFound):
            self._api.send("DELETE", f"{self._path(number)}/{review.id}")

    @understood()
    def _submit(self, number: int, review: Json) -> None:
        earlier = {each["id"] for each in self._without_a_draft(number)}

        def made() -> bool:
            new = (each for each in self._without_a_draft(number) if each["id"] not in earlier)
            return any(squeeze(each["body"]) == squeeze(review["body"]) for each in new)

        self._api.send("POST", self._path(number), review, made)

    def _without_a_draft(self, number: int) -> list[Json]:
        """Our submitted reviews, once a pending one of ours is deleted.

        A person's pending one is `Rejected`.
        """
        # Gitea would add to the account's draft and submit that too.
        ours = self._ours(number)
        for draft in (each for each in ours if each["state"] == "PENDING"):
            path = f"{self._path(number)}/{draft['id']}"
            texts = [each["body"] for each in self._api.items(f"{path}/comments")]
            if not all(map(seal.claims_to_be_ours, filter(None, [draft["body"], *texts]))):
                raise Rejected(f"{self._api.login()} has a pending review, which ours would submit")
            self._api.send("DELETE", path)  # What a post that broke off has left.
        return [each for each in ours if each["state"] != "PENDING"]

    def _threads_at_one_place(self, comments: Sequence[Json]) -> Iterator[Thread]:
        """Split the comments on one line into a thread for each finding."""
        # Gitea shows two findings on one line as one conversation, so a reply is to the later of them.
        starts = [n for n, each in enumerate(comments) if n == 0 or self._is_a_finding(each)]
        for start, end in zip(starts, [*starts[1:], len(comments)], strict=True):
            first, read = (
                comments[start],
                (payloads.comment(each, inline=True) for each in comments[start:end]),
            )
            yield Thread(str(first["id"]), first["path"], bool(comments[0]["resolver"]), tuple(read))

    def _is_a_finding(self, comment: Json) -> bool:
        return seal.claims_to_be_ours(comment["body"]) and self._api.is_us(comment["user"])

    def _ours(self, number: int) -> list[Json]:
        return [each for each in self._api.items(self._path(number)) if self._api.is_us(each.get("user"))]

    def _path(self, number: int) -> str:
        return f"{self._root}/pulls/{number}/reviews"


@dataclass(frozen=True)
class GiteaGate:
    """Reports the check as a commit status: a `MergeGate`."""

    _api: GiteaApi
    _root: str

    @understood()
    def reported(self, pull: PullRequest, name: str, commit: str) -> Sequence[Check]:
        every = self._api.items(f"{self._root}/commits/{commit}/statuses")
        return [
            statuses.from_status(name, commit, each["status"], each["description"], each["target_url"])
            for each in sorted(every, key=lambda each: -int(each["id"]))
            if each["context"] == name and self._api.is_us(each["creator"])
        ]

    def is_shared(self, pull: PullRequest) -> bool:
        return True

    def publish(self, pull: PullRequest, check: Check) -> None:
        state, text = statuses.to_status(check)
        wanted = statuses.from_status(check.name, check.commit, state, text, pull.url)
        self._api.send(
            "POST",
            f"{self._root}/statuses/{check.commit}",
            {"context": check.name, "state": state, "description": text, "target_url": pull.url},
            lambda: wanted in self.reported(pull, check.name, check.commit)[:1],
        )
