"""OpenAI's chat completions and Anthropic's messages, streamed or not, as far as the reviewers use them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Prompt:
    """A request as one text: its tools, reply schema, system text and messages."""

    text: str
    tools: tuple[str, ...]
    prefill: str

    @classmethod
    def parse(cls, body: Json) -> "Prompt":
        tools, messages = body.get("tools") or [], body["messages"]
        schema = (body.get("response_format") or {}).get("json_schema")
        blocks = [*tools, *_blocks(schema and [schema]), *_blocks(body.get("system"))]
        for message in messages:
            blocks += _blocks(message.get("content")) + (message.get("tool_calls") or [])
        last = messages[-1]
        return cls(
            "\n".join(block.get("text") or json.dumps(block, ensure_ascii=False) for block in blocks),
            tuple(tool.get("function", tool)["name"] for tool in tools),
            last["content"] if last["role"] == "assistant" and isinstance(last["content"], str) else "",
        )

    @property
    def tokens(self) -> int:
        return len(self.text) // 4


def _blocks(content: str | list[Json] | None) -> list[Json]:
    return [{"text": content}] if isinstance(content, str) else list(content or [])


@dataclass(frozen=True)
class Reply:
    """What the stand-in says: text, or the JSON arguments of `tool`."""

    payload: str
    tool: str | None = None
    cut_off: bool = False


def encode(path: str, body: Json, reply: Reply, tokens: int) -> str:
    """The body of the response to a request for `path`."""
    whole, stream = (
        (_anthropic, _anthropic_events) if path.endswith("/messages") else (_openai, _openai_events)
    )
    message = whole(reply, tokens) | {"id": "stand-in", "model": body["model"]}
    return "".join(stream(message)) if body.get("stream") else json.dumps(message)


def error(code: str, message: str) -> str:
    kind = "rate_limit_error" if code == "rate_limit_exceeded" else "invalid_request_error"
    return json.dumps({"type": "error", "error": {"type": kind, "code": code, "message": message}})


def too_long(path: str, tokens: int, window: int) -> str:
    openai = f"This model's maximum context length is {window} tokens."
    openai += f" However, your messages resulted in {tokens} tokens."
    anthropic = f"prompt is too long: {tokens} tokens > {window} maximum"
    return error("context_length_exceeded", anthropic if path.endswith("/messages") else openai)


def _openai(reply: Reply, tokens: int) -> Json:
    message: Json = {"role": "assistant", "content": None if reply.tool else reply.payload}
    if reply.tool:
        function = {"name": reply.tool, "arguments": reply.payload}
        message["tool_calls"] = [
            {"index": 0, "id": f"call_{tokens}", "type": "function", "function": function}
        ]
    finish = "length" if reply.cut_off else "tool_calls" if reply.tool else "stop"
    return {
        "object": "chat.completion",
        "created": 1,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1},
    }


def _openai_events(message: Json) -> Iterator[str]:
    (choice,) = message["choices"]
    chunk = message | {"object": "chat.completion.chunk"}
    first = chunk | {
        "choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}],
        "usage": None,
    }
    last = chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    return (f"data: {data}\n\n" for data in (json.dumps(first), json.dumps(last), "[DONE]"))


def _anthropic(reply: Reply, tokens: int) -> Json:
    block: Json = {"type": "text", "text": reply.payload}
    if reply.tool:
        arguments = {} if reply.cut_off else json.loads(reply.payload)
        block = {"type": "tool_use", "id": f"toolu_{tokens}", "name": reply.tool, "input": arguments}
    return {
        "type": "message",
        "role": "assistant",
        "content": [block],
        "stop_reason": "max_tokens" if reply.cut_off else "tool_use" if reply.tool else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": tokens, "output_tokens": 1},
    }


def _anthropic_events(message: Json) -> Iterator[str]:
    (block,) = message["content"]
    if block["type"] == "tool_use":
        start, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    else:
        start, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
    events: dict[str, Json] = {
        "message_start": {"message": message | {"content": [], "stop_reason": None}},
        "content_block_start": {"index": 0, "content_block": block | start},
        "content_block_delta": {"index": 0, "delta": delta},
        "content_block_stop": {"index": 0},
        "message_delta": {"delta": {"stop_reason": message["stop_reason"]}, "usage": {"output_tokens": 1}},
        "message_stop": {},
    }
    return (f"event: {name}\ndata: {json.dumps({'type': name} | data)}\n\n" for name, data in events.items())
