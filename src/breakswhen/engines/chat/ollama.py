"""Ollama's own API. Its OpenAI-style route cannot size the context, and cuts a long prompt in silence."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx2

from breakswhen.budget import Usage
from breakswhen.engines import faults
from breakswhen.engines.chat.base import chat_messages, post, reading
from breakswhen.engines.engine import Completion, Failure, Turn
from breakswhen.engines.http import Connector
from breakswhen.engines.providers import Endpoint
from breakswhen.engines.request import TooLong
from breakswhen.errors import UsageError
from breakswhen.settings import Settings

_PORT = 11434
_THINK = {"minimal": False, "low": "low", "medium": "medium", "high": "high", "xhigh": "high"}


@dataclass(repr=False)
class Ollama:
    """The engine for Ollama.

    Context costs memory, so it is sized for ordinary code, and for the worst case only if that fails.
    """

    endpoint: Endpoint
    settings: Settings
    environ: Mapping[str, str]
    _connector: Connector = field(default_factory=Connector)
    bytes_per_token: int = 2

    async def send(self, turn: Turn, allowance: Usage) -> Completion:
        generous = self.bytes_per_token == 1
        try:
            response = await post(
                self._connector, f"{self._root()}/api/chat", self._body(turn, allowance), self.endpoint.key
            )
            with reading("Ollama's"):
                return _completion([json.loads(line) for line in response.content.splitlines() if line])
        except httpx2.InvalidURL as error:
            raise UsageError(f"OLLAMA_HOST is not an address: {error}") from error
        except TooLong:
            if generous:
                raise
            self.bytes_per_token = 1
            return await self.send(turn, allowance)
        except Failure as failure:
            if failure.status == 404:
                failure.remedy = f"run `ollama pull {self.endpoint.model}`, or check `base_url`"
            raise

    def _root(self) -> str:
        """`OLLAMA_HOST` may be a bare host, with or without a port."""
        address = (self.endpoint.url or "127.0.0.1").removesuffix("/v1")
        if "://" in address:
            return address
        url = httpx2.URL(f"http://{address}")
        return str(url.copy_with(port=url.port or _PORT))

    def _body(self, turn: Turn, allowance: Usage) -> dict[str, Any]:
        messages = chat_messages(turn, state_schema=True)
        size = sum(len(message["content"].encode()) for message in messages)
        needed = size // self.bytes_per_token + allowance.output_tokens
        # Ollama reloads the model for each new size, so sizes are powers of two.
        size = 1 << needed.bit_length()
        options = {
            "num_ctx": min(size, self.endpoint.stated.window or size),
            "num_predict": allowance.output_tokens,
        }
        body = {"model": self.endpoint.model, "messages": messages, "stream": True}
        body |= {"truncate": False, "shift": False, "options": options, "format": turn.prompt.schema}
        if self.settings.temperature is not None:
            body["options"] = options | {"temperature": self.settings.temperature}
        if self.settings.effort:
            body["think"] = _THINK[self.settings.effort]
        return body


def _completion(events: list[Any]) -> Completion:
    last = events[-1]
    if "error" in last:
        raise faults.too_long(str(last["error"])) or Failure(str(last["error"]), transient=True, usage=None)
    usage = Usage(1, int(last.get("prompt_eval_count", 0)), int(last.get("eval_count", 0)))
    text = "".join(event["message"]["content"] for event in events)
    return Completion(
        text, usage if usage.tokens else None, last.get("done_reason") == "length" or not last["done"]
    )
