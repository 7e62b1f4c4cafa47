"""Ollama's own API. Its OpenAI-style route cannot size the context, and cuts a long prompt in silence."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import httpx2

from breakswhen.budget import Usage
from breakswhen.engines import faults, http
from breakswhen.engines.engine import Completion, Failure, ToolCall, Turn
from breakswhen.engines.providers import Endpoint
from breakswhen.engines.request import TooLong
from breakswhen.engines.tools import describe
from breakswhen.errors import UsageError
from breakswhen.settings import Settings

_PORT = 11434
_THINK = {"minimal": False, "low": "low", "medium": "medium", "high": "high", "xhigh": "high"}


@dataclass(repr=False)
class Ollama:
    """Context costs memory, so it is sized for ordinary code first, and for the worst case if that fails."""

    endpoint: Endpoint
    settings: Settings
    environ: Mapping[str, str]
    bytes_per_token: int = 2

    async def send(self, turn: Turn, allowance: Usage) -> Completion:
        generous = self.bytes_per_token == 1
        response = await self._post(self._body(turn, allowance))
        if response.is_success:
            return _reply(response.content)
        wait = response.headers.get("retry-after", "")
        error = faults.refusal(
            response.status_code, _content(response), float(wait) if wait.isdecimal() else None
        )
        if isinstance(error, TooLong) and not generous:
            self.bytes_per_token = 1
            raise Failure(str(error), passing=True, retry_after=0)
        if response.status_code == 404:
            error.remedy = f"run `ollama pull {self.endpoint.model}`, or check `base_url`"
        raise error

    async def _post(self, body: Mapping[str, Any]) -> httpx2.Response:
        headers = {"Authorization": f"Bearer {self.endpoint.key}"} if self.endpoint.key else {}
        try:
            async with http.client() as client:
                return await client.post(f"{self._root()}/api/chat", json=body, headers=headers)
        except httpx2.InvalidURL as error:
            raise UsageError(f"OLLAMA_HOST is not an address: {error}") from error
        except httpx2.RequestError as error:
            raise http.broken(error) from error

    def _root(self) -> str:
        """`OLLAMA_HOST` may be a bare host, with or without a port."""
        address = (self.endpoint.url or "127.0.0.1").removesuffix("/v1")
        if "://" in address:
            return address
        url = httpx2.URL(f"http://{address}")
        return str(url.copy_with(port=url.port or _PORT))

    def _body(self, turn: Turn, allowance: Usage) -> dict[str, Any]:
        needed = (
            len(json.dumps(list(_messages(turn)), ensure_ascii=False).encode()) // self.bytes_per_token
            + allowance.output_tokens
        )
        # Ollama reloads the model for each new size, so sizes are powers of two.
        size = 1 << needed.bit_length()
        options = {
            "num_ctx": min(size, self.endpoint.stated.window or size),
            "num_predict": allowance.output_tokens,
        }
        body = {"model": self.endpoint.model, "messages": list(_messages(turn)), "stream": True}
        body |= {"truncate": False, "shift": False, "options": options}
        if self.settings.temperature is not None:
            body["options"] = options | {"temperature": self.settings.temperature}
        if self.settings.effort:
            body["think"] = _THINK[self.settings.effort]
        if not turn.tools:
            return body | {"format": turn.prompt.schema}
        # A format is enforced by a grammar, which would leave the model no way to call a tool.
        return body | {
            "tools": [{"type": "function", "function": describe(each)} for each in turn.tools.functions]
        }


def _messages(turn: Turn) -> Iterator[Mapping[str, Any]]:
    yield {"role": "system", "content": f"{turn.prompt.system}\n\n{turn.prompt.schema_in_words}"}
    yield {"role": "user", "content": turn.prompt.user}
    for step in turn.steps:
        yield step.reply.message
        for call, result in zip(step.reply.calls, step.results, strict=True):
            yield {"role": "tool", "tool_name": call.name, "content": result}
    for message in turn.messages:
        yield {"role": "assistant" if message.model else "user", "content": message.text}
    if turn.closing:
        yield {"role": "user", "content": turn.closing}


def _content(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        return response.text


def _reply(stream: bytes) -> Completion:
    try:
        events = [json.loads(line) for line in stream.splitlines() if line.strip()]
        last = events[-1]
        if "error" in last:
            raise faults.too_long(str(last["error"])) or Failure(str(last["error"]), passing=True, usage=None)
        usage = Usage(1, int(last.get("prompt_eval_count", 0)), int(last.get("eval_count", 0)))
        text = "".join(event["message"]["content"] for event in events)
        cut_off = last.get("done_reason") == "length" or not last["done"]
        message = last["message"]
        functions = [call["function"] for call in message.get("tool_calls") or ()]
        calls = tuple(ToolCall(each["name"], json.dumps(each["arguments"])) for each in functions)
        return Completion(text, usage if usage.tokens else None, cut_off, calls=calls, message=message)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise Failure("the answer is not one of Ollama's", remedy="check `base_url`", usage=None) from error
