"""One call for all scripts, a run of each, and at most one round of repairs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from breakswhen.change import Change, Tree
from breakswhen.change.export import export
from breakswhen.engines import Model
from breakswhen.engines.request import ModelError, Request
from breakswhen.errors import Refusal
from breakswhen.findings import Finding, Proof
from breakswhen.review.prove.drafting import Draft, Drafts, first_request, repair_request
from breakswhen.review.prove.runtimes import Runtime, find_runtimes, project_root
from breakswhen.review.prove.sandbox import Sandbox
from breakswhen.review.prove.trial import Bench, Script
from breakswhen.review.setup import Setup
from breakswhen.settings import Settings
from breakswhen.store.cache import digest
from breakswhen.trace import Trace

_NOTHING_TO_RUN = ("secret", "dependency")


def require_sandbox(change: Change, settings: Settings, environ: Mapping[str, str]) -> None:
    """Raise `UsageError`, before anything is spent, if proofs cannot be run as the host has set them up."""
    if not _never_run(change):
        Sandbox.find(settings.proofs, project_root(change), environ)
        find_runtimes(change, (), settings.proofs, environ)


async def prove(
    findings: Sequence[Finding], setup: Setup, environ: Mapping[str, str], trace: Trace
) -> tuple[Finding, ...]:
    """`findings` in their order, with a `proof` on each that was worth trying."""
    chosen = _worth_trying(findings, setup.settings)
    if why := _never_run(setup.change):
        proofs = dict.fromkeys(chosen, Proof("could not run", why))
    else:
        proofs = await _prove(chosen, setup, environ, trace) if chosen else {}
    return tuple(
        replace(each, proof=proofs.get(number, each.proof)) for number, each in enumerate(findings, 1)
    )


async def rerun(
    findings: Sequence[Finding], change: Change, settings: Settings, environ: Mapping[str, str]
) -> dict[str, bool]:
    """By each finding's id, whether the script that reproduced it now passes.

    One whose script fails in some other way than it did, or cannot be run, is left out.
    """
    proofs = {each.id: each.proof for each in findings if each.proof and each.is_reproduced}
    if not proofs or _never_run(change):
        return {}
    runtimes = find_runtimes(change, [each.file for each in findings], settings.proofs, environ)
    sandbox, passes = Sandbox.find(settings.proofs, project_root(change), environ), {}
    with _on_disk(change.head, sandbox, runtimes) as head:
        for name, proof in proofs.items():
            if runtime := runtimes.get(proof.runtime):
                script = Script(runtime, proof.path, proof.script, proof.fails_with)
                run = await sandbox.run(script.job({}), head)
                if run.passed or script.failed_as_predicted(run):
                    passes[name] = run.passed
    return passes


def _never_run(change: Change) -> str | None:
    if change.fork:
        return "code from a fork is never run"
    return "the patch fits no checkout, so the rest of its code is unknown" if change.excerpts else None


def _worth_trying(findings: Sequence[Finding], settings: Settings) -> dict[int, Finding]:
    likely = [
        (number, finding)
        for number, finding in enumerate(findings, 1)
        if finding.confidence >= settings.proofs.min_confidence and finding.category not in _NOTHING_TO_RUN
    ]
    likely.sort(key=lambda pair: (pair[1].severity.rank, -pair[1].confidence))
    return dict(likely[: settings.proofs.max_findings])


async def _prove(
    findings: Mapping[int, Finding], setup: Setup, environ: Mapping[str, str], trace: Trace
) -> dict[int, Proof]:
    change, settings, model = setup.change, setup.settings, setup.panel.models[0]
    paths = [finding.file for finding in findings.values()]
    if not (runtimes := find_runtimes(change, paths, settings.proofs, environ)):
        why = "nothing here runs this project's language (see `proofs.commands`)"
        return dict.fromkeys(findings, Proof("could not run", why))
    sandbox = Sandbox.find(settings.proofs, project_root(change), environ)
    request = first_request(findings, setup, runtimes)
    drafts = await _drafts(findings, request, model, trace)

    with _on_disk(change.head, sandbox, runtimes) as head, _on_disk(change.base, sandbox, runtimes) as base:
        bench = Bench(change, setup.scope.by_path, sandbox, head, base)
        proofs = {n: await _try(findings[n], draft, runtimes, bench, trace) for n, draft in drafts.items()}
        failures = {
            n: (d, proofs[n]) for n, d in drafts.items() if d.script and proofs[n].outcome == "could not run"
        }
        if failures:
            repairs = await _drafts(failures, repair_request(request, failures), model, trace)
            for number, draft in repairs.items():
                if draft.script and draft != drafts[number]:
                    proofs[number] = await _try(findings[number], draft, runtimes, bench, trace)
    return proofs


async def _drafts(
    wanted: Mapping[int, object], request: Request[Drafts], model: Model, trace: Trace
) -> dict[int, Draft]:
    """A draft for each number. Where the model gave none, it has no script and says why."""
    trace("stage", text=request.purpose)
    try:
        given, why = (await model.ask(request)).reply.proofs, ""
    except (ModelError, Refusal) as error:
        given, why = [], str(error)
    drafts = {draft.finding: draft for draft in given}
    return {number: drafts.get(number, Draft(finding=number, why_not=why)) for number in wanted}


async def _try(
    finding: Finding, draft: Draft, runtimes: Mapping[str, Runtime], bench: Bench, trace: Trace
) -> Proof:
    if not draft.script.strip():
        why = bench.change.head.masker.mask(draft.why_not)
        return Proof("could not run", f"no script was written: {why}" if why else "no script was written")
    name = draft.runtime.strip().lower()
    if not (runtime := runtimes.get(name)):
        return Proof("could not run", f"the script's runtime is not one of {', '.join(runtimes)}")
    if not draft.fails_with.strip():
        return Proof("could not run", "the script does not say how it will fail")
    trace("stage", text=f"run the proof for {finding.file}")
    path = runtime.script_path(finding.file, digest(finding.file, finding.quote, finding.claim)[:8])
    proof = await bench.try_out(finding, Script(runtime, path, draft.script, draft.fails_with))
    trace("proof", file=finding.file, line=finding.line, proof=proof)
    return replace(proof, runtime=name, fails_with=draft.fails_with)


@contextmanager
def _on_disk(tree: Tree, sandbox: Sandbox, runtimes: Mapping[str, Runtime]) -> Iterator[Path]:
    """A scratch copy of `tree`, without the folders of dependencies that the sandbox mounts."""
    mounted = [path for runtime in runtimes.values() for path in runtime.read_only]
    inside = (path for path in (*mounted, *sandbox.limits.read_only) if sandbox.root in path.parents)
    taken = tuple(f"{path.relative_to(sandbox.root)}/" for path in inside)
    with export(
        tree, [path for path in tree.paths() if not f"{path}/".startswith(taken)], masked=False
    ) as root:
        yield root
