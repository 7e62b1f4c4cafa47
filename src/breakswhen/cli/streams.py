"""Output that behaves alike in every locale, and on a disk that is full."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

import click

from breakswhen.errors import UsageError


class _Expendable(io.FileIO):
    """A file that is not worth a review: what cannot be written to it is dropped."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            self.error = error
            return len(data)


def _as_text(file: io.FileIO) -> TextIO:
    return io.TextIOWrapper(io.BufferedWriter(file), "utf-8", errors="replace", line_buffering=True)


@contextmanager
def standard_streams() -> Iterator[None]:
    """UTF-8 output. A stream that the caller has closed discards what it is given."""
    out, err = (stream.fileno() if stream else os.devnull for stream in (sys.stdout, sys.stderr))
    sys.stdout = _as_text(io.FileIO(out, "w", closefd=out == os.devnull))
    sys.stderr = _as_text(_Expendable(err, "w", closefd=err == os.devnull))
    try:
        yield
    finally:
        # After a failed write, Python would try again as it exits, and replace our exit code with 120.
        with suppress(OSError):
            sys.stdout.close()


@contextmanager
def trace_file(path: Path) -> Iterator[TextIO]:
    """A new private file at `path`."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise UsageError(f"{path} is a link or a device, and the trace is never written through one")
    try:
        path.unlink(missing_ok=True)  # It may be a hard link.
        file = _Expendable(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600))
    except OSError as error:
        raise UsageError(f"cannot write the trace to {path}: {error.strerror}") from error
    with _as_text(file) as text:
        yield text
    if file.error:
        click.echo(f"The trace is incomplete: {file.error.strerror}.", err=True)
