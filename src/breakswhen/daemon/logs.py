"""Log lines as JSON. Outside text is masked, bounded and escaped, so it cannot forge a line."""

import json
import logging
from collections.abc import Mapping
from datetime import UTC, datetime

from breakswhen.report import sanitize
from breakswhen.secrets import Masker

LONGEST_TEXT = 500


def json_line(fields: Mapping[str, object], masker: Masker) -> str:
    return json.dumps({name: clean(v, masker) if isinstance(v, str) else v for name, v in fields.items()})


def clean(text: str, masker: Masker) -> str:
    """`text`, masked and cut to `LONGEST_TEXT` characters."""
    # Masking comes first, because half of a secret is no longer recognised.
    masked = masker.mask(text)
    return masked if len(masked) <= LONGEST_TEXT else masked[: LONGEST_TEXT - 3] + "..."


def storable(text: str, masker: Masker) -> str:
    """`text` as one masked, bounded line that the database can hold."""
    # PostgreSQL takes no NUL in a text.
    return sanitize.line(clean(text, masker))


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


class Formatter(logging.Formatter):
    """Formats a record as a line of JSON. Fields are its one argument: `log.info("queued", {"job": key})`."""

    def __init__(self, masker: Masker) -> None:
        super().__init__()
        self._masker = masker

    def format(self, record: logging.LogRecord) -> str:
        line = {"time": timestamp(record.created), "level": record.levelname.lower()}
        line["event"] = record.getMessage()
        if record.exc_info:
            line["traceback"] = self._masker.mask(self.formatException(record.exc_info))[-LONGEST_TEXT:]
        return json_line(line | (dict(record.args) if isinstance(record.args, Mapping) else {}), self._masker)


def log_to_stderr(masker: Masker) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(masker))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.captureWarnings(True)
    logging.getLogger("breakswhen").setLevel(logging.INFO)
    # Finding no handler, DBOS would add one that writes plain text.
    logging.getLogger("dbos").addHandler(logging.NullHandler())
