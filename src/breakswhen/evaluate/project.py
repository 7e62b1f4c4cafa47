"""A repository's name and the web address of its commits, from its remote."""

import re
from dataclasses import dataclass

from breakswhen.change import Git

# Whatever stands before an `@` may be a token, and is left out. So is the port of any scheme but HTTP.
_REMOTE = re.compile(
    r"(?:(?P<web>https?)://|\w+://)?(?:[^/]*@)?(?P<host>\w[\w.-]+)(?(web)(?P<port>:\d+)?/|(?::\d+/|[:/]/?))"
    r"(?P<name>\w[\w.~-]*(?:/[\w.~-]+?)+?)(?:\.git)?/?"
)


@dataclass(frozen=True)
class Project:
    """The repository that a backtest ran in."""

    name: str
    commits_url: str | None = None
    """With a commit's id appended, its page."""

    @classmethod
    def of(cls, git: Git) -> "Project":
        remotes = git.text("remote").split()
        first = "origin" if "origin" in remotes else next(iter(remotes), "origin")
        address = (
            git.attempt("config", "--get", f"remote.{first}.url").stdout.decode(errors="replace").strip()
        )
        if ":" not in address or not (remote := _REMOTE.fullmatch(address)):
            return cls(git.directory.name)
        site = f"{remote['web'] or 'https'}://{remote['host']}{remote['port'] or ''}"
        page = "commits" if remote["host"] == "bitbucket.org" else "commit"
        return cls(remote["name"], f"{site}/{remote['name']}/{page}/")
