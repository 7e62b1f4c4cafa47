"""Claude Code, on its own login."""

import json

from pydantic import BaseModel, JsonValue, ValidationError

from breakswhen.budget import Usage
from breakswhen.engines import faults
from breakswhen.engines.engine import Completion, Failure, Turn
from breakswhen.engines.programs.base import Program, crashed
from breakswhen.processes import scratch_folder

_CONFINED = (
    *("--print", "--safe-mode", "--restricted", "--strict-mcp-config", "--permission-mode", "dontAsk"),
    *("--disable-slash-commands", "--no-session-persistence", "--output-format", "json"),
)
_SWITCHES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Otherwise `@path` in a diff pulls that file into the prompt.
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "DISABLE_AUTOUPDATER": "1",
}
_TURNS_TO_ANSWER = 2
"""It hands in its answer by a tool call, and may need to be reminded of that."""


class _Tokens(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0


class _Result(BaseModel):
    subtype: str
    is_error: bool = False
    result: str = ""
    structured_output: JsonValue = None
    stop_reason: str | None = None
    api_error_status: int | None = None
    total_cost_usd: float | None = None
    usage: _Tokens = _Tokens()

    @property
    def used(self) -> Usage:
        read, written = self.usage.cache_read_input_tokens, self.usage.cache_creation_input_tokens
        tokens = self.usage.input_tokens + read + written
        return (
            Usage(1, tokens, self.usage.output_tokens, read, written, self.total_cost_usd)
            if tokens
            else Usage()
        )


class Claude(Program):
    """The engine that runs Claude Code. It runs in an empty folder, with none of its own tools."""

    login_variables = ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN")

    async def send(self, turn: Turn, allowance: Usage) -> Completion:
        variables = _SWITCHES | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(allowance.output_tokens)}
        if self.endpoint.url:
            variables["ANTHROPIC_BASE_URL"] = self.endpoint.url.removesuffix("/v1")
        with scratch_folder() as folder:
            await self.require([*_CONFINED, "--tools", "--max-budget-usd"], ["claude"], folder)
            done = await self.run(
                ["claude", *_CONFINED, *self._options(turn, allowance)], folder, turn.text, **variables
            )
        try:
            return _completion(_Result.model_validate_json(done.stdout))
        except ValidationError as error:
            raise crashed(done) from error

    def _options(self, turn: Turn, allowance: Usage) -> list[str]:
        options = {
            "--tools": "",
            "--system-prompt": turn.prompt.system,
            "--json-schema": json.dumps(turn.prompt.schema),
            "--max-turns": str(_TURNS_TO_ANSWER),
            "--max-budget-usd": (allowance.cost_usd and f"{allowance.cost_usd:.6f}") or None,
            "--model": self.endpoint.model or None,
            "--effort": "low" if self.settings.effort == "minimal" else self.settings.effort,
        }
        return [word for flag, value in options.items() if value is not None for word in (flag, value)]


def _completion(result: _Result) -> Completion:
    if result.subtype == "error_max_turns":
        return Completion("", result.used)
    if result.subtype == "error_max_budget_usd":
        raise Failure("it used up its share of the cap", remedy="raise `max_cost`", usage=result.used)
    if result.stop_reason == "refusal":
        raise faults.filtered(result.result, result.used)
    if result.api_error_status:
        raise faults.refusal(result.api_error_status, result.result, usage=result.used)
    if result.is_error:
        raise Failure(
            result.result or result.subtype, remedy="run `claude` to check its login", usage=result.used
        )
    text = result.result if result.structured_output is None else json.dumps(result.structured_output)
    return Completion(text, result.used if result.used.calls else None)
