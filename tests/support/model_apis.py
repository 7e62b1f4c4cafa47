"""The wire formats of the model APIs: what a request must look like, and how a reply is written."""

import json
import struct
import zlib
from dataclasses import dataclass
from itertools import pairwise

SIGNATURE = "c2lnbmVkLXJlYXNvbmluZw=="
"""Signs a reply's reasoning. Like the real providers, the server wants it back in later turns."""


@dataclass(frozen=True)
class Said:
    """A reply, before it is put in any API's words."""

    text: str = ""
    stop: str = "stop"
    tool: str | None = None
    arguments: dict | str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cached: int = 0
    reasons: bool = False
    """Whether signed reasoning comes before the text."""

    @property
    def pieces(self):
        return self.text[:9], self.text[9:]

    def reason(self, stop, length, tool, refused):
        return {"stop": tool if self.tool else stop, "length": length, "content_filter": refused}[self.stop]


def dig(value, *keys):
    for key in keys:
        value = (value or {}).get(key)
    return value


def require_strict(schema):
    """OpenAI's rules for a strict schema."""
    if isinstance(schema, dict):
        if isinstance(schema.get("properties"), dict) and schema.get("type") == "object":
            assert schema.get("additionalProperties") is False, "additionalProperties must be false"
            assert set(schema["required"]) == set(schema["properties"]), "every field must be required"
        schema = list(schema.values())
    for child in schema if isinstance(schema, list) else ():
        require_strict(child)


def sse(events):
    named = ((f"event: {event['type']}\n" if "type" in event else "", event) for event in events)
    return "text/event-stream", [f"{name}data: {json.dumps(event)}\n\n".encode() for name, event in named]


def whole(body):
    return "application/json", [json.dumps(body).encode()]


class Chat:
    path = "/chat/completions"

    def read(self, body, headers):
        """Check the request, and return its schema and the part that holds the prompt."""
        assert body["messages"][-1]["role"] == "user"
        roles = [message["role"] for message in body["messages"][1:]]
        assert all(one != other for one, other in pairwise(roles)), "roles must alternate"
        assert len({"max_tokens", "max_completion_tokens"} & set(body)) == 1, "one output limit"
        schema = dig(body, "response_format", "json_schema", "schema")
        require_strict(schema)
        return schema, body["messages"]

    def write(self, said, path, body):
        assert body["stream"]
        reason = said.reason("stop", "length", "tool_calls", "content_filter")
        usage = {"prompt_tokens": said.input_tokens, "completion_tokens": said.output_tokens}
        chunk = {"id": "chat", "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
        choices = [{"delta": {"content": piece}} for piece in said.pieces] + [
            {"delta": {}, "finish_reason": reason}
        ]
        events = [chunk | {"choices": [{"index": 0} | choice]} for choice in choices]
        if body.get("stream_options"):
            events.append(chunk | {"choices": [], "usage": usage | {"total_tokens": sum(usage.values())}})
        return sse(events)


class Messages:
    path = "/v1/messages"

    def read(self, body, headers):
        assert headers["anthropic-version"]
        assert headers["x-api-key"] or headers["authorization"]
        assert body["max_tokens"] > (dig(body, "thinking", "budget_tokens") or 0)
        assert body["messages"][-1]["role"] != "assistant", "no prefill"
        assert dig(body, "tool_choice", "type") not in ("any", "tool"), "no forced tool"
        assert json.dumps(body).count('"cache_control"') <= 4
        schema = dig(body, "output_config", "format", "schema")
        require_strict(schema)
        for keyword in ("minimum", "maximum", "minLength", "maxLength"):
            assert f'"{keyword}":' not in json.dumps(schema), f"{keyword} is not supported"
        return schema, [body.get("system"), body["messages"]]

    def write(self, said, path, body):
        usage = {"input_tokens": said.input_tokens - said.cached, "cache_read_input_tokens": said.cached}
        message = {"id": "msg", "type": "message", "role": "assistant", "model": body["model"], "content": []}
        blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": said.text})]
        if said.reasons:
            thinking = {"type": "thinking", "thinking": "", "signature": ""}
            blocks.insert(0, (thinking, {"type": "signature_delta", "signature": SIGNATURE}))
        if said.tool:
            call = {"type": "tool_use", "id": f"toolu_{said.input_tokens}", "name": said.tool, "input": {}}
            blocks = [
                (
                    {"type": "thinking", "thinking": "", "signature": ""},
                    {"type": "signature_delta", "signature": SIGNATURE},
                ),
                (call, {"type": "input_json_delta", "partial_json": json.dumps(said.arguments)}),
            ]
        events = [{"type": "message_start", "message": message | {"usage": usage | {"output_tokens": 0}}}]
        for index, (block, delta) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": block})
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
            events.append({"type": "content_block_stop", "index": index})
        stop = {"stop_reason": said.reason("end_turn", "max_tokens", "tool_use", "refusal")}
        if said.stop == "content_filter":
            stop["stop_details"] = {"type": "refusal", "category": "cyber"}
        events.append(
            {"type": "message_delta", "delta": stop, "usage": {"output_tokens": said.output_tokens}}
        )
        return sse([*events, {"type": "message_stop"}])


class Responses:
    path = "/responses"

    def read(self, body, headers):
        assert headers["authorization"] or headers["api-key"]
        assert body["store"] is False, "the provider would keep the code"
        assert not {"max_tokens", "messages"} & set(body)
        schema = dig(body, "text", "format", "schema")
        require_strict(schema)
        return schema, [body.get("instructions"), body["input"]]

    def write(self, said, path, body):
        name = said.input_tokens
        text = {"type": "output_text", "text": said.text, "annotations": []}
        items = [
            {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
        ]
        if said.reasons:
            items.insert(
                0, {"type": "reasoning", "id": f"rs_{name}", "summary": [], "encrypted_content": SIGNATURE}
            )
        if said.tool:
            call = {"type": "function_call", "id": f"fc_{name}", "call_id": f"call_{name}", "name": said.tool}
            reasoning = {
                "type": "reasoning",
                "id": f"rs_{name}",
                "summary": [],
                "encrypted_content": SIGNATURE,
            }
            given = {"arguments": json.dumps(said.arguments)}
            if isinstance(said.arguments, str):  # A custom tool takes plain text.
                given = {"type": "custom_tool_call", "input": said.arguments}
            items = [reasoning, call | given]
        usage = {
            "input_tokens": said.input_tokens,
            "input_tokens_details": {"cached_tokens": said.cached},
            "output_tokens": said.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": said.input_tokens + said.output_tokens,
        }
        reason = said.reason(None, "max_output_tokens", None, "content_filter")
        status = "incomplete" if reason else "completed"
        opened = {"id": "resp_1", "object": "response", "created_at": 1, "model": body["model"], "output": []}
        done = opened | {"status": status, "output": items, "usage": usage}
        done["incomplete_details"] = reason and {"reason": reason}
        assert body["stream"]
        events = [{"type": "response.created", "response": opened | {"status": "in_progress"}}]
        for index, item in enumerate(items):
            where = {"output_index": index}
            if item["type"] == "message":
                events.append({"type": "response.output_item.added", "item": item | {"content": []}} | where)
                delta = {"item_id": item["id"], "content_index": 0, "delta": said.text, "logprobs": []}
                events.append({"type": "response.output_text.delta"} | delta | where)
            else:
                events.append({"type": "response.output_item.added", "item": item} | where)
            events.append({"type": "response.output_item.done", "item": item} | where)
        events.append({"type": f"response.{status}", "response": done})
        return sse(event | {"sequence_number": number} for number, event in enumerate(events))


class Gemini:
    path = "enerateContent"

    def read(self, body, headers):
        assert headers["x-goog-api-key"] or headers["authorization"]
        assert body["generationConfig"]["maxOutputTokens"] > 0
        assert body["contents"][-1]["role"] == "user"
        return body["generationConfig"].get("responseJsonSchema"), [
            body["systemInstruction"],
            body["contents"],
        ]

    def write(self, said, path, body):
        signed = {"thoughtSignature": SIGNATURE} if said.reasons else {}
        content = {"role": "model", "parts": [{"text": said.text} | signed]}
        usage = {"promptTokenCount": said.input_tokens, "candidatesTokenCount": said.output_tokens}
        reply = {
            "candidates": [
                {"content": content, "finishReason": said.reason("STOP", "MAX_TOKENS", "STOP", "SAFETY")}
            ],
            "usageMetadata": usage | {"cachedContentTokenCount": said.cached},
            "modelVersion": path.rpartition("/")[2].partition(":")[0],
        }
        assert ":stream" in path
        return sse([reply])


class Ollama:
    path = "/api/chat"

    def read(self, body, headers):
        assert (body["stream"], body["truncate"], body["shift"]) == (True, False, False)
        assert body["options"]["num_ctx"] > body["options"]["num_predict"] > 0
        return body.get("format"), body["messages"]

    def write(self, said, path, body):
        first, message = ({"role": "assistant", "content": piece} for piece in said.pieces)
        usage = {"prompt_eval_count": said.input_tokens, "eval_count": said.output_tokens}
        events = (
            {"message": first, "done": False},
            {"message": message, "done": True, "done_reason": said.stop} | usage,
        )
        return "application/x-ndjson", [f"{json.dumps(event)}\n".encode() for event in events]


class Converse:
    path = "/converse"

    def read(self, body, headers):
        assert headers["authorization"]
        thinking = dig(body, "additionalModelRequestFields", "thinking", "budget_tokens") or 0
        assert body["inferenceConfig"]["maxTokens"] > thinking
        schema = dig(body, "outputConfig", "textFormat", "structure", "jsonSchema", "schema")
        return schema and json.loads(schema), [body["system"], body["messages"]]

    def write(self, said, path, body):
        usage = {"inputTokens": said.input_tokens, "outputTokens": said.output_tokens}
        usage = {"usage": usage | {"totalTokens": sum(usage.values())}, "metrics": {"latencyMs": 1}}
        stop = {"stopReason": said.reason("end_turn", "max_tokens", "tool_use", "content_filtered")}
        assert path.endswith("-stream")
        thoughts = [{"reasoningContent": {"text": "Look."}}, {"reasoningContent": {"signature": SIGNATURE}}]
        events = [("messageStart", {"role": "assistant"})]
        for index, deltas in enumerate([thoughts] * said.reasons + [[{"text": said.text}]]):
            events += [("contentBlockDelta", {"contentBlockIndex": index, "delta": each}) for each in deltas]
            events.append(("contentBlockStop", {"contentBlockIndex": index}))
        events += [("messageStop", stop), ("metadata", usage)]
        return "application/vnd.amazon.eventstream", [self.frame(*event) for event in events]

    def frame(self, kind, payload):
        fields = {b":message-type": b"event", b":event-type": kind.encode()}
        head = b"".join(bytes([len(k)]) + k + struct.pack(">BH", 7, len(v)) + v for k, v in fields.items())
        data = json.dumps(payload).encode()
        prelude = struct.pack(">II", 16 + len(head) + len(data), len(head))
        message = prelude + struct.pack(">I", zlib.crc32(prelude)) + head + data
        return message + struct.pack(">I", zlib.crc32(message))


APIS = (Chat(), Messages(), Responses(), Gemini(), Ollama(), Converse())
