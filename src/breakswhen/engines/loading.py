"""Importing an engine, which for one that needs an SDK is most of a review's own running time."""

import gc
import pkgutil
import threading
from collections.abc import Callable, Mapping
from functools import cache

from breakswhen.engines.engine import Engine
from breakswhen.engines.providers import Endpoint
from breakswhen.errors import UsageError
from breakswhen.settings import Settings

Maker = Callable[[Endpoint, Settings, Mapping[str, str]], Engine]

_ENGINES = {
    "anthropic": "library.anthropic:Anthropic",
    "openai": "library.openai:OpenAI",
    "azure": "library.openai:Azure",
    "openai-compatible": "library.openai:Compatible",
    "google": "library.google:Google",
    "vertex": "library.google:Vertex",
    "bedrock": "library.bedrock:Bedrock",
    "ollama": "ollama:Ollama",
    "claude-cli": "programs.claude:Claude",
    "codex-cli": "programs.codex:Codex",
    "command": "programs.command:Command",
    "spool": "spool:Spool",
}
_importing = threading.Lock()


def load(kind: str) -> Maker:
    with _importing:
        return _import(kind)


@cache
def _import(kind: str) -> Maker:
    # An SDK builds a million lasting objects. Sweeping them again and again nearly doubles its import.
    gc.disable()
    try:
        maker: Maker = pkgutil.resolve_name(f"{__package__}.{_ENGINES[kind]}")
    except ImportError as error:
        if kind != "bedrock":
            raise
        raise UsageError(
            "Bedrock's SDK is not installed", remedy="reinstall with the extra `bedrock`"
        ) from error
    finally:
        gc.freeze()
        gc.enable()
    return maker
