"""What is on the stand-in, and what people do there. An account is given by its user name."""

import hashlib
from dataclasses import dataclass, field

from support.github.storage import Storage
from support.gitlab import text

GUEST, REPORTER, DEVELOPER, MAINTAINER = 10, 20, 30, 40


class Note:
    def __init__(self, discussion, author, body, *, system=False, internal=False):
        self.discussion, self.request, self.lab = discussion, discussion.request, discussion.request.lab
        self.id, self.author, self.system, self.internal = self.lab.new_id(), author, system, internal
        self.body, self.editor, self.reactions = self.request.interpret(author, body), None, []
        self.created_at = self.updated_at = self.lab.now()

    def __repr__(self):
        return f"<{self.author}: {self.body!r}>"

    def edit(self, editor, body):
        self.body, self.editor, self.updated_at = self.request.interpret(editor, body), editor, self.lab.now()

    def delete(self):
        self.discussion.notes.remove(self)


class Discussion:
    """`position` is None at the top level."""

    def __init__(self, request, position=None):
        self.request, self.position, self.notes, self.resolved = request, position, [], False
        self.id = hashlib.sha1(b"%d" % request.lab.new_id()).hexdigest()

    @property
    def body(self):
        return self.notes[0].body

    def reply(self, author, body, **traits):
        self.notes.append(note := Note(self, author, body, **traits))
        return note


@dataclass
class Job:
    """A job of GitLab's CI, or a commit status."""

    id: int
    name: str
    status: str
    author: str = "author"
    description: str | None = None
    link: str | None = None


@dataclass
class Pipeline:
    id: int
    project: "Project" = field(repr=False)
    sha: str
    ref: str
    source: str
    jobs: list = field(default_factory=list)

    @property
    def latest(self):
        return list({job.name: job for job in self.jobs}.values())

    @property
    def status(self):
        """With no job, its file is broken. Any status that joins it has it worked out anew."""
        states = {job.status for job in self.latest}
        order = ("running", "pending", "failed", "canceled", "success", "skipped")
        return next((state for state in order if state in states), "failed")


class Issue:
    def __init__(self, project, number, title, body, author):
        self.lab, self.project, self.number, self.id = project.lab, project, number, project.lab.new_id()
        self.title, self.author, self.state, self.confidential = title, author, "opened", False
        self.actions, self.references = [], []
        """The quick actions that ran here and the references that were made, each with its account."""
        self.description = self.interpret(author, body)
        self.created_at = self.updated_at = self.lab.now()

    def interpret(self, author, body):
        """Run the quick actions in `body`, and return what is stored."""
        if self.project.members.get(author, 0) >= DEVELOPER:
            body, actions = text.quick_actions(body)
            self.actions += [(author, action) for action in actions]
            self.state = next(
                (s for a, s in (("merge", "merged"), ("close", "closed")) if a in actions), self.state
            )
        self.references += [(author, each) for each in text.references(body)]
        return body


class MergeRequest(Issue):
    def __init__(self, project, files, title, body, fork, draft):
        super().__init__(project, len(project.pulls) + 1, title, body, "outsider" if fork else "author")
        self.source = (
            self.lab.repository(name=f"outsider/fork-{self.id}", fork_of=project) if fork else project
        )
        self.branch, self.draft, self.labels, self.approvers = f"change-{self.number}", draft, [], []
        self.discussions, self.files, self.head_pipeline = [], {}, None
        self.has_diff = True
        """For a moment after it is opened, GitLab has not worked that out."""
        self.base = self.head = project.head
        self.url = f"{project.url}/-/merge_requests/{self.number}"
        self.push(files)

    @property
    def notes(self):
        return sorted((note for each in self.discussions for note in each.notes), key=lambda note: note.id)

    @property
    def comments(self):
        return [note for note in self.notes if not note.discussion.position and not note.system]

    @property
    def threads(self):
        return [each for each in self.discussions if each.position and each.notes]

    @property
    def statuses(self):
        """Ours on the present head, oldest first."""
        pipelines = (each for each in self.source.pipelines if each.sha == self.head)
        return [job for each in pipelines for job in each.jobs if job.author == self.lab.me]

    def comment(self, author, body, position=None, **traits):
        self.discussions.append(discussion := Discussion(self, position))
        return discussion.reply(author, body, **traits)

    def push(self, files):
        self.files |= files
        self._commit(self.head, files)

    def force_push(self):
        """Replace the branch by one commit with the same content."""
        self._commit(self.base, self.files)

    def run_pipeline(self, *, merged_result=False, **jobs):
        """Start a pipeline whose jobs have these states."""
        ref, sha = f"refs/merge-requests/{self.number}/{'merge' if merged_result else 'head'}", self.head
        if merged_result:
            identity = ("-c", "user.name=GitLab", "-c", "user.email=gitlab@example.invalid")
            merge = ("commit-tree", f"{sha}^{{tree}}", "-p", self.project.head, "-p", sha, "-m", "Merge")
            sha = self.project.storage.git(*identity, *merge).decode().strip()
        self.head_pipeline = self.source.add_pipeline(sha, ref, "merge_request_event")
        self.head_pipeline.jobs += [Job(self.lab.new_id(), name, status) for name, status in jobs.items()]
        return self.head_pipeline

    def _commit(self, parent, files):
        refs = [f"refs/merge-requests/{self.number}/head"]
        refs += [f"refs/heads/{self.branch}"] if self.source is self.project else []
        self.updated_at = self.lab.now()
        self.head = self.project.storage.commit(
            refs, parent, files, f"Change {self.lab.new_id()}", self.updated_at
        )
        self.start = self.project.head
        self.comment(self.author, "added 1 commit", system=True)


class Project:
    def __init__(self, lab, name, files, public, fork_of):
        self.lab, self.name, self.id, self.public = lab, name, lab.new_id(), public
        self.url, self.pulls, self.issues, self.pipelines = f"{lab.url}/{name}", [], [], []
        if fork_of:
            self.members, self.storage = {"outsider": MAINTAINER}, fork_of.storage
            return
        self.members = {"maintainer": MAINTAINER, "author": DEVELOPER, lab.me: DEVELOPER, "guest": GUEST}
        self.storage, self.head = Storage(lab.folder / f"{name}.git"), None
        self.commit(files)

    def commit(self, files):
        """Advance `main`. A content of None deletes the file."""
        self.head = self.storage.commit(["refs/heads/main"], self.head, files, "Move on", self.lab.now())

    def add_pipeline(self, sha, ref, source):
        self.pipelines.append(pipeline := Pipeline(self.lab.new_id(), self, sha, ref, source))
        return pipeline

    def open_issue(self, title, body="", author="maintainer"):
        self.issues.append(issue := Issue(self, len(self.issues) + 1, title, body, author))
        return issue

    def open_pull(self, files, title="Change things", body="", *, fork=False, draft=False):
        self.pulls.append(request := MergeRequest(self, files, title, body, fork, draft))
        return request
