"""Reading a model's text as an answer, or as a request for looks."""

import json
from dataclasses import dataclass
from typing import Any

from breakswhen.engines import schema
from breakswhen.engines.engine import Turn
from breakswhen.engines.looks import read_look
from breakswhen.findings import Look
from breakswhen.secrets import Masker


@dataclass(frozen=True)
class ParsedReply:
    """A usable reply. It holds either looks or an answer."""

    text: str
    """Its JSON, masked."""
    looks: tuple[Look | None, ...] = ()
    """None stands for an entry that cannot be read."""
    answer: Any = None
    """An instance of the request's reply type."""


def parse(text: str, turn: Turn, masker: Masker) -> ParsedReply:
    """Read a model's text as an answer or as looks. Raises `schema.Unusable`."""
    text = schema.extract(text, masker)
    fields = json.loads(text)
    if turn.prompt.rounds is not None and (asked := fields.pop("looks", None)):
        looks = tuple(map(read_look, asked if isinstance(asked, list) else [asked]))
        if not turn.may_look:
            raise schema.Unusable("asks for looks, though none are left")
        if not any(looks):
            raise schema.Unusable("asks for looks that cannot be read")
        return ParsedReply(text, looks)
    if not fields:
        raise schema.Unusable("is an empty object")
    return ParsedReply(text, answer=schema.validate(json.dumps(fields), turn.prompt.reply_type))
