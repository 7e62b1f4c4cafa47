"""Every scanner: what it reads, how it is started, and how its report is read."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from breakswhen.findings import Severity
from breakswhen.scanners import advisories, lint, sarif
from breakswhen.scanners.results import Meaning, Output
from breakswhen.settings.scanners import ScannerCommand, Scanners

FILES = "{files}"
REPORT = "{report}"

_NETWORK = "set `scanners.network = true` in the host's settings"
_ANY_SETTINGS = (
    r"\..*|.*[.-](?:config|conf)\.\w+|.*rc(?:\.\w+)?|conftest\.py|package\.json|.*\.(?:toml|cfg|ini|neon)"
)


@dataclass(frozen=True)
class Scanner:
    """One row of the table."""

    name: str
    command: tuple[str, ...]
    paths: tuple[str, ...]
    """Globs of the files that it reads."""
    own_settings: str
    """Matches the names of its settings and ignore files. Only a trusted workspace's reach it."""
    read: Callable[[Any], Output] = sarif.read
    isolation: tuple[str, ...] = ()
    """Arguments that stand in for those files."""
    for_forks: tuple[str, ...] = ()
    """Arguments that make it disregard suppression comments."""
    when_configured: tuple[str, ...] = ()
    """Arguments that go with the repository's own settings."""
    configured_paths: tuple[str, ...] = ()
    """What it also reads under the repository's own settings."""
    exit_codes: tuple[int, ...] = (0, 1)
    nothing_to_scan: int | None = None
    """An exit code that comes without a report, and is no failure."""
    alarm: str = ""
    """Matches a line on standard error that makes a run incomplete, whatever its exit code."""
    prepare: Callable[[Path], None] = lambda file: None
    """Makes the copy of a file safe for it to read."""
    environment: Mapping[str, str] = field(default_factory=dict)
    online: bool = False
    waits_for: str = ""
    """Why it cannot run under these settings."""
    caveat: str = ""
    """What it leaves undone under these settings."""
    reads_lockfiles: bool = False
    is_known: bool = True
    """Whether we know what it loads from its working directory."""


def scanners(settings: Scanners) -> list[Scanner]:
    """The scanners that are switched on."""
    switches = (
        (settings.semgrep, _semgrep(settings)),
        (settings.ruff, _RUFF),
        (settings.eslint, _ESLINT),
        (settings.gitleaks, _GITLEAKS),
        (settings.osv_scanner, _osv_scanner(settings)),
        *((added.enabled, _added(name, added)) for name, added in settings.commands.items()),
    )
    return [scanner for enabled, scanner in switches if enabled]


def _judge_secret(rule: str, level: str, tags: list[str]) -> Meaning:
    guess = rule.startswith("generic")
    severity, confidence = (Severity.IMPORTANT, 0.5) if guess else (Severity.BLOCKING, 0.9)
    return Meaning("anyone who can read the repository uses this secret", severity, "secret", confidence, 798)


_RUFF = Scanner(
    "ruff",
    ("ruff", "check", "--no-cache", "--no-fix", "--no-fix-only", "--output-format=sarif", FILES),
    paths=("*.py", "*.pyi"),
    own_settings=r"\.?ruff\.toml|pyproject\.toml",
    read=partial(sarif.read, judge=lint.judge_ruff),
    # Under an older target, newer built-ins would count as undefined names.
    isolation=("--isolated", "--target-version=py314", f"--select=F,{','.join(lint.RUFF)}"),
    for_forks=("--ignore-noqa",),
    when_configured=("--force-exclude",),
)
_ESLINT = Scanner(
    "eslint",
    ("eslint", "--format=json", "--no-warn-ignored", "--output-file", REPORT, FILES),
    paths=("*.{js,jsx,mjs,cjs}",),
    own_settings=r"eslint\.config\.[cm]?[jt]s",
    read=lint.read_eslint,
    isolation=(
        *("--no-config-lookup", "--ext=.jsx", "--parser-options=ecmaFeatures:{jsx:true}"),
        *("--rule", json.dumps(dict.fromkeys(lint.ESLINT, "error"))),
    ),
    for_forks=("--no-inline-config",),
    configured_paths=("*.{ts,tsx,mts,cts,vue,svelte}",),
)
_GITLEAKS = Scanner(
    "gitleaks",
    (
        *("gitleaks", "dir", ".", "--redact", "--no-banner", "--exit-code=0"),
        *("--report-format=sarif", "--report-path", REPORT),
    ),
    paths=("*",),
    own_settings=r"\.gitleaks(?:\.\w+|ignore)",
    read=partial(sarif.read, judge=_judge_secret),
    for_forks=("--ignore-gitleaks-allow",),
    exit_codes=(0,),
)
GITLEAKS_VALUES = replace(_GITLEAKS, command=tuple(word for word in _GITLEAKS.command if word != "--redact"))
"""Reports the values themselves, for the masker alone."""


def _semgrep(settings: Scanners) -> Scanner:
    rules = settings.semgrep_rules
    local = [rule for rule in rules if Path(rule).is_absolute()]
    packs = [rule for rule in rules if rule not in local]
    waiting = "" if settings.network or not packs else f"{', '.join(packs)} needs the network: {_NETWORK}"
    return Scanner(
        "semgrep",
        (
            *("semgrep", "scan", "--sarif", "--metrics=off", "--disable-version-check", "--no-git-ignore"),
            *(
                "--no-rewrite-rule-ids",
                *(f"--config={rule}" for rule in (local if waiting else rules)),
                FILES,
            ),
        ),
        paths=("*", "!*.{md,rst,txt}"),
        own_settings=r"\.semgrep.*",
        exit_codes=(0,),
        online=bool(packs) and settings.network,
        waits_for="" if local else waiting and f"{waiting}, or name local rules in `scanners.semgrep_rules`",
        caveat=waiting,
    )


def _osv_scanner(settings: Scanners) -> Scanner:
    licences = bool(settings.licenses) and settings.network
    online = licences or (settings.network and not settings.advisories)
    no_database = f"the advisory database is online: {_NETWORK}, or name a local one in `scanners.advisories`"
    return Scanner(
        "osv-scanner",
        (
            # Resolving would ask registries that the change names, and call analysis would build its code.
            *("osv-scanner", "scan", "source", "--format=json", "--no-resolve", "--no-call-analysis=all"),
            *(() if online else ("--offline",)),
            *(("--offline-vulnerabilities",) if online and settings.advisories else ()),
            *((f"--licenses={','.join(settings.licenses)}",) if licences else ()),
            *("--no-ignore", FILES),  # Not --lockfile, which splits a path at each comma.
        ),
        paths=advisories.LOCKFILES,
        own_settings=r"osv-scanner\.toml",
        read=advisories.read,
        nothing_to_scan=128,
        alarm=r"could not load db for \S+ ecosystem|Error during extraction.*",
        prepare=advisories.drop_includes,
        environment={"OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY": str(settings.advisories or "")},
        online=online,
        waits_for="" if settings.network or settings.advisories else no_database,
        caveat=f"licences were not checked: {_NETWORK}" if settings.licenses and not licences else "",
        reads_lockfiles=True,
    )


def _added(name: str, added: ScannerCommand) -> Scanner:
    program, *arguments = added.command
    files = () if any(FILES in argument for argument in arguments) else (FILES,)
    command = (str(Path(program).expanduser()), *arguments, *files)
    return Scanner(name, command, added.paths, _ANY_SETTINGS, exit_codes=added.exit_codes, is_known=False)
