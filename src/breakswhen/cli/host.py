"""What a command takes from the machine that it runs on: settings, keys and somewhere to report."""

import io
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import click

from breakswhen import __version__
from breakswhen.change import Git
from breakswhen.cli.options import Options, with_flags
from breakswhen.cli.progress import Progress
from breakswhen.cli.streams import trace_file
from breakswhen.engines import Gateway
from breakswhen.findings import History, Review
from breakswhen.report import sanitize
from breakswhen.secrets import Masker
from breakswhen.settings import Settings, Sources
from breakswhen.text import decode
from breakswhen.trace import Listener, Trace, json_lines

_IMPLIED = {
    "deep": ("agent", "fan_out", "verify"),
    "lenses": ("fan_out",),
    "only_proved": ("prove",),
    "save_proofs": ("prove",),
}


@dataclass(frozen=True)
class Host:
    """One run's surroundings."""

    environ: Mapping[str, str] = field(repr=False)
    sources: Sources
    masker: Masker
    trace: Trace
    stop_progress: Callable[[], None]
    """Call it before printing."""
    color: bool
    """Whether colour is allowed. It is still used only on a terminal."""
    command: click.Command

    def gateway(self, settings: Settings) -> Gateway:
        return Gateway(settings, self.environ, self.trace)

    def masked(self, review: Review) -> Review:
        """For a report. Code and a model's words are masked by now, but not the names of files or models."""
        worded = replace(
            review,
            reasons=tuple(map(self.worded, review.reasons)),
            notes=tuple(map(self.worded, review.notes)),
            hidden=tuple(replace(each, reason=self.worded(each.reason)) for each in review.hidden),
            coverage=tuple(replace(c, reason=c.reason and self.worded(c.reason)) for c in review.coverage),
            scans=tuple(replace(each, detail=self.worded(each.detail)) for each in review.scans),
            history=History(),
        )
        return self.masker.mask_within(worded)

    def worded(self, text: str) -> str:
        """`text` with this command's flags in place of the settings that it names."""
        return with_flags(text, self.command) if "`" in text else text

    def tell(self, text: str) -> None:
        """Print a remark on standard error."""
        self.stop_progress()
        click.echo(sanitize.terminal(self.masker.mask(self.worded(text))), err=True)


@contextmanager
def open_host(options: Options) -> Iterator[Host]:
    sources = Sources.read(os.environ, _flags(options), options.get("config"))
    named_keys = [each.api_key_env for each in sources.settings().models.values() if each.api_key_env]
    environ = {**_dotenv_keys(named_keys), **{name: value for name, value in os.environ.items() if value}}
    masker = Masker.for_environment(environ).knowing(*(environ.get(name, "") for name in named_keys))
    with ExitStack() as stack:
        progress = Progress(masker)
        stack.callback(progress.stop)
        listeners: list[Listener] = [progress.listen]
        if options.get("debug"):
            listeners.append(json_lines(stack.enter_context(trace_file(options["debug"])), masker))
        trace = Trace(tuple(listeners))
        trace("start", breakswhen=__version__)
        color = not options.get("no_color") and "NO_COLOR" not in environ
        yield Host(environ, sources, masker, trace, progress.stop, color, click.get_current_context().command)


def _flags(options: Options) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if name in Settings.model_fields and value != ()}
    return given | {name: True for flag, names in _IMPLIED.items() if options.get(flag) for name in names}


def _dotenv_keys(named_keys: list[str]) -> dict[str, str]:
    """Only keys, and only from a file that git does not track: a repository must not pick our endpoint."""
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    file = root / ".env"
    if not (file.is_file() and os.access(file, os.R_OK)):
        return {}
    if Git.at(root, os.environ).attempt("ls-files", "--", ":(icase).env").stdout:
        return {}
    from dotenv import dotenv_values

    values = dotenv_values(stream=io.StringIO(decode(file.read_bytes())), interpolate=False).items()
    return {
        name: value for name, value in values if value and (name.endswith("_API_KEY") or name in named_keys)
    }
