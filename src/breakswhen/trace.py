"""Events of a run. The progress display and the `--debug` file both listen to them."""

import dataclasses
import itertools
import json
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TextIO

from breakswhen.secrets import Masker

Listener = Callable[[str, Mapping[str, object]], None]


@dataclass(frozen=True)
class Trace:
    """Call it with an event's name and fields. The event `stage` has a `text` to show to the user."""

    listeners: tuple[Listener, ...] = ()

    def __call__(self, event: str, **fields: object) -> None:
        for listener in self.listeners:
            listener(event, fields)


def json_lines(file: TextIO, masker: Masker) -> Listener:
    """A listener that writes each event, masked, as one line."""
    numbers, started, lock = itertools.count(1), time.monotonic(), threading.Lock()

    def plain(value: object) -> object:
        return vars(value) if dataclasses.is_dataclass(value) else masker.mask(str(value))

    def write(event: str, fields: Mapping[str, object]) -> None:
        with lock:
            stamp = {"format": 1, "seq": next(numbers), "t": round(time.monotonic() - started, 3)}
            record = {**stamp, "event": event, **masker.mask_within(fields)}
            print(json.dumps(record, default=plain), file=file, flush=True)

    return write
