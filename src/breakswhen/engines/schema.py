"""From a reply type to the schema that a model sees, and from the model's text back to that type."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from pydantic import BaseModel, ValidationError

from breakswhen.engines.request import ReplyT
from breakswhen.secrets import Masker

_THOUGHTS_OPEN = re.compile(r"\s*<think(?:ing)?>")
_THOUGHTS_CLOSE = re.compile(r"</think(?:ing)?>")
_MOST_TAGS = 50
_OPENING = re.compile(r"^[ \t\ufeff]*(?:```\w*[ \t]*)?(?=\{)", re.MULTILINE)


class Unusable(ValueError):
    """The text is not a reply of the wanted type. The message completes "the reply ..."."""


def strict_schema(reply_type: type[BaseModel]) -> dict[str, Any]:
    """A reply type's JSON schema.

    Every field required and no other allowed, which is what providers can enforce.
    """

    def closed(node: dict[str, Any]) -> dict[str, Any]:
        node = _without(node, "title", "default")
        if "properties" not in node:
            return node
        return node | {"required": list(node["properties"]), "additionalProperties": False}

    return _each_node(reply_type.model_json_schema(), closed)


def plain_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """A JSON schema without pydantic's titles, which cost tokens and only repeat the names."""
    return _each_node(schema, lambda node: _without(node, "title"))


def extract(text: str, masker: Masker) -> str:
    """The JSON object in `text`, without thoughts, fences or talk around it, and with its strings masked."""
    problem = "holds no JSON object" if text.strip() else "is empty"
    for candidate in _after_thoughts(text):
        end = candidate.rfind("}") + 1
        if (opening := _OPENING.search(candidate)) and not _THOUGHTS_CLOSE.search(candidate, end):
            try:
                fields = json.loads(candidate[opening.end() : end], strict=False, object_pairs_hook=_unique)
                # Masked after decoding: an escape could hide a secret, and a mask could break an escape.
                return json.dumps(masker.mask_within(fields))
            except (ValueError, RecursionError) as error:
                problem = str(error) if isinstance(error, Unusable) else "is not valid JSON"
    raise Unusable(problem)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, and refuse a key that stands twice.

    Otherwise the last value would win, and an empty list could replace the findings.
    """
    if len(fields := dict(pairs)) < len(pairs):
        raise Unusable("has a key twice")
    return fields


def _after_thoughts(text: str) -> Iterator[str]:
    """Each place where the reply may start. The opening tag can be missing, and code can hold either tag."""
    if not _THOUGHTS_OPEN.match(text):
        yield text
    yield from (text[tag.end() :] for tag in islice(_THOUGHTS_CLOSE.finditer(text), _MOST_TAGS))


def validate(text: str, reply_type: type[ReplyT]) -> ReplyT:
    try:
        return reply_type.model_validate_json(text)
    except ValidationError as error:
        raise Unusable(f"does not fit its schema ({problem_in(error)})") from error


def problem_in(error: ValidationError) -> str:
    first = error.errors()[0]
    return ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))


def _without(node: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in node.items() if key not in keys}


def _each_node(node: dict[str, Any], change: Callable[[dict[str, Any]], dict[str, Any]]) -> dict[str, Any]:
    children: dict[str, Any] = {}
    for key, value in node.items():
        if key in ("properties", "$defs"):
            children[key] = {name: _each_node(child, change) for name, child in value.items()}
        elif key == "anyOf":
            children[key] = [_each_node(child, change) for child in value]
        elif key == "items":
            children[key] = _each_node(value, change)
    return change(node | children)
