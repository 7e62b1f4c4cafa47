"""What people do on Gitea, through its API and git, and what they then see there."""

import time
from contextlib import closing
from dataclasses import dataclass, field

from support.github.storage import Storage


def eventually(find):
    """Gitea does much in the background."""
    deadline = time.monotonic() + 90
    while not (found := find()):
        assert time.monotonic() < deadline, "Gitea never got there"
        time.sleep(0.03)
    return found


@dataclass
class Comment:
    pull: "Pull" = field(repr=False)
    id: int
    author: str
    body: str

    def edit(self, editor, body):
        self.pull.repository.call("PATCH", f"/issues/comments/{self.id}", editor, body=body)

    def delete(self):
        self.pull.repository.call("DELETE", f"/issues/comments/{self.id}")

    @property
    def reactions(self):
        found = self.pull.repository.call("GET", f"/issues/comments/{self.id}/reactions")
        return [each["content"] for each in found or ()]


@dataclass
class LineComment(Comment):
    path: str
    line: int
    """Negative on the old side."""
    review: int

    def reply(self, author, body):
        """With the form on the page."""
        pull, browser = self.pull, self.pull.gitea.browser(author)
        form = {
            "origin": "timeline",
            "side": "proposed",
            "line": self.line,
            "path": self.path,
            "content": body,
        }
        form |= {"reply": self.review, "single_review": "true", "latest_commit_id": pull.head}
        token = {cookie.name: cookie.value for cookie in browser.cookies.jar}["_csrf"]
        path = f"/{pull.repository.name}/pulls/{pull.number}/files/reviews/comments"
        with closing(browser):
            assert browser.post(path, data=form | {"_csrf": token}).is_success
        return pull.line_comments[-1]


class Repository:
    def __init__(self, gitea, name, files, private):
        self.gitea, self.name = gitea, f"acme/{name}"
        self.url = f"{gitea.url}/{self.name}"
        gitea.call("POST", "/orgs/acme/repos", name=name, private=private, default_branch="main")
        self.storage, self.head = Storage(gitea.folder / "clones" / name), None
        self.commit(files)

    def call(self, method, path, by="admin", **body):
        return self.gitea.call(method, f"/repos/{self.name}{path}", by, **body)

    def commit(self, files):
        """Advance `main`. A content of None deletes the file."""
        self.head = self.push(self.name, "main", self.head, files, "admin")

    def push(self, repository, branch, parent, files, by):
        ref = f"refs/heads/{branch}"
        commit = self.storage.commit([ref], parent, files, f"Change {self.gitea.new_id()}", time.time())
        self.storage.git("push", "--force", self.gitea.git_url(repository, by), ref)
        eventually(lambda: not self.gitea.call("GET", f"/repos/{repository}")["empty"])
        return commit

    def open_issue(self, title, body=""):
        return self.call("POST", "/issues", "maintainer", title=title, body=body)["number"]

    def open_pull(self, files, title="Change things", body="", *, fork=False):
        return Pull(self, files, title, body, fork)


class Pull:
    def __init__(self, repository, files, title, body, fork):
        self.repository, self.gitea, self.files = repository, repository.gitea, dict(files)
        self.author, self.branch = "outsider" if fork else "author", f"change-{self.gitea.new_id()}"
        self.source = (
            repository.call("POST", "/forks", "outsider", name=self.branch)["full_name"]
            if fork
            else repository.name
        )
        self.base = repository.head
        self.head = repository.push(self.source, self.branch, self.base, files, self.author)
        head = f"outsider:{self.branch}" if fork else self.branch
        made = repository.call("POST", "/pulls", self.author, head=head, base="main", title=title, body=body)
        self.number, self.url = made["number"], made["html_url"]

    def push(self, files):
        self.files |= files
        self._push(self.head, files)

    def force_push(self):
        """Replace the branch by one commit with the same content."""
        self._push(self.base, self.files)

    def rebase(self):
        self.base = self.repository.head
        self.force_push()

    def _push(self, parent, files):
        self.head = self.repository.push(self.source, self.branch, parent, files, self.author)
        self.event()

    def event(self):
        """Gitea's own event for the present head."""

        def is_it(payload):
            pull = payload.get("pull_request") or {}
            is_push = payload["action"] in ("opened", "synchronized")
            return is_push and (pull["html_url"], pull["head"]["sha"]) == (self.url, self.head)

        return eventually(lambda: next((each for each in self.gitea.events if is_it(each[1])), None))

    def comment(self, author, body):
        made = self.repository.call("POST", f"/issues/{self.number}/comments", author, body=body)
        return Comment(self, made["id"], author, body)

    def comment_event(self, comment):
        sent = self.gitea.events
        return eventually(
            lambda: next((e for e in sent if e[1].get("comment", {}).get("id") == comment.id), None)
        )

    def comment_on_line(self, author, body, path, line):
        comments = [{"path": path, "new_position": line, "body": body}]
        self.repository.call(
            "POST", f"/pulls/{self.number}/reviews", author, event="COMMENT", comments=comments
        )
        return self.line_comments[-1]

    @property
    def description(self):
        return self.repository.call("GET", f"/pulls/{self.number}")["body"]

    @property
    def comments(self):
        found = self.repository.call("GET", f"/issues/{self.number}/comments")
        return [Comment(self, each["id"], each["user"]["login"], each["body"]) for each in found]

    @property
    def reviews(self):
        return self.repository.call("GET", f"/pulls/{self.number}/reviews")

    @property
    def approvers(self):
        return [each["user"]["login"] for each in self.reviews if each["state"] == "APPROVED"]

    @property
    def line_comments(self):
        paths = (f"/pulls/{self.number}/reviews/{review['id']}/comments" for review in self.reviews)
        found = sorted(
            (each for path in paths for each in self.repository.call("GET", path)), key=lambda c: c["id"]
        )
        return [
            LineComment(
                self,
                c["id"],
                c["user"]["login"],
                c["body"],
                c["path"],
                c["position"] or -c["original_position"],
                c["pull_request_review_id"],
            )
            for c in found
        ]

    @property
    def statuses(self):
        """Those on the present head, oldest first."""
        return sorted(
            self.repository.call("GET", f"/commits/{self.head}/statuses"), key=lambda each: each["id"]
        )
