"""Models of every kind, behind one gateway that masks, caps, retries and remembers."""

from breakswhen.engines.engine import Completion, Engine, Turn, as_text
from breakswhen.engines.gateway import Gateway, Panel
from breakswhen.engines.model import Model
from breakswhen.engines.request import (
    Answer,
    CannotLook,
    Looker,
    ModelError,
    QuotaError,
    Request,
    TooLong,
    Tools,
)

__all__ = [
    "Answer",
    "CannotLook",
    "Completion",
    "Engine",
    "Gateway",
    "Looker",
    "Model",
    "ModelError",
    "Panel",
    "QuotaError",
    "Request",
    "TooLong",
    "Tools",
    "Turn",
    "as_text",
]
