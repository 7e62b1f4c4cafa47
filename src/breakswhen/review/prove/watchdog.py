"""The limits that the kernel does not keep for us: it counts memory by process, and exempts root."""

import asyncio
import mmap
import os
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import IO

from breakswhen.settings.prove import Proofs

KILOBYTE = 1_024
MEGABYTE = 1_024 * KILOBYTE
_SECONDS_BETWEEN_LOOKS = 0.1


async def watch(process: asyncio.subprocess.Process, output: IO[bytes], limits: Proofs) -> str | None:
    """Wait until `process` ends or its family passes a limit, and name that limit."""
    deadline = time.monotonic() + limits.timeout
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), _SECONDS_BETWEEN_LOOKS)
        if os.fstat(output.fileno()).st_size > limits.output_kb * KILOBYTE:
            return f"{limits.output_kb:,} KB of output"
        if process.returncode is not None:
            return None
        threads, memory = _family(process.pid)
        if threads > limits.processes:
            return f"{limits.processes:,} processes"
        if memory > limits.memory_mb * MEGABYTE:
            return f"{limits.memory_mb:,} MB of memory"
        if time.monotonic() > deadline:
            return f"{limits.timeout:g} s"


def _family(ancestor: int) -> tuple[int, int]:
    """The threads and resident bytes of all descendants. An orphan stays one, under the sandbox's init."""
    children = defaultdict(list)
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # The process has just ended.
            fields = (folder / "stat").read_bytes().rpartition(b")")[2].split()
            children[int(fields[1])].append((int(folder.name), int(fields[17]), int(fields[21])))
    family = children.pop(ancestor, [])
    for pid, _, _ in family:
        family.extend(children.pop(pid, ()))
    return sum(threads for _, threads, _ in family), sum(pages for *_, pages in family) * mmap.PAGESIZE
