"""What a command takes from the machine that it runs on: a reviewer, a terminal and the change to review."""

import os
import posixpath
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from breakswhen import __version__
from breakswhen.api import Reviewer, ReviewJob, Target
from breakswhen.api.targets import named_target
from breakswhen.change import Git
from breakswhen.cli.options import Options, with_flags
from breakswhen.cli.progress import Progress
from breakswhen.cli.streams import trace_file
from breakswhen.errors import UsageError
from breakswhen.findings import Review
from breakswhen.report import sanitize
from breakswhen.secrets import Masker
from breakswhen.settings import Settings, Sources
from breakswhen.text import decode
from breakswhen.trace import Listener, Trace, json_lines

_MAX_INTENT_BYTES = 1_000_000
_IMPLIED = {
    "deep": ("agent", "fan_out", "verify"),
    "lenses": ("fan_out",),
    "only_proved": ("prove",),
    "save_proofs": ("prove",),
}


@dataclass(frozen=True)
class Host:
    """One run's reviewer, and its way to address the user."""

    reviewer: Reviewer
    command: click.Command
    stop_progress: Callable[[], None]
    """Call it before printing."""
    color: bool
    """Whether colour is allowed. It is still used only on a terminal."""

    @property
    def environ(self) -> Mapping[str, str]:
        return self.reviewer.environ

    @property
    def sources(self) -> Sources:
        return self.reviewer.sources

    @property
    def masker(self) -> Masker:
        return self.reviewer.masker

    @property
    def trace(self) -> Trace:
        return self.reviewer.trace

    def masked(self, review: Review) -> Review:
        """`review` for a report: masked, and naming this command's flags."""
        worded = replace(
            review,
            reasons=tuple(map(self.worded, review.reasons)),
            notes=tuple(map(self.worded, review.notes)),
            hidden=tuple(replace(each, reason=self.worded(each.reason)) for each in review.hidden),
            coverage=tuple(replace(c, reason=c.reason and self.worded(c.reason)) for c in review.coverage),
            scans=tuple(replace(each, detail=self.worded(each.detail)) for each in review.scans),
        )
        return self.reviewer.masked(worded)

    def worded(self, text: str) -> str:
        """`text` with this command's flags in place of the settings that it names."""
        return with_flags(text, self.command) if "`" in text else text

    def tell(self, text: str) -> None:
        """Print a remark on standard error."""
        self.stop_progress()
        click.echo(sanitize.terminal(self.masker.mask(self.worded(text))), err=True)

    def confirm(self, concern: str) -> bool:
        """Ask whether to go on despite `concern`."""
        if click.get_current_context().params.get("yes"):
            return True
        if not sys.stdin.isatty():
            raise UsageError(f"{concern}, and there is no terminal to ask on", remedy="confirm with --yes")
        self.stop_progress()
        return click.confirm(f"{concern[0].upper()}{concern[1:]}. Go on?", err=True)


@contextmanager
def open_host(options: Options) -> Iterator[Host]:
    reviewer = Reviewer.as_user(Path.cwd(), os.environ, _flags(options), options.get("config"))
    context, progress = click.get_current_context(), Progress(reviewer.masker)
    context.meta["masker"] = reviewer.masker  # For the handler of failures.
    color = not options.get("no_color") and "NO_COLOR" not in reviewer.environ
    host = Host(reviewer, context.command, progress.stop, color)
    with ExitStack() as stack:
        stack.callback(progress.stop)
        listeners: list[Listener] = [progress.listen]
        if options.get("debug"):
            listeners.append(json_lines(stack.enter_context(trace_file(options["debug"])), reviewer.masker))
        reviewer.trace, reviewer.confirm = Trace(tuple(listeners)), host.confirm
        reviewer.trace("start", breakswhen=__version__)
        yield host


def target_of(options: Options) -> Target | None:
    """The change that the flags name. Call it once, since it reads the patch."""
    patch = None
    if file := options["diff"]:
        from breakswhen.change.patch import MAX_PATCH_BYTES

        patch = file.read(MAX_PATCH_BYTES + 1)
    base, head, staged = options["base"], options["head"], options["staged"]
    return named_target(base=base, head=head, staged=staged, diff=patch, pull_request=options["target"])


def open_job(host: Host, options: Options) -> AbstractContextManager[ReviewJob]:
    return host.reviewer.open(target_of(options), intent=intent_of(options))


def intent_of(options: Options) -> str:
    text: str = options.get("intent") or ""
    if not text.startswith("@"):
        return text
    try:
        with Path(text[1:]).expanduser().open("rb") as file:
            return decode(file.read(_MAX_INTENT_BYTES)).replace("\r\n", "\n")
    except OSError as error:
        raise UsageError(f"cannot read the intent in {text[1:]}: {error.strerror}") from error


def _flags(options: Options) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if name in Settings.model_fields and value != ()}
    if "paths" in given:
        given["paths"] = [_from_the_top(glob) for glob in given["paths"]]
    return given | {name: True for flag, names in _IMPLIED.items() if options.get(flag) for name in names}


def _from_the_top(glob: str) -> str:
    """Rewrite a `--path` glob so that it starts at the top of the repository.

    As in git, a path starts at the working directory. The setting starts at the top.
    """
    if not glob.strip():
        raise UsageError("the glob given for --path is empty")
    here = Git.at(Path.cwd(), os.environ).attempt("rev-parse", "--show-prefix").stdout.decode().strip("\n")
    negated, glob = glob.startswith("!"), glob.removeprefix("!")
    if Path(glob).is_absolute():
        glob = f"./{Path(os.path.relpath(glob)).as_posix()}"
    at_any_depth = "/" not in glob.rstrip("/") and glob.strip("./")
    path = posixpath.normpath(f"{here}**/{glob}" if at_any_depth else f"{here}{glob}")
    if path.split("/")[0] == "..":
        raise UsageError(f"--path {glob} is outside the repository")
    return "!" * negated + ("**" if path == "." else f"/{path}")
