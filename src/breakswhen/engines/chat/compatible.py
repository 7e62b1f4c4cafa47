"""OpenAI's chat completions, as llama-server, vLLM, OpenRouter and their kind serve them."""

import json
import re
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
from breakswhen.settings import Settings

_REFUSALS = {
    # A complaint about its value is no refusal, and the server may well ignore the successor.
    "max_tokens": r"(?is)^(?=.*max_tokens).*(unsupported|not supported|unrecogni[sz]ed|instead)",
    "response_format": "response_format",
    "stream_options": "stream_options",
    "cache_control": "cache_control",
}


@dataclass(repr=False)
class Compatible:
    """The engine for any server with OpenAI's chat API.

    Starts with the parameters that most servers take, and gives up one that a server refuses by name.
    """

    endpoint: Endpoint
    settings: Settings
    environ: Mapping[str, str]
    _connector: Connector = field(default_factory=Connector)
    refused: frozenset[str] = field(default_factory=frozenset)

    async def send(self, turn: Turn, allowance: Usage) -> Completion:
        left_out, url = self.refused, f"{self.endpoint.url}/chat/completions"
        try:
            response = await post(self._connector, url, self._body(turn, allowance), self.endpoint.key)
        except Failure as failure:
            named = {name for name, refusal in _REFUSALS.items() if re.search(refusal, failure.body)}
            if failure.status not in (400, 422) or named <= left_out:
                raise
            self.refused |= named
            return await self.send(turn, allowance)
        with reading("chat completions"):
            return _completion(_chunks(response))

    def _body(self, turn: Turn, allowance: Usage) -> dict[str, Any]:
        schema = {"name": "reply", "strict": True, "schema": turn.prompt.schema}
        # Some servers ignore `max_completion_tokens` in silence, which would lift the output limit.
        limit = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
        body = {
            "model": self.endpoint.model,
            "messages": self._messages(turn),
            limit: allowance.output_tokens,
            "stream": True,
            "stream_options": {"include_usage": True},
            "response_format": {"type": "json_schema", "json_schema": schema},
            "temperature": self.settings.temperature,
            "reasoning_effort": self.settings.effort,
        }
        return {key: value for key, value in body.items() if value is not None and key not in self.refused}

    def _messages(self, turn: Turn) -> list[dict[str, Any]]:
        messages = chat_messages(turn, state_schema="response_format" in self.refused)
        if turn.prompt.rounds and "claude" in self.endpoint.model and "cache_control" not in self.refused:
            # Claude caches only up to a mark, which routers pass on.
            for message in messages[1::2]:
                message["content"] = [{"type": "text", "text": message["content"]}]
            messages[-1]["content"][0]["cache_control"] = {"type": "ephemeral"}
        return messages


def _chunks(response: httpx2.Response) -> list[Any]:
    """A small server may ignore `stream`, and then its whole answer is the one chunk."""
    if "text/event-stream" not in response.headers.get("content-type", ""):
        return [response.json()]
    return [json.loads(each.data) for each in httpx2.EventSource(response) if each.data not in ("", "[DONE]")]


def _completion(chunks: list[Any]) -> Completion:
    usage = next((_usage(chunk["usage"]) for chunk in reversed(chunks) if chunk.get("usage")), None)
    for chunk in chunks:
        if status := faults.status_within(chunk):
            raise faults.refusal(status, chunk, usage=usage if len(chunks) > 1 else Usage())
    choices = [choice for chunk in chunks for choice in chunk.get("choices") or ()]
    said = [choice.get("delta") or choice.get("message") or {} for choice in choices]
    reasons = {choice.get("finish_reason") for choice in choices}
    if (refusal := "".join(each.get("refusal") or "" for each in said)) or "content_filter" in reasons:
        raise faults.filtered(refusal, usage)
    if "error" in reasons or not choices:
        raise Failure(
            "the server sent no whole reply", remedy="check `base_url`", transient=True, usage=usage
        )
    return Completion("".join(_text(each.get("content")) for each in said), usage, "length" in reasons)


def _text(content: Any) -> str:
    """The text of a reply's content. Some servers send a list of parts, with the reasoning among them."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return str(content or "")


def _usage(counts: Mapping[str, Any]) -> Usage | None:
    def number(*names: str) -> int:
        stated = {**(counts.get("prompt_tokens_details") or {}), **counts}
        return max(0, *(int(stated.get(name) or 0) for name in names))

    read = number("cached_tokens", "cache_read_input_tokens")
    written = number("cache_write_tokens", "cache_creation_input_tokens")
    given = number("prompt_tokens")
    if given < read + written:  # Some proxies count as Anthropic does, with the cache left out.
        given += read + written
    # Some servers count reasoning in the total alone.
    output = max(number("completion_tokens"), number("total_tokens") - given)
    return Usage(1, given, output, read, written) if given else None
