"""One run of one scanner, on a copy of one side of the change."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from breakswhen.change import Change, Tree
from breakswhen.change.export import export
from breakswhen.change.git import on_disk, stays_inside
from breakswhen.findings import squeeze
from breakswhen.processes import (
    NETWORK_VARIABLES,
    Finished,
    child_environment,
    find_program,
    run_program,
    scratch_folder,
    trusted_path,
)
from breakswhen.scanners.results import Output, ScannerFailed
from breakswhen.scanners.table import FILES, REPORT, Scanner
from breakswhen.settings import Settings

_PROJECT_FOLDERS = (".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts", "node_modules/.bin")


@dataclass(frozen=True)
class Launcher:
    """Starts scanners for one repository, and lets them have of it only what the host trusts."""

    environ: Mapping[str, str]
    work_tree: Path | None
    trusted: bool
    fork: bool = False

    @classmethod
    def for_change(cls, change: Change, settings: Settings, environ: Mapping[str, str]) -> "Launcher":
        return cls(environ, change.git.work_tree, settings.trust_workspace and not change.fork, change.fork)

    @property
    def search_path(self) -> str:
        folders = [Path(folder) for folder in trusted_path(self.environ).split(os.pathsep)]
        if self.work_tree and self.trusted:
            folders = [*(self.work_tree / folder for folder in _PROJECT_FOLDERS), *folders]
        elif self.work_tree:
            folders = [folder for folder in folders if not folder.resolve().is_relative_to(self.work_tree)]
        return os.pathsep.join(map(str, folders))

    def find(self, scanner: Scanner) -> str | None:
        program = find_program(scanner.command[0], {**self.environ, "PATH": self.search_path})
        return program if program and Path(program).is_absolute() else None

    def is_configured(self, scanner: Scanner, tree: Tree) -> bool:
        """Whether `tree` has settings for the scanner, and they may be used."""
        return self.trusted and any(is_own_settings(scanner, path) for path in tree.entries)

    async def run(
        self,
        scanner: Scanner,
        tree: Tree,
        paths: Sequence[str],
        seconds: float,
        texts: Mapping[str, str] | None = None,
    ) -> Output:
        """Scan `paths` of `tree`, and `texts` as files of those names.

        Raises `ScannerFailed`, `TimeoutError` or another `OSError`.
        """
        configured = self.is_configured(scanner, tree)
        copied = tree.paths() if configured else paths
        with export(tree, copied, masked=False) as root, scratch_folder() as empty:
            if configured:
                self._lend_packages(root)
            copies = {on_disk(root, path): path for path in paths}
            for path, text in (texts or {}).items():
                if stays_inside(path):
                    copies[file := on_disk(root, path)] = path
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(text.encode())
            for copy in copies:
                scanner.prepare(copy)
            cwd, report = root if scanner.is_known or configured else empty, empty / "report"
            files = [f"./{copy.relative_to(root)}" if cwd == root else str(copy) for copy in copies]
            extra = scanner.when_configured if configured else scanner.isolation
            extra += scanner.for_forks if self.fork else ()
            argv = [self.find(scanner) or "", *_expand([*scanner.command[1:], *extra], files, report)]
            done = await run_program(argv, cwd=cwd, env=self._environment(scanner), seconds=seconds)
            output = _read(scanner, replace(done, stderr=tree.masker.mask(done.stderr)), report)
        placed = _placed(output, copies, cwd)
        if not configured and (lost := len(output.results) - len(placed.results)):
            return replace(placed, failure=f"{lost} of its results name no file that it was given")
        return placed

    def _environment(self, scanner: Scanner) -> dict[str, str]:
        inherited = child_environment(self.environ, *(NETWORK_VARIABLES if scanner.online else ()))
        return {**inherited, **scanner.environment, "PATH": self.search_path, "NO_COLOR": "1"}

    def _lend_packages(self, root: Path) -> None:
        """Link the project's `node_modules` into the scanner's copy.

        A project's ESLint settings import plug-ins, which git does not track.
        """
        name = "node_modules"
        if self.work_tree and (self.work_tree / name).is_dir() and not (root / name).exists():
            (root / name).symlink_to(self.work_tree / name)


def is_own_settings(scanner: Scanner, path: str) -> bool:
    return bool(re.fullmatch(scanner.own_settings, PurePosixPath(path).name, re.IGNORECASE))


def _expand(arguments: Sequence[str], files: Sequence[str], report: Path) -> Iterator[str]:
    for argument in arguments:
        if FILES in argument:
            yield from (argument.replace(FILES, file) for file in files)
        else:
            yield argument.replace(REPORT, str(report))


def read_report(scanner: Scanner, data: bytes) -> Output:
    try:
        return scanner.read(json.loads(data))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ScannerFailed(f"its report cannot be read: {error!r}") from error


def _read(scanner: Scanner, done: Finished, report: Path) -> Output:
    alarm = "".join(re.findall(scanner.alarm, done.stderr)[:1]) if scanner.alarm else ""
    if done.code == scanner.nothing_to_scan:
        return Output(failure=alarm)
    last_words = " ".join(squeeze(line) for line in done.stderr.strip().split("\n")[-3:])
    crash = ScannerFailed(f"exit code {done.code}: {last_words or 'no message'}")
    if done.code not in scanner.exit_codes:
        raise crash
    try:
        output = read_report(scanner, report.read_bytes() if report.exists() else done.stdout.encode())
    except ScannerFailed as unreadable:
        raise crash if done.code else unreadable from None
    if alarm:
        return replace(output, failure=alarm)
    if done.code and not (output.results or output.unparsed or output.failure):
        raise crash
    return output


def _placed(output: Output, paths: Mapping[Path, str], cwd: Path) -> Output:
    """`output` with the repository's paths, and without what it says of files that were not asked about."""

    def place(location: str) -> str | None:
        # Some scanners write a URI, as SARIF requires, and others a plain path.
        spellings = (location, unquote(location.removeprefix("file:").removeprefix("//")))
        files = (Path(os.path.normpath(on_disk(cwd, spelling))) for spelling in spellings)
        return next((paths[file] for file in files if file in paths), None)

    results = tuple(replace(each, path=path) for each in output.results if (path := place(each.path)))
    return Output(results, frozenset(filter(None, map(place, output.unparsed))), output.failure)
