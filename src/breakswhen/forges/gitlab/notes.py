"""Comments on a merge request. GitLab calls them notes, and keeps each in a discussion."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import count

from breakswhen.forges import seal
from breakswhen.forges.errors import Forbidden, NotFound
from breakswhen.forges.gitlab import payloads
from breakswhen.forges.gitlab.api import GitLabApi, request_path
from breakswhen.forges.gitlab.quick_actions import disarm
from breakswhen.forges.http import Json, listed, persist, understood
from breakswhen.forges.values import Account, Comment, Reaction, Thread

_EMOJI = {"+1": "thumbsup", "-1": "thumbsdown"}
_EDITOR = "query($id: NoteID!) { note(id: $id) { lastEditedBy { id username } } }"


@dataclass(frozen=True)
class Notes:
    """A `Commenter`, `Reactions` and `Threads`, which also reads the notes."""

    _api: GitLabApi
    _project: str
    _pages: dict[int, dict[int, tuple[list[Json], bool]]] = field(default_factory=dict)
    """One list holds comments and threads. `top_level` reads it anew, and `on_lines` reuses its pages."""

    def top_level(self, number: int) -> Iterator[Comment]:
        self._pages[number] = {}
        with understood():
            for discussion in self._discussions(number):
                if not discussion["notes"][0].get("position"):
                    yield from self._comments(number, discussion)

    @understood()
    def on_lines(self, number: int) -> Sequence[Thread]:
        threads = []
        for discussion in self._discussions(number):
            first = discussion["notes"][0]
            if first.get("position") and (comments := tuple(self._comments(number, discussion))):
                path = first["position"]["new_path"]
                threads.append(Thread(discussion["id"], path, bool(first.get("resolved")), comments))
        return threads

    def body_of(self, number: int, comment: Comment) -> str | None:
        with suppress(NotFound):
            return self._comment(number, self._api.get(self._path(number, f"notes/{comment.id}"))).body
        return None

    def comment(self, number: int, body: str) -> Comment:
        return self._comment(number, self.create(number, "notes", self._sealed(number, body)))

    def reply(self, number: int, thread: Thread, body: str) -> Comment:
        return self._comment(number, self.create(number, f"discussions/{thread.id}/notes", body))

    def create(self, number: int, where: str, body: str, **fields: object) -> Json:
        """Post a note once. If a try that seemed to fail has made it, it is among the newest."""

        def ours() -> list[Json]:
            _, newest = next(self._api.pages(self._path(number, "notes"), order_by="created_at", sort="desc"))
            return [note for note in listed(newest) if self._api.is_us(note.get("author"))]

        self._pages.pop(number, None)
        return self._api.create(self._path(number, where), {"body": disarm(body), **fields}, ours)

    def edit(self, number: int, comment: Comment, body: str) -> None:
        text = disarm(body) if comment.inline else self._sealed(number, body)
        self._api.send("PUT", self._path(number, f"notes/{comment.id}"), {"body": text})

    def delete(self, number: int, comment: Comment) -> None:
        with suppress(NotFound):
            self._api.send("DELETE", self._path(number, f"notes/{comment.id}"))

    def react(self, number: int, comment: Comment, reaction: Reaction) -> None:
        path = self._path(number, f"notes/{comment.id}/award_emoji")
        with suppress(NotFound):  # That is also the answer to a second award of one emoji.
            self._api.send("POST", path, {"name": _EMOJI.get(reaction, reaction)})

    def resolve(self, number: int, thread: Thread) -> None:
        self._api.send("PUT", self._path(number, f"discussions/{thread.id}"), {"resolved": True})

    def _discussions(self, number: int) -> Iterator[Json]:
        known = self._pages.setdefault(number, {})
        for index in count(1):
            if index not in known:
                response, page = next(self._api.pages(self._path(number, "discussions"), page=index))
                known[index] = listed(page), "next" in response.links
            discussions, has_more = known[index]
            yield from discussions
            if not has_more:
                return

    def _comments(self, number: int, discussion: Json) -> Iterator[Comment]:
        return map(partial(self._comment, number), filter(payloads.is_public_speech, discussion["notes"]))

    @understood()
    def _comment(self, number: int, note: Json) -> Comment:
        """A note as a `Comment`. One of ours gets an `editor` if it was edited and its seal does not hold."""
        # Only ours are checked for edits. Whoever can edit another's note may give any command.
        body, editor, inline = note["body"], None, bool(note.get("position"))
        if not inline and seal.claims_to_be_ours(body) and self._api.is_us(note["author"]):
            opened = seal.unsealed(body, self._api.token())
            body, is_intact = opened.text, opened.place == f"{self._project}!{number}".lower()
            if not is_intact and note["updated_at"] != note["created_at"]:
                editor = self._editor(note["id"])
        url = f"{self._api.server}/{self._project}/-/merge_requests/{number}#note_{note['id']}"
        created = datetime.fromisoformat(note["created_at"])
        return Comment(int(note["id"]), body, payloads.account(note["author"]), created, url, inline, editor)

    def _editor(self, note: int) -> Account | None:
        """The account that last edited a note."""
        # Only GraphQL tells. It shows that a seal made with an earlier token was ours all the same.
        query = {"query": _EDITOR, "variables": {"id": f"gid://gitlab/Note/{note}"}}
        ask = partial(self._api.once, "POST", f"{self._api.server}/api/graphql", query)
        with suppress(NotFound, Forbidden, LookupError, TypeError):
            user = persist(ask, self._api.patience)[1]["data"]["note"]["lastEditedBy"]
            return user and payloads.account({**user, "id": user["id"].rpartition("/")[2]})
        return seal.UNKNOWN_EDITOR

    def _sealed(self, number: int, body: str) -> str:
        return seal.sealed(disarm(body.lstrip()), f"{self._project}!{number}", self._api.token())

    def _path(self, number: int, below: str) -> str:
        return f"{request_path(self._project, number)}/{below}"
