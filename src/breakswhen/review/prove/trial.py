"""Running one script on the change and on its base, and saying what that shows."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from breakswhen.change import Change, FileChange
from breakswhen.findings import Finding, Outcome, Proof, squeeze
from breakswhen.review.prove.runtimes import Runtime
from breakswhen.review.prove.sandbox import Sandbox, SandboxJob, SandboxRun
from breakswhen.review.prove.tripwire import with_tripwire

_ERROR = re.compile(r"Error\b|Exception\b|\berror\b|\bpanic\b|\bundefined: ")
_MISSING_DEPENDENCY = re.compile(r"ModuleNotFoundError|ERR_MODULE_NOT_FOUND|Cannot find module")
_NODE_NOISE = re.compile(r"\s+at .*\bnode:[\w/]+:\d+|Node\.js v\d")
_NAME = re.compile(r"[^\W\d]\w{2,}")
_RUINED = b"\0 not what this file should hold }])\n"
_MOST_LINES = 20
_LONGEST_LINE = 300


@dataclass(frozen=True)
class Script:
    """A model's attempt to show a finding."""

    runtime: Runtime
    path: str
    text: str
    fails_with: str

    def job(self, files: Mapping[str, bytes]) -> SandboxJob:
        runtime, own = self.runtime, {self.path: self.text.encode(errors="replace")}
        return SandboxJob(runtime.command(self.path), runtime.env, runtime.read_only, {**files, **own})

    def said(self, run: SandboxRun) -> list[str]:
        """The lines of output, but for those where a traceback only quotes the script's own prediction."""
        prediction = squeeze(self.fails_with)
        echoes = {line for line in map(squeeze, self.text.split("\n")) if prediction in line} - {prediction}
        lines = map(squeeze, run.output.split("\n"))
        return [line for line in lines if line and not any(echo in line for echo in echoes)]

    def failed_as_predicted(self, run: SandboxRun) -> bool:
        return run.code != 0 and not run.exceeded and squeeze(self.fails_with) in " ".join(self.said(run))

    def error(self, run: SandboxRun) -> str:
        """The line that best says why `run` failed."""
        if run.exceeded:
            return f"it passed the limit of {run.exceeded}"
        lines = self.said(run) or [f"exit code {run.code}"]
        return next((line for line in reversed(lines) if _ERROR.search(line)), lines[-1])


@dataclass(frozen=True)
class Bench:
    """Both sides of a change on disk, and the sandbox that runs them."""

    change: Change
    files: Mapping[str, FileChange]
    sandbox: Sandbox
    head: Path
    base: Path

    async def try_out(self, finding: Finding, script: Script) -> Proof:
        run = await self.sandbox.run(script.job({}), self.head)
        outcome, detail = await self._judge(finding, script, run)
        command = shlex.join(script.runtime.command(script.path))
        lines = [line for line in self._shown(run.output).rstrip().split("\n") if not _NODE_NOISE.match(line)]
        output = "\n".join(line[:_LONGEST_LINE] for line in _excerpt(lines, script.fails_with))
        detail = self._shown(detail)[:_LONGEST_LINE]
        return Proof(outcome, detail, script.path, self.change.head.masker.mask(script.text), command, output)

    async def _judge(self, finding: Finding, script: Script, head: SandboxRun) -> tuple[Outcome, str]:
        if head.passed:
            if doubt := await self._doubt(finding, script, head, exact=True):
                return "could not run", doubt
            return "not reproduced", "the script ran this code and passed"
        if not script.failed_as_predicted(head):
            return "could not run", script.error(head)

        base = await self.sandbox.run(script.job({}), self.base)
        if not base.passed and _MISSING_DEPENDENCY.search(script.error(head)):
            return "could not run", script.error(head)
        # A pass on the base shows that the change is the cause, even if by skipping the finding's line.
        if doubt := await self._doubt(finding, script, head, exact=not base.passed):
            return "could not run", doubt
        if base.passed:
            return "reproduced", "it fails on the change and passes on the base"
        if script.failed_as_predicted(base):
            return "already there", "it fails in the same way on the base"
        if not base.exceeded and self._is_new(finding, script.error(base)):
            return "reproduced", "it fails on the change, in code that the base does not have"
        return "could not run", f"it fails as predicted, but in another way on the base: {script.error(base)}"

    async def _doubt(self, finding: Finding, script: Script, head: SandboxRun, *, exact: bool) -> str | None:
        """Run the script once more, and say why its result is not about the finding's code, if it is not."""
        unreached = f"the script {'passed' if head.passed else 'failed'} without reaching this code"
        source = self.change.head.raw([finding.file]).get(finding.file)
        if source is None:
            return unreached if head.passed else None  # A deleted file cannot be reached, only missed.
        wired = with_tripwire(finding.file, source, None if finding.old_line else finding.line, exact=exact)
        again = await self.sandbox.run(script.job({finding.file: wired or _RUINED}), self.head)
        if not wired:
            before, after = ((run.passed, script.failed_as_predicted(run)) for run in (head, again))
            return unreached if before == after or again.exceeded else None
        if again.passed and not head.passed:
            return "the script failed once and then passed, on the same code"
        # No statement runs in a file that does not parse, but the error names it.
        unparsed = "SyntaxError" in head.output and f"{self.sandbox.root}/{finding.file}" in head.output
        return None if again.tripped or unparsed else unreached

    def _is_new(self, finding: Finding, base_error: str) -> bool:
        """Whether the finding's line is an insertion, or replaces others with a name that the base lacks."""
        if not (file := self.files.get(finding.file)) or finding.old_line:
            return False
        new_names = _names(*file.new, file.path) - _names(*file.old, file.entry.sides[0].path)
        lacks_a_name = bool(new_names & _names(base_error))
        return not file.entry.old or any(
            finding.line in hunk.new and (not hunk.old or lacks_a_name) for hunk in file.hunks
        )

    def _shown(self, text: str) -> str:
        """`text` with no secret, and without the path of the user's checkout."""
        root = f"{self.sandbox.root}/"
        return self.change.head.masker.mask(text).replace(f"file://{root}", "").replace(root, "")


def _names(*lines: str) -> set[str]:
    return set(_NAME.findall("\n".join(lines)))


def _excerpt(lines: list[str], prediction: str) -> list[str]:
    """The end of the output, or the part around the predicted failure where much follows that."""
    last = max((index for index, line in enumerate(lines) if prediction in line), default=len(lines))
    stop = min(len(lines), max(last + _MOST_LINES // 4, _MOST_LINES))
    start = max(0, stop - _MOST_LINES)
    return ["…"] * (start > 0) + lines[start:stop] + ["…"] * (stop < len(lines))
