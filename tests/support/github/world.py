"""What is on the stand-in, and what people do there. An account can be given by its login alone."""

from dataclasses import dataclass, field
from functools import cached_property

from support.github import events
from support.github.storage import Storage


@dataclass(frozen=True)
class User:
    id: int
    login: str

    @property
    def is_bot(self):
        return self.login.endswith("[bot]")


@dataclass
class Review:
    id: int
    author: User
    state: str
    commit: str
    body: str


@dataclass
class Check:
    id: int
    author: User
    name: str
    commit: str
    conclusion: str
    title: str
    summary: str
    annotations: list
    external_id: str
    link: str | None = None


@dataclass
class Status:
    """A commit status. `conclusion` and `title` say what it means in the words of a check run."""

    id: int
    author: User
    name: str
    commit: str
    state: str
    description: str
    link: str | None = None

    @property
    def conclusion(self):
        is_skip = self.state == "success" and self.description.startswith("Skipped: ")
        return "neutral" if is_skip else {"pending": "action_required"}.get(self.state, self.state)

    @property
    def title(self):
        return self.description.removeprefix("Skipped: ")


class Comment:
    """`reactions` holds (login, content) pairs. `thread` is None at the top level."""

    def __init__(self, issue, author, body, thread=None):
        self.hub = issue.hub
        self.issue, self.author, self.body, self.thread = issue, self.hub.user(author), body, thread
        self.id = self.hub.new_id() + 2**32  # Real ones no longer fit GraphQL's Int.
        self.created_at = self.updated_at = issue.touch()
        self.editor, self.reactions, self.by_email = None, [], False

    def __repr__(self):
        return f"<{self.author.login}: {self.body!r}>"

    def edit(self, editor, body):
        self.body, self.editor, self.updated_at = body, self.hub.user(editor), self.issue.touch()

    def delete(self):
        (self.thread or self.issue).comments.remove(self)

    def event(self, action="created"):
        return events.of_comment(self, action)


@dataclass(eq=False)
class Thread:
    pull: "Pull" = field(repr=False)
    id: str
    path: str
    line: int
    start_line: int | None
    side: str
    comments: list = field(default_factory=list)
    resolved: bool = False

    @property
    def body(self):
        return self.comments[0].body

    def reply(self, author, body):
        self.comments.append(comment := Comment(self.pull, author, body, self))
        return comment


class Issue:
    def __init__(self, repository, title, body, author):
        self.hub, self.repository = repository.hub, repository
        self.title, self.body, self.author = title, body, self.hub.user(author)
        self.id, self.number = self.hub.new_id(), len(repository.issues) + 1
        self.open, self.labels, self.comments = True, [], []
        self.created_at = self.touch()

    @property
    def name(self):
        return f"{self.repository.name}#{self.number}"

    @property
    def url(self):
        return f"{self.repository.url}/{'pull' if isinstance(self, Pull) else 'issues'}/{self.number}"

    def touch(self):
        self.updated_at = int(self.hub.now())
        return self.updated_at

    def update(self, **attributes):
        """Change `title`, `body`, `labels`, `draft` or `open`."""
        assert attributes.keys() <= vars(self).keys()
        vars(self).update(attributes)
        self.touch()

    def comment(self, author, body):
        self.comments.append(comment := Comment(self, author, body))
        return comment


class Pull(Issue):
    def __init__(self, repository, title, body, author, branch, fork, draft):
        super().__init__(repository, title, body, author)
        self.branch, self.fork, self.draft = branch or f"change-{self.number}", fork, draft
        self.base = self.head = repository.head
        self.target = "main"
        self.files, self.threads, self.reviews = {}, [], []

    @property
    def checks(self):
        """The check runs and statuses on the present head, oldest first."""
        return [check for check in self.repository.checks if check.commit == self.head]

    def push(self, files, message="Change things"):
        self._commit(self.head, files, message)
        self.files |= files

    def force_push(self, files=None):
        """Replace the branch by one commit on the same base, with `files` or else the same content."""
        self.files = dict(self.files if files is None else files)
        self._commit(self.base, self.files, f"Rewrite {self.head}")

    def rebase(self, files=None):
        """The same, on the tip of `main`. Files are replaced whole, so give any that both sides changed."""
        self.base = self.repository.head
        self.force_push(self.files | (files or {}))

    def retarget(self, branch):
        """Aim at `branch`, which is made at the tip of `main`."""
        self.repository.storage.git("update-ref", f"refs/heads/{branch}", self.repository.head)
        self.update(target=branch)

    def start_thread(self, author, body, path, line, start_line=None, side="RIGHT"):
        thread = Thread(self, f"PRRT_{self.hub.new_id()}", path, line, start_line, side)
        thread.reply(author, body)
        self.threads.append(thread)
        return thread

    def review(self, author, state="COMMENTED", body="", commit=None):
        """A state of PENDING is a draft that was never submitted."""
        self.reviews.append(
            review := Review(self.hub.new_id(), self.hub.user(author), state, commit or self.head, body)
        )
        self.touch()
        return review

    def event(self, action="opened", name="pull_request", sender=None):
        """`name` may also be pull_request_target, workflow_run or merge_group."""
        return events.of_pull(self, action, name, self.hub.user(sender or self.author))

    def _commit(self, parent, files, message):
        refs = [f"refs/pull/{self.number}/head", *([] if self.fork else [f"refs/heads/{self.branch}"])]
        self.head = self.repository.storage.commit(refs, parent, files, message, self.hub.now())
        self.touch()


class Repository:
    """`maintainer` and `author` have write permission. Its git side is made when it is first needed."""

    def __init__(self, hub, name, files, private, source):
        self.hub, self.name, self.private, self.id = hub, name, private, hub.new_id()
        self.permissions = {"maintainer": "admin", "author": "write"}
        self.issues, self.checks = [], []
        self._files, self._source = files, source

    @property
    def url(self):
        return f"{self.hub.url}/{self.name}"

    @property
    def pulls(self):
        return [issue for issue in self.issues if isinstance(issue, Pull)]

    @cached_property
    def storage(self):
        return Storage(self.hub.folder / f"{self.name}.git", self._source)

    @cached_property
    def head(self):
        """The tip of `main`."""
        return self.storage.commit(
            ["refs/heads/main"],
            self._source and self.storage.resolve("HEAD"),
            self._files,
            "Start",
            self.hub.now(),
        )

    def commit(self, files, message="Move on"):
        """Advance `main`. A content of None deletes the file."""
        self.head = self.storage.commit(["refs/heads/main"], self.head, files, message, self.hub.now())
        return self.head

    def grant(self, user, permission="write"):
        self.permissions[self.hub.user(user).login] = permission

    def open_issue(self, title, body="", author="maintainer"):
        self.issues.append(issue := Issue(self, title, body, author))
        return issue

    def open_pull(self, files, title="Change things", body="", author="author", **options):
        """The options are `branch`, `fork`, `draft`, `labels`, and `base`: the commit to start from."""
        with self.hub.lock:
            branch, fork, draft = (
                options.pop("branch", None),
                options.pop("fork", False),
                options.pop("draft", False),
            )
            pull = Pull(self, title, body, author, branch, fork, draft)
            pull.base = pull.head = options.pop("base", self.head)
            pull.labels = list(options.pop("labels", ()))
            assert not options
            pull.push(files, f"{title} (#{pull.number})")
            self.issues.append(pull)
        return pull
