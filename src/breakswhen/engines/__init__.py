"""Models of every kind, behind one gateway that masks, caps, retries and remembers."""

from breakswhen.engines.engine import Completion, Engine, Turn, as_text
from breakswhen.engines.gateway import Gateway, Panel
from breakswhen.engines.model import Model
from breakswhen.engines.request import (
    Answer,
    CannotLook,
    LookSource,
    ModelError,
    QuotaError,
    Request,
    TooLong,
)

__all__ = [
    "Answer",
    "CannotLook",
    "Completion",
    "Engine",
    "Gateway",
    "LookSource",
    "Model",
    "ModelError",
    "Panel",
    "QuotaError",
    "Request",
    "TooLong",
    "Turn",
    "as_text",
]
