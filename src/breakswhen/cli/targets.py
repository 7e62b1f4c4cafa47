"""From the flags that name a change to that change."""

from contextlib import AbstractContextManager
from pathlib import Path

from breakswhen.change import Change, Git
from breakswhen.change.targets import open_commits, open_uncommitted
from breakswhen.cli.host import Host
from breakswhen.cli.options import Options
from breakswhen.errors import UsageError
from breakswhen.review.local import LocalRounds
from breakswhen.settings import Settings

_NAMES = {"target": "a pull request", "all_open": "--all-open"}
_EXCLUSIVE = (
    ("target", "all_open", "diff", "base", "commit"),
    ("target", "all_open", "diff", "head", "staged"),
)


def check_target(options: Options) -> None:
    # An unset shell variable must not turn a gate on a branch into one on a clean work tree.
    if empty := [
        _NAMES.get(name, f"--{name}") for name in ("target", "base", "head") if options.get(name) == ""
    ]:
        raise UsageError(f"the name given for {empty[0]} is empty")
    for group in _EXCLUSIVE:
        given = [_NAMES.get(name, f"--{name}") for name in group if options.get(name)]
        if len(given) > 1:
            raise UsageError(f"{given[0]} and {given[1]} name different changes, so give only one")
    if options.get("head") and not options.get("base"):
        raise UsageError("--head needs --base", remedy=f"for one commit, add --base {options['head']}~")


def open_target(host: Host, options: Options) -> AbstractContextManager[Change]:
    check_target(options)
    if options.get("target"):
        from breakswhen.cli.pull_request import open_pull_request

        return open_pull_request(host, options["target"], yes=bool(options.get("yes")))
    if patch := options.get("diff"):
        from breakswhen.change.patch import MAX_PATCH_BYTES, open_patch

        return open_patch(patch.read(MAX_PATCH_BYTES + 1), Path.cwd(), host.environ, host.masker)
    git = Git.discover(Path.cwd(), host.environ)
    if options.get("head"):
        return open_commits(git, host.masker, options["base"], options["head"])
    return open_uncommitted(git, host.masker, options.get("base"), staged=options.get("staged", False))


def local_rounds(change: Change, settings: Settings, options: Options) -> LocalRounds:
    """A branch's work tree, index and commits share one history, so moving work between them is free."""
    if options.get("target") or options.get("diff"):
        return LocalRounds(change, settings, change.label)
    name = change.git.attempt("rev-parse", "--symbolic-full-name", options.get("head") or "HEAD").stdout
    return LocalRounds(change, settings, f"{change.git.directory} {name!r}")
