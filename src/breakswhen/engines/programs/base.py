"""Finding, checking and running an agent's command line."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from breakswhen.engines.engine import Failure
from breakswhen.engines.providers import Endpoint
from breakswhen.errors import UsageError
from breakswhen.processes import NETWORK_VARIABLES, Finished, child_environment, run_program
from breakswhen.settings import Settings


@dataclass(repr=False)
class Program:
    """An engine that runs a program. It gets only the keys named for it, so a stray one bills nobody."""

    endpoint: Endpoint
    settings: Settings
    environ: Mapping[str, str]
    checked: bool = False

    login_variables: ClassVar[tuple[str, ...]] = ()
    """Those by which the program finds its own login."""

    async def run(self, argv: Sequence[str], cwd: Path, stdin: str = "", **variables: str) -> Finished:
        stated = self.endpoint.stated
        named = (*stated.pass_env, *filter(None, [stated.api_key_env]))
        env = child_environment(self.environ, *NETWORK_VARIABLES, *self.login_variables, *named) | variables
        try:
            # The gateway's own time limit comes first, and ends the program's whole process group too.
            return await run_program(
                [self._locate(argv[0]), *argv[1:]],
                cwd=cwd,
                env=env,
                stdin=stdin,
                seconds=2 * self.settings.timeout,
            )
        except OSError as error:
            raise UsageError(f"cannot run {argv[0]}: {error.strerror}") from error

    async def require(self, flags: Sequence[str], command: Sequence[str], cwd: Path) -> None:
        """Refuse a program whose help lacks one of the `flags` that confine it."""
        if self.checked:
            return
        done = await self.run([*command, "--help"], cwd)
        if done.code:
            raise UsageError(f"`{' '.join(command)} --help` failed: {last_words(done)}")
        offered = set(re.findall(r"[\w-]+", done.stdout))
        if lacking := [flag for flag in flags if flag.startswith("--") and flag not in offered]:
            raise UsageError(
                f"this {command[0]} has no {lacking[0]}, without which it cannot be confined",
                remedy=f"upgrade {command[0]}",
            )
        self.checked = True

    def _locate(self, name: str) -> str:
        # A relative folder in PATH would let the reviewed repository supply the program.
        folders = [
            each for each in self.environ.get("PATH", "").split(os.pathsep) if Path(each).is_absolute()
        ]
        found = shutil.which(
            Path(name).expanduser() if name.startswith("~") else name, path=os.pathsep.join(folders)
        )
        if not found:
            raise UsageError(f"there is no program `{name}`", remedy="install it, or put its folder in PATH")
        return str(Path(found).absolute())


def last_words(done: Finished) -> str:
    return "\n".join((done.stderr.strip() or done.stdout.strip() or "no output").split("\n")[-3:])


def crashed(done: Finished, remedy: str | None = None) -> Failure:
    return Failure(f"exit {done.code}: {last_words(done)}", remedy=remedy, usage=None)
