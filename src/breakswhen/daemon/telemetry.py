"""A span for each run, sent only to an endpoint that the host names."""

from collections.abc import Iterator
from contextlib import contextmanager

from breakswhen.daemon.audit import Entry, Recorder
from breakswhen.daemon.logs import clean
from breakswhen.errors import UsageError
from breakswhen.secrets import Masker
from breakswhen.settings.daemon import Telemetry

_DETAILS = ("url", "detail")


@contextmanager
def spans(settings: Telemetry, masker: Masker) -> Iterator[Recorder]:
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ModuleNotFoundError as error:
        remedy = "install it with `pip install 'breakswhen[otel]'`"
        raise UsageError("`daemon.telemetry` needs the `otel` extra", remedy=remedy) from error

    # Not the global provider, which would also collect whatever our libraries choose to trace.
    provider = TracerProvider(resource=Resource({"service.name": "breakswhen"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(settings.endpoint)))

    def record(started: float, ended: float, entry: Entry) -> None:
        attributes = {
            f"breakswhen.{name}": clean(value, masker) if isinstance(value, str) else value
            for name, value in entry.items()
            if value is not None and (settings.detail or name not in _DETAILS)
        }
        span = provider.get_tracer(__name__).start_span(
            "run", attributes=attributes, start_time=int(started * 1e9)
        )
        span.end(int(ended * 1e9))

    try:
        yield record
    finally:
        provider.shutdown()
