"""Teaching the run's masker the secrets that only Gitleaks knows, before anything is read for a model."""

import asyncio
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from breakswhen.change import Change
from breakswhen.change.content import as_utf8, is_binary
from breakswhen.scanners.results import Result, ScannerFailed
from breakswhen.scanners.running import Launcher, is_own_settings
from breakswhen.scanners.table import GITLEAKS_VALUES
from breakswhen.settings import Settings
from breakswhen.store.cache import Cache, digest

_FILES_AT_A_TIME = 1_000
_BASE, _DESCRIPTION = "breakswhen-base", "breakswhen-description.txt"
_LONG_WORD = re.compile(r"[\w+/%-]{16,}=*")


async def learn_secrets(change: Change, settings: Settings, environ: Mapping[str, str]) -> tuple[str, ...]:
    """Scan all that a model could be shown: both sides, the description, and the rest of the tree.

    Returns a note if Gitleaks is installed and did not finish.
    """
    launcher = Launcher.for_change(change, settings, environ)
    if not (settings.scan and settings.scanners.gitleaks and (program := launcher.find(GITLEAKS_VALUES))):
        return ()
    seconds = settings.scanners.timeout
    change.head.masker.study = partial(_study, change, launcher, seconds)
    try:
        async with asyncio.timeout(seconds):
            await _learn(change, launcher, _changed_files(change), seconds)
            if settings.model != ("none",):
                await _learn_the_rest(change, launcher, settings, program)
    except TimeoutError:
        return (
            f"Gitleaks did not read every file for values to mask in {seconds:g} s (`scanners.timeout`).",
        )
    except (ScannerFailed, OSError) as error:
        return (change.head.masker.mask(f"Gitleaks could not say which values to mask: {error}"),)
    return ()


def _study(change: Change, launcher: Launcher, seconds: float, files: Mapping[str, bytes]) -> bool:
    # The caller may be on a thread whose event loop is running.
    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(asyncio.run, _learn(change, launcher, files, seconds)).result()
        except (ScannerFailed, OSError):
            return False
    return True


def _changed_files(change: Change) -> dict[str, bytes]:
    old = change.base.raw(entry.old.path for entry in change.entries if entry.old)
    return {
        **change.head.raw(entry.path for entry in change.entries),
        **{f"{_BASE}/{path}": data for path, data in old.items()},
        _DESCRIPTION: change.description.encode(errors="replace"),
    }


async def _learn_the_rest(change: Change, launcher: Launcher, settings: Settings, program: str) -> None:
    """Files that held no secret are remembered, so that a large tree is scanned once."""
    tree, cache = change.head, Cache(settings.cache_dir)
    rules = [
        blob
        for path, blob in tree.entries.items()
        if launcher.trusted and is_own_settings(GITLEAKS_VALUES, path)
    ]
    key = digest("files without secrets", tree.git.directory, _version(program), rules)
    marks = {path: digest(path, tree.entries[path])[:16].encode() for path in tree.paths()}
    clean = set(((settings.cache and cache.get(key)) or b"").split()) & set(marks.values())
    changed = {entry.path for entry in change.entries}
    unread = [path for path, mark in marks.items() if mark not in clean and path not in changed]
    for start in range(0, len(unread), _FILES_AT_A_TIME):
        files = tree.raw(unread[start : start + _FILES_AT_A_TIME])
        holding = await _learn(change, launcher, files, settings.scanners.timeout)
        clean |= {marks[path] for path in files.keys() - holding}
        if settings.cache:
            cache.put(key, b" ".join(clean))


def _version(program: str) -> tuple[str, int, int]:
    status = Path(program).stat()
    return program, status.st_size, status.st_mtime_ns


async def _learn(change: Change, launcher: Launcher, files: Mapping[str, bytes], seconds: float) -> set[str]:
    """Run Gitleaks, teach the masker what it finds, and return the paths that hold a secret."""
    texts = {
        path: as_utf8(path, data).decode(errors="replace")
        for path, data in files.items()
        if not is_binary(data) and not is_own_settings(GITLEAKS_VALUES, path)
    }
    output = await launcher.run(GITLEAKS_VALUES, change.head, [], seconds, texts)
    change.head.masker.learn(value for each in output.results for value in _values(each, texts[each.path]))
    if output.failure:
        raise ScannerFailed(output.failure)
    return {result.path for result in output.results}


def _values(result: Result, text: str) -> Iterator[str]:
    if result.snippet and result.snippet in text and not re.search(r"\s", result.snippet):
        yield result.snippet
    elif result.line:
        # Gitleaks decoded the value, or matched a block, whose markers and any code between them must stay.
        lines = text.split("\n")[result.line - 1 : result.end_line or result.line]
        yield from _LONG_WORD.findall("\n".join(lines))
        if len(lines) == 1 and result.snippet in lines[0] and "-----" not in result.snippet:
            yield result.snippet
