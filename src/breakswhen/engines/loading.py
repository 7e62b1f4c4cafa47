"""Importing an engine, which for one that needs an SDK is most of a review's own running time."""

import gc
import pkgutil
import threading
from collections.abc import Mapping

from breakswhen.engines.engine import Engine
from breakswhen.engines.providers import Endpoint
from breakswhen.errors import UsageError
from breakswhen.settings import Settings

_importing = threading.Lock()


def load_engine(endpoint: Endpoint, settings: Settings, environ: Mapping[str, str]) -> Engine:
    """Import the engine of a provider. It blocks while an SDK is imported."""
    if endpoint.engine:
        return endpoint.engine
    with _importing:
        # An SDK builds a million lasting objects. Sweeping them again and again nearly doubles its import.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            engine_class = pkgutil.resolve_name(f"{__package__}.{endpoint.provider.engine}")
        except ImportError as error:
            if endpoint.kind != "bedrock":
                raise
            remedy = "reinstall with the extra `bedrock`"
            raise UsageError("Bedrock's SDK is not installed", remedy=remedy) from error
        finally:
            if was_collecting:
                gc.enable()
    engine: Engine = engine_class(endpoint, settings, environ)
    return engine
