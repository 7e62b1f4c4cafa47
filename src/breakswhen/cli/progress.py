"""Progress on standard error: a spinner on a terminal, and a heartbeat in a log."""

import itertools
import shutil
import sys
import threading
import time
from collections.abc import Mapping

import click

from breakswhen.report import sanitize
from breakswhen.secrets import Masker

_FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_FRAME_SECONDS = 0.1
_HEARTBEAT_SECONDS = 30
_CLEAR_LINE = "\r\x1b[K"


class Progress:
    """Shows the latest `stage` event until it is stopped, and on a terminal each `found` event above it."""

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._on_terminal = sys.stderr.isatty()
        self._text = ""
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None

    def listen(self, event: str, fields: Mapping[str, object]) -> None:
        if event not in ("stage", "found"):
            return
        text = sanitize.line(self._masker.mask(str(fields["text"])))
        if event == "found":
            if self._on_terminal:
                click.echo(f"{_CLEAR_LINE}found: {text}", err=True)
            return
        self._text = text
        if not self._thread:
            self._stopped.clear()
            self._thread = threading.Thread(target=self._show, daemon=True)
            self._thread.start()

    def stop(self) -> None:
        if self._thread:
            self._stopped.set()
            self._thread.join()
            self._thread = None

    def _show(self) -> None:
        started, frames = time.monotonic(), itertools.cycle(_FRAMES)
        while not self._stopped.wait(_FRAME_SECONDS if self._on_terminal else _HEARTBEAT_SECONDS):
            line = f"{self._text} … {time.monotonic() - started:.0f} s"
            if self._on_terminal:
                width = shutil.get_terminal_size().columns - 3
                line = f"{_CLEAR_LINE}{next(frames)} {line[:width]}"
            click.echo(line, err=True, nl=not self._on_terminal)
        if self._on_terminal:
            click.echo(_CLEAR_LINE, err=True, nl=False)
