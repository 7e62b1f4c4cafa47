"""Dividing a change into units, each of which fits one request and stays the same while others are edited."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import PurePosixPath

from breakswhen.budget import estimate_tokens
from breakswhen.change import FileChange, Hunk
from breakswhen.evidence import Parts

UNIT_TOKENS = 24_000
"""The most diff in one request, however large the window: a model's attention thins before it is full."""

_TOKENS_OF_A_GUTTER = 2
_TOKENS_OF_CONTEXT = 50


@dataclass(frozen=True)
class _Block:
    """Hunks that are never parted: a whole file, or one hunk of a file that is too large."""

    file: FileChange
    hunks: Sequence[Hunk]
    tokens: int


def split(files: Iterable[FileChange], tokens: int) -> list[Parts]:
    """Units of at most `tokens` of diff. A file that fits a unit stays whole, and so mostly does a folder."""
    blocks: list[_Block] = []
    for file in sorted(files, key=lambda file: file.path):
        apart = _blocks({file: file.hunks})
        total = sum(block.tokens for block in apart)
        blocks += [_Block(file, file.hunks, total)] if total <= tokens else apart
    return [_gathered(group) for group in _groups(blocks, tokens) if group]


def halves(parts: Parts) -> list[Parts]:
    """Two smaller units, or the same one if it is a single hunk."""
    blocks = _blocks(parts)
    middle = len(blocks) // 2
    return [_gathered(half) for half in (blocks[:middle], blocks[middle:]) if half]


def size(parts: Parts) -> int:
    """About how many tokens the diff alone takes."""
    return sum(block.tokens for block in _blocks(parts))


def _groups(blocks: Sequence[_Block], tokens: int) -> Iterator[Sequence[_Block]]:
    """Cut `blocks` into runs of at most `tokens`.

    Names pick each cut and sizes only bound it, so an edit seldom moves a file to another unit.
    """
    if len(blocks) < 2 or sum(block.tokens for block in blocks) <= tokens:
        yield blocks
        return
    loads = list(accumulate(1 << block.tokens.bit_length() for block in blocks))

    def cost(cut: int) -> tuple[int, int, int]:
        left, right = blocks[cut - 1], blocks[cut]
        imbalance = max(abs(2 * loads[cut - 1] - loads[-1]) - loads[-1] // 3, 0)
        shared_folders = len(_levels(left.file.path) & _levels(right.file.path))
        first_line = right.file.added(right.hunks[0])[:1] if left.file is right.file else ()
        return (
            imbalance,
            shared_folders,
            zlib.crc32(f"{right.file.path}{first_line}".encode(errors="replace")),
        )

    cut = min(range(1, len(blocks)), key=cost)
    yield from _groups(blocks[:cut], tokens)
    yield from _groups(blocks[cut:], tokens)


def _levels(path: str) -> set[PurePosixPath]:
    return {PurePosixPath(path), *PurePosixPath(path).parents}


def _blocks(parts: Parts) -> list[_Block]:
    blocks = []
    for file, hunks in parts.items():
        blocks += [_Block(file, (hunk,), _tokens(file, hunk)) for hunk in hunks]
        blocks += [] if hunks else [_Block(file, (), _TOKENS_OF_CONTEXT)]
    return blocks


def _tokens(file: FileChange, hunk: Hunk) -> int:
    text = "".join((*file.removed(hunk), *file.added(hunk)))
    return estimate_tokens(text) + _TOKENS_OF_A_GUTTER * hunk.size + _TOKENS_OF_CONTEXT


def _gathered(blocks: Sequence[_Block]) -> Parts:
    parts: dict[FileChange, list[Hunk]] = {}
    for block in blocks:
        parts.setdefault(block.file, []).extend(block.hunks)
    return parts
