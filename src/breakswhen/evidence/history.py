"""The commits that last touched some lines of a file, each with its message and its edit."""

import re
from collections.abc import Iterator
from itertools import islice

from breakswhen.change import Git
from breakswhen.change.content import Lines, masked_lines
from breakswhen.evidence.listing import visible
from breakswhen.evidence.offline import offline
from breakswhen.secrets import Masker

_COMMITS = 3
_SECONDS = 5
_LONGEST_MESSAGE = 600
_MOST_DIFF_ROWS = 20
_WIDTH = 160
_COMMIT = re.compile(r"^commit ([0-9a-f]+) ?([0-9a-f]*)$", re.MULTILINE)
_HUNK = re.compile(r"@@ -(\d+),\d+ \+(\d+),\d+ @@")


def line_history(git: Git, commit: str, path: str, lines: range, masker: Masker) -> Iterator[str]:
    """Rows for the newest commits up to `commit`. They end at a rename: the old name may be withheld."""
    git = offline(git)
    fields = _COMMIT.split(_log(git, commit, path, lines))[1:]
    for oid, parent, patch in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        names, _, hunks = patch.partition("\n@@")
        is_new = names.endswith(f"\n--- /dev/null\n+++ b/{path}")
        if not (is_new or names.endswith(f"\n--- a/{path}\n+++ b/{path}")):
            return
        if not parent and git.text("rev-parse", "--is-shallow-repository") == "true":
            return  # The oldest commit of a shallow clone only seems to add every line.
        message = git.run("log", "-1", "--encoding=UTF-8", "--format=%B", oid, "--")
        sides = {
            f"{at}/{path}": git.run("cat-file", "blob", f"{at}:{path}") for at in (parent, oid) if not is_new
        }
        if not masker.study({**sides, "message.txt": message}):
            return
        yield from _message(masker.mask(message.decode(errors="replace")))
        if is_new:
            yield "... it added the file"
            continue
        old, new = (masked_lines(path, data, masker) for data in sides.values())
        edits = _edits(f"@@{hunks}", old, new)
        yield from islice(edits, _MOST_DIFF_ROWS)
        if rest := len(list(edits)):
            yield f"... {rest} more changed lines"


def _log(git: Git, commit: str, path: str, lines: range) -> str:
    """The output of `git log -L` for these lines, as far as git gets in time and in a partial clone."""
    options = (f"--max-count={_COMMITS}", "--no-merges", "--no-textconv", "--no-ext-diff", "--no-notes")
    layout = ("--format=commit %H %P", "--src-prefix=a/", "--dst-prefix=b/", "--no-relative")
    span = f"-L{lines[0]},{lines[-1]}:{path}"
    done = git.with_env(GIT_FLUSH="1").attempt("log", *options, *layout, span, commit, seconds=_SECONDS)
    return done.stdout.decode(errors="replace")


def _message(text: str) -> Iterator[str]:
    subject, _, body = text.strip().partition("\n")
    yield visible(f"commit: {subject[:_WIDTH]}")
    if words := " ".join(body.split()):
        yield visible(f"> {words[:_LONGEST_MESSAGE]}{' [cut]' * (len(words) > _LONGEST_MESSAGE)}")


def _edits(hunks: str, old: Lines, new: Lines) -> Iterator[str]:
    """The text comes from the masked files, because a few lines of a patch may not look like a secret."""
    at_old = at_new = 0
    for row in hunks.split("\n"):
        if start := _HUNK.match(row):
            at_old, at_new = int(start[1]) - 1, int(start[2]) - 1
        sign = row[:1]
        changed = {"-": old[at_old : at_old + 1], "+": new[at_new : at_new + 1]}.get(sign, ())
        yield from (f"{sign}{visible(line[:_WIDTH])}" for line in changed if line)
        at_old += sign in ("-", " ")
        at_new += sign in ("+", " ")
