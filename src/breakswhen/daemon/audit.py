"""The append-only record of runs, one line of JSON each."""

import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path

from breakswhen.daemon.logs import json_line, timestamp
from breakswhen.secrets import Masker

log = logging.getLogger(__name__)

FORMAT = 1
FILE = "audit.jsonl"

Entry = Mapping[str, str | int | float | None]
Recorder = Callable[[float, float, Entry], None]
"""Takes a run's start, its end and its entry."""


def audit_file(folder: Path, masker: Masker) -> Recorder:
    def record(started: float, ended: float, entry: Entry) -> None:
        times = {"started": timestamp(started), "ended": timestamp(ended)}
        line = json_line({"format": FORMAT, **times, **entry}, masker)
        try:
            # Opened anew each time, so that it can be rotated. One write in append mode keeps lines whole.
            with (folder / FILE).open("ab", buffering=0) as file:
                file.write(f"{line}\n".encode())
                os.fsync(file.fileno())
        except OSError as error:  # The run must still be settled, and the log has its entry too.
            log.error("audit record not written", {"detail": str(error)})

    return record
