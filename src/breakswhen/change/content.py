"""A file's bytes as text. Diffs, looks, masks, checks and fixes all decode here, so their lines agree."""

import codecs
import io
import re
import tokenize
from collections.abc import Sequence
from contextlib import suppress

from breakswhen.change.notebook import cell_lines
from breakswhen.secrets import Masker

Lines = Sequence[str]

SAMPLE_BYTES = 8_000
"""How much of a file tells what kind it is."""
LINE_BREAK = " ⏎ "
"""Stands between lines of a notebook's cell that share one line of the file."""

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_WIDE = {"\ufeff".encode(name): name for name in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")}
_MAY_DECLARE_ENCODING = re.compile(r"(?:\.(?:py[iwx]?|rb)|(?:^|/)[^./]+)\Z", re.IGNORECASE)


def encoding_of(path: str, data: bytes) -> str:
    """The codec that a byte order mark or a script's `coding:` line names. A mark decodes to U+FEFF."""
    if _MAY_DECLARE_ENCODING.search(path) and b"coding" in data[:SAMPLE_BYTES]:
        # tokenize gives up at a first line that is not UTF-8, and Python itself does not.
        opening = (line.decode("ascii", "ignore").encode() for line in io.BytesIO(data[:SAMPLE_BYTES]))
        with suppress(SyntaxError, LookupError, UnicodeError):
            name = codecs.lookup(tokenize.detect_encoding(opening.__next__)[0]).name
            if b"a\n".decode(name, "replace") == "a\n" and not data.startswith(codecs.BOM_UTF8):
                return name
    return _wide_encoding(data) or "utf-8"


def _wide_encoding(data: bytes) -> str | None:
    marked = (name for mark, name in _WIDE.items() if data.startswith(mark) and b"\0" in data[:SAMPLE_BYTES])
    return next(marked, None)


def as_utf8(path: str, data: bytes) -> bytes:
    """The whole file, unmasked, with its line endings. A file that names no other encoding is unchanged."""
    encoding = encoding_of(path, data)
    return data if encoding == "utf-8" else data.decode(encoding, "replace").encode(errors="replace")


def in_encoding_of(path: str, original: bytes, edited: bytes) -> bytes:
    """An edit of `as_utf8(path, original)`, to be saved. Raises `UnicodeError` rather than lose a byte."""
    encoding = encoding_of(path, original)
    if encoding == "utf-8":
        return edited
    if original.decode(encoding).encode(encoding) != original:
        raise UnicodeError(f"{encoding} would spell some of its characters differently")
    return edited.decode().encode(encoding)


def is_binary(data: bytes) -> bool:
    """Whether the bytes are not text.

    git calls a file binary for one NUL, which would let one byte in a comment hide a source file.
    """
    sample = data[:SAMPLE_BYTES]
    if b"\0" not in sample:
        return sample.startswith(b"%PDF-") and not data.isascii()
    text = sample.decode(_wide_encoding(sample) or "utf-8", "replace")
    return text.count("\0") + text.count("\ufffd") > 1 + len(text) // 100


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def _text(path: str, data: bytes) -> str:
    return as_utf8(path, data).decode("utf-8-sig", "replace")


def masked_lines(path: str, data: bytes, masker: Masker) -> Lines:
    """What a model may see of a file. Line N is at index N - 1, without its ending.

    Of a notebook that is its cells' source, each line where the file has it. Its other lines are empty.
    """
    if (cells := notebook_lines(path, data, masker)) is None:
        return _split(masker.mask(_text(path, data)))
    return tuple(cells.get(number, "") for number in range(1, len(unmasked_lines(path, data)) + 1))


def text_of(path: str, data: bytes) -> str | None:
    """The text that `masked_lines` masks, for a quick search on this machine. None for a binary file."""
    if is_binary(data):
        return None
    cells = notebook_lines(path, data)
    return _text(path, data) if cells is None else "\n".join(cells.values())


def unmasked_lines(path: str, data: bytes) -> Lines:
    """The file's own lines, for checks on this machine only."""
    return _split(_text(path, data))


def _split(text: str) -> Lines:
    # str.splitlines() also breaks at form feeds, which would shift every later line number.
    return tuple(text.replace("\r\n", "\n").removesuffix("\n").split("\n")) if text else ()


def notebook_lines(path: str, data: bytes, masker: Masker | None = None) -> dict[int, str] | None:
    """The lines of a notebook's cells, in order, by the file's line number. None for any other file."""
    if not is_notebook(path) or (cells := cell_lines(_text(path, data))) is None:
        return None
    source = "\n".join(line for _, line in cells)
    grouped: dict[int, list[str]] = {}
    for (number, _), line in zip(
        cells, (masker.mask(source) if masker else source).split("\n"), strict=False
    ):
        grouped.setdefault(number, []).append(line)
    return {number: LINE_BREAK.join(lines) for number, lines in grouped.items()}
