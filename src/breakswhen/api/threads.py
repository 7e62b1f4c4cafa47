"""Running work that blocks, such as git and parsers, without holding up the caller's event loop."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


async def in_own_thread(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` on a new thread and event loop. Cancelling this cancels it, and waits for its clean-up."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(asyncio.wait([task]))

    # Not the caller's default executor, whose few threads a long review would keep from other work.
    executor = ThreadPoolExecutor(1)
    finished = asyncio.wrap_future(executor.submit(run))
    executor.shutdown(wait=False)
    try:
        await asyncio.shield(finished)
    except asyncio.CancelledError:
        with suppress(RuntimeError):  # The loop has just closed.
            loop.call_soon_threadsafe(task.cancel)
        await asyncio.shield(finished)
        raise
    return task.result()
