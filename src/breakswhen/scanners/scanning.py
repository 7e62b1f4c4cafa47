"""Choosing the scanners that apply to a change, and turning what is new into findings."""

import asyncio
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from breakswhen.change import Change, Entry, FileChange
from breakswhen.change.exclusions import globs, kind_by_name
from breakswhen.change.tree import REGULAR_MODES
from breakswhen.findings import Finding, Scan
from breakswhen.scanners.novelty import Side, introduced
from breakswhen.scanners.results import LINT, Output, Result, ScannerFailed
from breakswhen.scanners.running import Launcher, is_own_settings
from breakswhen.scanners.table import Scanner, scanners
from breakswhen.settings import Settings

_AT_A_TIME = 2
_MOST_QUOTED_LINES = 5
_LONGEST_TEXT = 400


@dataclass(frozen=True)
class Scanned:
    """What the scanners found that the change introduced, and what became of each scanner."""

    findings: tuple[Finding, ...] = ()
    scans: tuple[Scan, ...] = ()
    hints: tuple[Finding, ...] = ()
    """Lint that breaks nothing."""


async def scan(
    change: Change, files: Sequence[FileChange], settings: Settings, environ: Mapping[str, str]
) -> Scanned:
    """Scan `files`, and the change's lockfiles. A scanner's failure is reported, never raised."""
    launcher = Launcher.for_change(change, settings, environ)
    job = _Job(change, {file.path: file for file in files}, settings, launcher, asyncio.Semaphore(_AT_A_TIME))
    parts = await asyncio.gather(*map(job.scan, scanners(settings.scanners)))
    return Scanned(
        findings=tuple(finding for part in parts for finding in part.findings),
        scans=tuple(each for part in parts for each in part.scans),
        hints=tuple(hint for part in parts for hint in part.hints),
    )


def availability(
    settings: Settings, environ: Mapping[str, str], work_tree: Path | None = None
) -> tuple[Scan, ...]:
    """What would become of each scanner that is switched on: `ran` stands for one that is ready."""
    launcher = Launcher(environ, work_tree, settings.trust_workspace)
    return tuple(
        _obstacle(scanner, launcher) or Scan(scanner.name, "ran", scanner.caveat)
        for scanner in scanners(settings.scanners)
    )


def _obstacle(scanner: Scanner, launcher: Launcher) -> Scan | None:
    if launcher.find(scanner):
        return Scan(scanner.name, "skipped", scanner.waits_for) if scanner.waits_for else None
    if replace(launcher, trusted=True).find(scanner):
        return Scan(
            scanner.name, "skipped", "it is installed inside the repository, which needs `trust_workspace`"
        )
    return Scan(scanner.name, "missing", "not installed")


def _worst_first(result: Result) -> tuple[bool, int, float, str, int]:
    meaning = result.meaning
    return meaning is LINT, meaning.severity.rank, -meaning.confidence, result.path, result.line or 0


@dataclass(frozen=True)
class _Job:
    """The scanning of one change."""

    change: Change
    files: Mapping[str, FileChange]
    settings: Settings
    launcher: Launcher
    slots: asyncio.Semaphore

    async def scan(self, scanner: Scanner) -> Scanned:
        if not (entries := self._targets(scanner)):
            return Scanned()
        if obstacle := _obstacle(scanner, self.launcher):
            # Few people want every built-in scanner, so only `doctor` names those that are not installed.
            return Scanned(scans=() if obstacle.status == "missing" and scanner.is_known else (obstacle,))
        whole = [entry for entry in entries if not entry.old or entry.path not in self.change.excerpts]
        if not whole:
            return Scanned(scans=(Scan(scanner.name, "skipped", "the patch shows only parts of its files"),))
        seconds = self.settings.scanners.timeout
        try:
            async with self.slots, asyncio.timeout(seconds):
                output = await self._new_results(scanner, whole, seconds)
        except TimeoutError:
            output = Output(failure=f"no answer in {seconds:g} s (`scanners.timeout`)")
        except (ScannerFailed, OSError) as error:
            output = Output(failure=str(error))
        in_part = frozenset(entry.path for entry in entries) - {entry.path for entry in whole}
        return self._report(scanner, replace(output, unparsed=output.unparsed | in_part))

    def _targets(self, scanner: Scanner) -> list[Entry]:
        head = self.change.head
        configured = self.launcher.is_configured(scanner, head)
        wanted = globs((*scanner.paths, *(scanner.configured_paths if configured else ())))
        if scanner.reads_lockfiles:
            entries = [entry for entry in self.change.entries if kind_by_name(entry.path) != "vendored"]
        else:
            entries = [file.entry for file in self.files.values()]
        return [
            entry
            for entry in entries
            if entry.new
            and entry.new.mode in REGULAR_MODES
            and wanted.match_file(entry.path)
            and (configured or not is_own_settings(scanner, entry.path))
        ]

    async def _new_results(self, scanner: Scanner, entries: Sequence[Entry], seconds: float) -> Output:
        base, head = self.change.base, self.change.head
        output = await self.launcher.run(scanner, head, [entry.path for entry in entries], seconds)
        after = self._by_path(output)
        # The base is scanned only where there is something to subtract from.
        old_paths = {e.path: e.old.path for e in entries if e.path in after and e.old and e.old.path in base}
        if not old_paths:
            return replace(output, results=tuple(result for results in after.values() for result in results))
        earlier = await self.launcher.run(scanner, base, list(old_paths.values()), seconds)
        before, old_data, new_data = self._by_path(earlier), base.raw(old_paths.values()), head.raw(old_paths)
        for path, old_path in old_paths.items():
            hunks = self.files[path].hunks if path in self.files else ()
            old = Side(before[old_path], old_data[old_path].split(b"\n"), [hunk.old for hunk in hunks])
            new = Side(after[path], new_data[path].split(b"\n"), [hunk.new for hunk in hunks])
            after[path] = introduced(None if old_path in earlier.unparsed else old, new)
        results = tuple(result for results in after.values() for result in results)
        return Output(results, output.unparsed, output.failure or earlier.failure)

    def _by_path(self, output: Output) -> defaultdict[str, list[Result]]:
        grouped = defaultdict(list)
        for result in output.results:
            if self.change.fork or not result.suppressed:
                grouped[result.path].append(result)
        return grouped

    def _report(self, scanner: Scanner, output: Output) -> Scanned:
        ranked = sorted(output.results, key=_worst_first)
        kept = ranked[: self.settings.scanners.max_findings]
        dropped = sum(result.meaning is not LINT for result in ranked[len(kept) :])
        remarks = (
            output.failure,
            f"`scanners.max_findings` left out {dropped} more" if dropped else "",
            scanner.caveat,
            f"could not scan {', '.join(sorted(output.unparsed))}" if output.unparsed else "",
        )
        detail = self._presentable("; ".join(filter(None, remarks)))
        return Scanned(
            findings=tuple(self._finding(scanner, result) for result in kept if result.meaning is not LINT),
            scans=(Scan(scanner.name, "failed" if output.failure else "ran", detail),),
            hints=tuple(self._finding(scanner, result) for result in kept if result.meaning is LINT),
        )

    def _finding(self, scanner: Scanner, result: Result) -> Finding:
        meaning, lines = result.meaning, self.files[result.path].new if result.path in self.files else ()
        line = result.line if result.line and 0 < result.line <= len(lines) else None
        end = line and min(max(result.end_line or line, line), line + _MOST_QUOTED_LINES - 1, len(lines))
        return Finding(
            file=result.path,
            severity=meaning.severity,
            category=meaning.category,
            confidence=meaning.confidence,
            claim=self._presentable(result.message),
            breaks_when=self._presentable(meaning.breaks_when),
            sources=(scanner.name,),
            line=line,
            end_line=end,
            # A scanner may know a kind of secret that our masker does not.
            quote="\n".join(lines[line - 1 : end]) if line and meaning.category != "secret" else "",
            rule=self._presentable(result.rule),
            cwe=meaning.cwe,
        )

    def _presentable(self, text: str) -> str:
        return textwrap.shorten(self.change.head.masker.mask(text), _LONGEST_TEXT, placeholder=" ...")
