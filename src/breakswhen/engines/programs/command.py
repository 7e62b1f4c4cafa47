"""Any program that reads a prompt on standard input and prints JSON."""

import shlex

from breakswhen.budget import Usage
from breakswhen.engines.engine import Completion, Turn
from breakswhen.engines.programs.base import Program, crashed
from breakswhen.engines.workspace import workspace
from breakswhen.errors import UsageError

_SETTING = "it runs in a scratch folder, with few variables: use absolute paths, and `pass_env` for more"


class CommandEngine(Program):
    """Runs the user's command, with no shell."""

    async def send(self, turn: Turn, allowance: Usage) -> Completion:
        try:
            argv = shlex.split(self.endpoint.model)
        except ValueError as error:
            raise UsageError(f"cannot read the command: {error}") from error
        with workspace(turn.prompt.export) as folder:
            done = await self.run(argv, folder, turn.as_one_message)
        if done.code:
            raise crashed(done, _SETTING)
        return Completion(done.stdout, turn.estimate(done.stdout))
