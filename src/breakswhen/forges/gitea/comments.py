"""Top-level comments, descriptions and issues. To Gitea, a pull request is an issue too."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from breakswhen.errors import UsageError
from breakswhen.forges import seal
from breakswhen.forges.addresses import checked_repository
from breakswhen.forges.errors import Forbidden, NotFound
from breakswhen.forges.gitea import payloads
from breakswhen.forges.gitea.api import GiteaApi
from breakswhen.forges.http import Json, understood
from breakswhen.forges.values import Comment, Issue, Reaction


@dataclass(frozen=True)
class GiteaComments:
    """A `Commenter`, `Reactions` and a `Describer`, which also reads the comments."""

    _api: GiteaApi
    _root: str
    _is_here: dict[str, bool] = field(default_factory=dict)

    def top_level(self, number: int) -> Iterator[Comment]:
        for each in self._api.items(f"{self._root}/issues/{number}/comments"):
            yield self._checked(number, each)

    def body_of(self, number: int, comment: Comment) -> str | None:
        with suppress(NotFound):
            return self._checked(number, self._api.get(self._path(comment))).body
        return None

    def comment(self, number: int, body: str) -> Comment:
        path = f"{self._root}/issues/{number}/comments"

        def ours() -> list[Json]:
            return [each for each in self._api.items(path) if self._api.is_us(each.get("user"))]

        return self._checked(number, self._api.create(path, {"body": self._sealed(number, body)}, ours))

    def edit(self, number: int, comment: Comment, body: str) -> None:
        self._api.send(
            "PATCH", self._path(comment), {"body": body if comment.inline else self._sealed(number, body)}
        )

    def delete(self, number: int, comment: Comment) -> None:
        with suppress(NotFound):
            self._api.send("DELETE", self._path(comment))

    def react(self, number: int, comment: Comment, reaction: Reaction) -> None:
        self._api.send("POST", f"{self._path(comment)}/reactions", {"content": reaction})

    def describe(self, number: int, body: str) -> None:
        self._api.send("PATCH", f"{self._root}/issues/{number}", {"body": body})

    def _checked(self, number: int, data: Json) -> Comment:
        """`data` as a comment. One of ours gets an `editor` unless its seal holds."""
        # We edit our comments ourselves, so their dates tell nothing.
        comment = payloads.comment(data)
        if not (seal.claims_to_be_ours(comment.body) and self._api.is_us(data["user"])):
            return comment
        opened = seal.unsealed(comment.body, self._api.token())
        root, _, its_number = (opened.place or "").rpartition("#")
        if its_number == str(number) and self._is_this_repository(root):
            return replace(comment, body=opened.text, editor=None)
        return replace(comment, editor=seal.OTHER_TOKEN if opened.has_other_token else seal.UNKNOWN_EDITOR)

    @understood()
    def _is_this_repository(self, root: str) -> bool:
        """Whether the API path `root` leads here, as that of an earlier name does."""
        if root != self._root.lower() and root not in self._is_here:
            try:
                self._is_here[root] = self._api.get(root)["id"] == self._api.get(self._root)["id"]
            except (NotFound, Forbidden):
                self._is_here[root] = False
        return self._is_here.get(root, True)

    def _sealed(self, number: int, body: str) -> str:
        return seal.sealed(body, f"{self._root}#{number}", self._api.token())

    def _path(self, comment: Comment) -> str:
        return f"{self._root}/issues/comments/{comment.id}"


@dataclass(frozen=True)
class GiteaTracker:
    """Reads issues on Gitea and writes our own: a `Tracker`."""

    _api: GiteaApi
    _root: str

    def issue(self, repository: str, number: int) -> Issue | None:
        with suppress(NotFound, Forbidden, UsageError):
            return payloads.issue(self._api.get(f"/repos/{checked_repository(repository)}/issues/{number}"))
        return None

    def is_public(self, repository: str) -> bool:
        """Whether anyone can read the repository."""
        # A repository that is not private is still hidden if its owner is.
        with suppress(NotFound, Forbidden, UsageError), understood():
            data = self._api.get(f"/repos/{checked_repository(repository)}")
            return not data["private"] and data["owner"]["visibility"] == "public"
        return False

    def own_issues(self) -> Sequence[Issue]:
        return sorted(map(payloads.issue, self._own()), key=lambda issue: issue.number)

    def create(self, title: str, body: str) -> Issue:
        return payloads.issue(
            self._api.create(f"{self._root}/issues", {"title": title, "body": body}, self._own)
        )

    def edit(self, issue: Issue, body: str) -> None:
        if issue.is_pull_request or issue.author.login.lower() != self._api.login().lower():
            raise Forbidden(f"issue {issue.number} is not one that we opened")
        self._api.send("PATCH", f"{self._root}/issues/{issue.number}", {"body": body})

    def _own(self) -> list[Json]:
        return self._api.items(
            f"{self._root}/issues", state="open", type="issues", created_by=self._api.login()
        )
