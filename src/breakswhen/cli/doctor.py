"""`breakswhen doctor`: check the setup, then put each model through a real review."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import click

from breakswhen import scanners
from breakswhen.change import Change, Git
from breakswhen.change.targets import open_uncommitted
from breakswhen.cli.host import Host, open_host
from breakswhen.cli.options import host_options, model_options
from breakswhen.engines.providers import default_specs
from breakswhen.errors import Error, UsageError
from breakswhen.evidence.index import require_pcre
from breakswhen.findings import Review
from breakswhen.processes import scratch_folder
from breakswhen.report import sanitize
from breakswhen.settings import REPOSITORY_FILE, Settings, host_file

_COLORS = {"ok": "green", "note": "yellow", "FAIL": "red"}
_BEFORE = '''\
def page_count(items, size):
    """How many pages it takes to show all of `items`."""
    pages, rest = divmod(len(items), size)
    if rest:
        pages += 1
    return pages
'''
_AFTER = '''\
def page_count(items, size):
    """How many pages it takes to show all of `items`."""
    return len(items) // size
'''
_FAULTY_LINE = 3
_PLAIN_REVIEW = {
    **dict.fromkeys(("cache", "scan", "agent", "fan_out", "verify", "prove", "only_proved"), False),
    **dict.fromkeys(("routes", "rules", "ignore", "paths", "guidelines", "fallback_models"), ()),
}


@dataclass(frozen=True)
class Diagnosis:
    """One line of the diagnosis."""

    verdict: Literal["ok", "note", "FAIL"]
    subject: str
    detail: str


@click.command("doctor")
@model_options
@host_options
def command(**options: Any) -> None:
    """Check git, settings, rule files, keys and scanners, then ask each model to find a planted bug.

    That costs one small review for each model. Exit 3: a check failed.
    """
    failed = False
    with open_host(options) as host:
        config = Path(options["config"] or host.environ.get("BREAKSWHEN_CONFIG") or host_file())
        for check in _checks(host, config):
            host.stop_progress()
            verdict = click.style(f"{check.verdict:<4}", fg=_COLORS[check.verdict] if host.color else None)
            detail = check.detail if check.subject == "settings" else host.worded(check.detail)
            click.echo(f"{verdict}  {check.subject:<8}  {sanitize.line(host.masker.mask(detail))}")
            failed |= check.verdict == "FAIL"
    raise SystemExit(Error.exit_code if failed else 0)


def _checks(host: Host, config: Path) -> Iterator[Diagnosis]:
    git = _git(host)
    yield git
    work_tree = _work_tree(host)
    files = _settings(host, config, work_tree)
    yield files
    if work_tree and files.verdict == "ok":
        yield from _rule_files(host)
    settings = host.sources.settings()
    if settings.scan:
        yield from _scanners(host, settings, work_tree)
    specs = dict.fromkeys(settings.model or default_specs(host.environ))
    if not specs:
        keys = "ANTHROPIC_API_KEY, OPENAI_API_KEY or GOOGLE_API_KEY"
        yield Diagnosis("FAIL", "key", f"no model is set up: set {keys}, or pass --model")
    elif list(specs) == ["none"]:
        yield Diagnosis(
            "note", "model", "the model is `none`, so a review runs only the free checks and scanners"
        )
    elif git.verdict == "ok":
        yield from _models(host, settings, list(specs))


def _git(host: Host) -> Diagnosis:
    try:
        return Diagnosis("ok", "git", Git.at(Path.cwd(), host.environ).require())
    except Error as error:
        return Diagnosis("FAIL", "git", error.in_full)


def _work_tree(host: Host) -> Path | None:
    with suppress(UsageError):  # There need be no repository.
        return Git.discover(Path.cwd(), host.environ).work_tree
    return None


def _settings(host: Host, config: Path, work_tree: Path | None) -> Diagnosis:
    files = [config] if config.is_file() else []
    own = work_tree and work_tree / REPOSITORY_FILE
    if own and own.is_file() and not own.is_symlink():
        files.append(own)
        try:
            host.sources.settings(own.read_bytes())
        except UsageError as error:
            return Diagnosis("FAIL", "settings", error.in_full)
    return Diagnosis("ok", "settings", " and ".join(map(str, files)) or "no settings file, so the defaults")


def _rule_files(host: Host) -> Iterator[Diagnosis]:
    try:
        survey = host.reviewer.rule_files()
    except Error as error:
        yield Diagnosis("FAIL", "rules", error.in_full)
        return
    yield from (
        Diagnosis("ok", "rules", line) for line in survey.found or ["no rule file, such as AGENTS.md"]
    )
    yield from (Diagnosis("note", "rules", line) for line in survey.warnings)


def _scanners(host: Host, settings: Settings, work_tree: Path | None) -> Iterator[Diagnosis]:
    found = scanners.availability(settings, host.environ, work_tree)
    if ready := [scan.scanner for scan in found if scan.status == "ran"]:
        yield Diagnosis("ok", "scanners", ", ".join(ready))
    if missing := [scan.scanner for scan in found if scan.status == "missing"]:
        yield Diagnosis("note", "scanners", f"optional, and not installed: {', '.join(missing)}")
    yield from (
        Diagnosis("note", "scanners", f"{s.scanner}: {s.detail}") for s in found if s.status == "skipped"
    )


def _models(host: Host, settings: Settings, specs: list[str]) -> Iterator[Diagnosis]:
    budget = host.reviewer.gateway(settings).budget
    with _planted_bug(host) as change:
        try:
            require_pcre(change.git)
        except UsageError as error:
            yield Diagnosis("FAIL", "git", error.in_full)
        for spec in specs:
            alone = settings.model_copy(update={**_PLAIN_REVIEW, "model": (spec,)})
            job = host.reviewer.prepare(change, alone, budget=budget)
            try:
                for model in job.gateway.panel([spec]).models:
                    yield Diagnosis(
                        "ok", "key", f"{model.name}: {model.key_variable or 'no key is passed to it'}"
                    )
                    yield _fitness(model.name, asyncio.run(job.review()))
            except UsageError as error:
                yield Diagnosis("FAIL", "model", error.in_full)


@contextmanager
def _planted_bug(host: Host) -> Iterator[Change]:
    with scratch_folder() as folder:
        git = Git.at(folder, host.environ).with_config(
            {"user.name": "doctor", "user.email": "doctor@example.invalid"}
        )
        (folder / "paging.py").write_text(_BEFORE)
        git.run("init", "--quiet", "--template=")
        git.run("add", "--force", "paging.py")
        git.run("commit", "--quiet", "--no-gpg-sign", "--message=Count pages")
        (folder / "paging.py").write_text(_AFTER)
        with open_uncommitted(replace(git, has_work_tree=True), host.masker) as change:
            yield change


def _fitness(name: str, review: Review) -> Diagnosis:
    if review.status != "complete":
        return Diagnosis("FAIL", "model", "; ".join(review.reasons))
    usage = review.usage
    cost = (
        "price unknown, so only --max-tokens caps it" if usage.cost_usd is None else f"${usage.cost_usd:.4f}"
    )
    spent = f"{sum(call.seconds for call in review.calls):.1f} s, {usage.tokens:,} tokens, {cost}"
    if any(finding.line == _FAULTY_LINE or finding.old_line for finding in review.findings):
        return Diagnosis("ok", "model", f"{name} is fit: it found the planted bug ({spent})")
    return Diagnosis("FAIL", "model", f"{name} is not fit: it answered, but missed the planted bug ({spent})")
