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
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return plain(vars(value))
        if isinstance(value, Mapping):
            return {masker.mask(str(key)): plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        return value if value is None or isinstance(value, int | float) else masker.mask(str(value))

    def write(event: str, fields: Mapping[str, object]) -> None:
        with lock:
            stamp = {"format": 1, "seq": next(numbers), "t": round(time.monotonic() - started, 3)}
            print(json.dumps(plain({**stamp, "event": event, **fields})), file=file, flush=True)

    return write
