"""Reading osv-scanner's JSON. Its SARIF has no field for a package, a fixed version or a licence."""

import codecs
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from breakswhen.findings import Severity
from breakswhen.scanners.results import Meaning, Output, Result

Json = Mapping[str, Any]

LOCKFILES = (
    *("Cargo.lock", "Gemfile.lock", "gems.locked", "composer.lock", "conan.lock", "go.mod", "mix.lock"),
    *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"),
    *("Pipfile.lock", "pdm.lock", "poetry.lock", "uv.lock", "requirements*.txt", "pubspec.lock", "renv.lock"),
    *("pom.xml", "gradle.lockfile", "buildscript-gradle.lockfile", "packages.lock.json", "packages.config"),
    *("cabal.project.freeze", "stack.yaml.lock"),
)
_CRITICAL, _MEDIUM = 9.0, 4.0


def drop_includes(file: Path) -> None:
    """Remove from a requirements file its includes of other files.

    osv-scanner follows `-r PATH` anywhere on this machine, and sends the names that it finds there.
    """
    if file.suffix == ".txt":
        lines = file.read_bytes().removeprefix(codecs.BOM_UTF8).split(b"\n")
        file.write_bytes(b"\n".join(line if line.lstrip()[:1].isalnum() else b"" for line in lines))


def read(report: Json) -> Output:
    found = ((str(each["source"]["path"]), used) for each in report["results"] for used in each["packages"])
    return Output(tuple(result for path, used in found for result in _results(path, used)))


def _results(path: str, used: Json) -> Iterator[Result]:
    name, version = used["package"]["name"], used["package"]["version"]
    for group in used.get("groups", ()):
        # A group is one flaw under the ids of several databases.
        advisories = [each for each in used.get("vulnerabilities", ()) if each["id"] in group["ids"]]
        if advisories:
            yield _advisory(path, name, version, advisories, group.get("max_severity"))
    for licence in used.get("license_violations", ()):
        meaning = Meaning(f"the project is distributed with {name}", category="dependency")
        message = f"{name} {version} has the licence {licence}, which `scanners.licenses` does not allow"
        yield Result(path, f"licence {licence} of {name}", message, meaning, subject=name)


def _advisory(path: str, name: str, version: str, advisories: list[Json], score: str | None) -> Result:
    rule = str(advisories[0]["id"])
    summary = next((f": {each['summary'].rstrip('.')}" for each in advisories if each.get("summary")), "")
    later = [fixed for fixed in _fixed_versions(advisories, name) if _numbers(fixed) >= _numbers(version)]
    remedy = f"Fixed in {min(later, key=_numbers)}" if later else "No fixed version is known"
    cwes = (cwe for each in advisories for cwe in each.get("database_specific", {}).get("cwe_ids") or ())
    meaning = Meaning(
        breaks_when=f"{name} {version} is installed, and meets the input that {rule} describes",
        severity=Severity.BLOCKING if rule.startswith("MAL-") else _severity(score),
        category="dependency",
        cwe=next((number for cwe in cwes for number in _numbers(cwe)), None),
    )
    return Result(
        path, rule, f"{name} {version} has advisory {rule}{summary}. {remedy}", meaning, subject=name
    )


def _severity(cvss_score: str | None) -> Severity:
    score = float(cvss_score or _MEDIUM)
    return (
        Severity.BLOCKING if score >= _CRITICAL else Severity.IMPORTANT if score >= _MEDIUM else Severity.NIT
    )


def _fixed_versions(advisories: list[Json], name: str) -> Iterator[str]:
    for affected in (each for advisory in advisories for each in advisory["affected"]):
        if _plain(affected.get("package", {}).get("name", "")) == _plain(name):
            releases = (span for span in affected.get("ranges", ()) if span["type"] != "GIT")
            yield from (event["fixed"] for span in releases for event in span["events"] if "fixed" in event)


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _numbers(version: str) -> list[int]:
    """A version's numbers. Enough of an order to pick among one package's release lines, in any ecosystem."""
    return [int(number) for number in re.findall(r"\d+", re.split(r"[-+](?<=\d.)", version)[0])]
