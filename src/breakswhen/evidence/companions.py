"""Which files have tended to change together."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from breakswhen.change import Change
from breakswhen.change.git import decode_path
from breakswhen.evidence.offline import offline

_COMMITS = 400
_WIDEST_COMMIT = 20
"""A commit that touches more files is a sweep, and says nothing about how they are related."""


def companions(change: Change, paths: Collection[str]) -> Mapping[str, Mapping[str, float]]:
    """For each of `paths`, the share of its recent commits that also touched each other file."""
    if not change.base_commit:
        return {}
    log = offline(change.git).attempt(
        *("log", f"--max-count={_COMMITS}", "--no-merges", "--no-renames", "--no-relative", "--name-only"),
        *("-z", "--format=%x00", change.base_commit, "--"),
    )
    together: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for commit in decode_path(log.stdout).split("\0\0\n"):
        files = commit.strip("\0").split("\0")
        if len(files) <= _WIDEST_COMMIT:
            for path in filter(paths.__contains__, files):
                together[path].update(files)
    return {
        path: {
            other: times / (counts[path] + 1)
            for other, times in counts.items()
            if other != path and times > 1
        }
        for path, counts in together.items()
    }
