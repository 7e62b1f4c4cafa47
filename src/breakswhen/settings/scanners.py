"""Settings for which scanners run, and how."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt

from breakswhen.settings.section import Many, Section


def _pack_or_absolute(rules: str) -> str:
    """Accept a Semgrep pack's name or an absolute path.

    Semgrep would look up a relative path in the change, which could then supply its own rules.
    """
    if rules.startswith(("p/", "r/", "s/", "https://")):
        return rules
    if not (path := Path(rules).expanduser()).is_absolute():
        raise ValueError(f"`{rules}` is neither an absolute path nor a pack such as p/default")
    return str(path)


class ScannerCommand(Section):
    """A program that writes SARIF."""

    command: Annotated[tuple[str, ...], Field(min_length=1)]
    """The program and its arguments. The files go where `{files}` stands, or last. It prints its SARIF, or
    writes it to `{report}`."""
    paths: Annotated[Many[str], Field(min_length=1)]
    """Globs of the files that it reads."""
    exit_codes: tuple[int, ...] = (0, 1)
    """Exit codes that do not mean a crash."""
    enabled: bool = True
    """Run it."""


class Scanners(Section):
    """Which scanners run, and how. Each runs only if it is installed."""

    ruff: bool = True
    """Run Ruff on Python."""
    eslint: bool = True
    """Run ESLint on JavaScript."""
    semgrep: bool = True
    """Run Semgrep."""
    gitleaks: bool = True
    """Run Gitleaks."""
    osv_scanner: bool = True
    """Run osv-scanner on changed lockfiles."""
    commands: Mapping[str, ScannerCommand] = {}
    """More scanners, by a name of your choice."""
    network: bool = False
    """Let Semgrep fetch registry packs, and osv-scanner look up package names and versions online."""
    semgrep_rules: Annotated[Many[Annotated[str, AfterValidator(_pack_or_absolute)]], Field(min_length=1)] = (
        "p/default",
    )
    """Absolute paths of Semgrep rule files or folders, and names of registry packs."""
    advisories: Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())] | None = None
    """The folder of osv-scanner's offline database, used in place of the online one."""
    licenses: Many[str] = ()
    """SPDX ids of the licences that a new dependency may have. Unset, any. Needs `network`."""
    timeout: PositiveFloat = 120
    """Seconds for one scanner, on both sides of the change together."""
    max_findings: PositiveInt = 50
    """The most results kept from one scanner, worst first."""
