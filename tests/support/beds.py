"""One small face for the three test beds, so that one story can be told on each forge.

A pull request of any bed has `url`, `push(files)`, `force_push()`, `comment(author, body)` and `comments`.
A server of any bed has `requests`, `writes`, `faults` and `fail(...)`. A face gives the rest.
"""

from copy import copy
from dataclasses import dataclass

import pytest

from breakswhen.forges.errors import ForgeError
from support.repo import Run

_CLOSED = ("**Fixed.**", "**No longer in this change.**")


@dataclass(frozen=True)
class Mark:
    """A line comment of ours. `line` is negative on the old side."""

    path: str
    line: int
    closed: bool = False


class Bed:
    def __init__(self, server, repo):
        self.server, self.repo = server, repo

    def configure(self, **settings):
        """Set keys of the host's table for this forge."""
        prefix = f"BREAKSWHEN_{self.kind.upper()}_"
        self.repo.env.update({prefix + key.upper(): str(value) for key, value in settings.items()})

    def repository(self, files):
        return self.server.repository(files=files)

    def deliver(self, pull, comment=None, **env):
        """Have a fresh runner of the forge's CI act on the latest push, or on a comment."""
        return self.repo.run("action", env=self.runner(pull, comment) | env)

    def chatter(self, pull, count):
        for number in range(count):
            pull.comment("author", f"Remark {number}")

    def summary(self, pull):
        (comment,) = [each for each in pull.comments if " summary " in each.body.partition("\n")[0]]
        return comment


class GitHubBed(Bed):
    kind = "github"

    def runner(self, pull, comment):
        return self.server.runner(comment.event() if comment else pull.event("synchronize"))

    def marks(self, pull):
        return [Mark(t.path, t.line if t.side == "RIGHT" else -t.line, t.resolved) for t in pull.threads]

    def gate(self, pull):
        return [each.conclusion for each in pull.checks]

    def twin(self, pull):
        """Another pull request of the same head."""
        twin = pull.repository.open_pull({"other": ""})
        pull.repository.storage.git("update-ref", f"refs/pull/{twin.number}/head", pull.head)
        twin.update(head=pull.head)
        return twin

    def close(self, pull):
        pull.update(open=False)


class GitLabBed(Bed):
    kind = "gitlab"

    def runner(self, pull, comment):
        return self.server.runner(pull)

    def deliver(self, pull, comment=None, **env):
        """GitLab starts no job for a comment, so that is polled for, as the daemon does."""
        if not comment:
            return super().deliver(pull, **env)
        try:
            return poll_and_handle(self.kind, pull.project.name, comment.id, self.repo, env)
        except ForgeError as error:
            return Run(error.exit_code, "", error.in_full)

    def marks(self, pull):
        places = ((each.position, each.resolved) for each in pull.threads)
        return [Mark(at["new_path"], at.get("new_line") or -at["old_line"], done) for at, done in places]

    def gate(self, pull):
        return [each.status.replace("failed", "failure") for each in pull.statuses]

    def twin(self, pull):
        twin = pull.project.open_pull({"other": ""})
        pull.project.storage.git("update-ref", f"refs/merge-requests/{twin.number}/head", pull.head)
        twin.head, twin.branch, twin.head_pipeline = pull.head, pull.branch, pull.head_pipeline
        return twin

    def close(self, pull):
        pull.state = "closed"


class GiteaBed(Bed):
    kind = "gitea"

    def runner(self, pull, comment):
        return self.server.runner(*(pull.comment_event(comment) if comment else pull.event()))

    def marks(self, pull):
        ours = (each for each in pull.line_comments if each.author == "reviewer")
        return [Mark(each.path, each.line, any(map(each.body.__contains__, _CLOSED))) for each in ours]

    def gate(self, pull):
        return [each["status"] for each in pull.statuses]

    def twin(self, pull):
        shop, twin = pull.repository, copy(pull)
        shop.push(shop.name, "other", shop.head, {"other": ""}, "admin")
        made = shop.call("POST", "/pulls", "author", head=pull.branch, base="other", title="The same")
        twin.number, twin.url = made["number"], made["html_url"]
        return twin

    def close(self, pull):
        pull.repository.call("PATCH", f"/pulls/{pull.number}", state="closed")

    def chatter(self, pull, count):
        self.server.copy_comment(pull.comment("author", "A remark"), count - 1)


def connect(kind, environ):
    """A connection, as the settings in `environ` have it, in a `with` block."""
    from breakswhen.forges import table
    from breakswhen.secrets import Masker
    from breakswhen.settings import Sources

    return table.connect(kind, Sources.read(environ, {}, None).settings(), environ, Masker())


def poll_and_handle(kind, repository, comment, repo, env):
    from breakswhen.api import Reviewer
    from breakswhen.bot.handler import handle
    from breakswhen.bot.values import Bot
    from breakswhen.forges.values import Trigger

    environ = repo.env | env
    with connect(kind, environ) as connection:
        forge = connection.forge(repository)
        polls = (forge.poller.comments, forge.poller.inline_comments)
        (found,) = (each for poll in polls for each in poll(None, None).items if each.id == comment)
        trigger = Trigger("comment", repository, found.number, comment=found.id, inline=found.inline)
        handled = handle(trigger, Bot(forge, Reviewer.as_user(repo.path, environ)))
    return Run(handled.exit_code, handled.message, "")


_BEDS = {"github": GitHubBed, "gitlab": GitLabBed, "gitea": GiteaBed}
_REAL = pytest.param("gitea", marks=pytest.mark.programs)


@pytest.fixture(params=["github", "gitlab", _REAL])
def bed(request, repo, model):
    return _BEDS[request.param](request.getfixturevalue(request.param), repo)


on_gitlab_and_gitea = pytest.mark.parametrize("bed", ["gitlab", _REAL], indirect=True)
