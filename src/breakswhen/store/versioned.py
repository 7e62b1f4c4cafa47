"""Values as versioned JSON, for stores whose entries may lapse."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Literal, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")


@dataclass(frozen=True)
class _Stored(Generic[T]):
    format: Literal[1]
    value: T


def dump(value: object) -> bytes:
    return _adapter(cast(Hashable, type(value))).dump_json(_Stored(1, value), exclude_defaults=True)


def load(kind: type[T], data: bytes | str | None) -> T | None:
    """What `dump` wrote, or None for anything else."""
    try:
        return cast(T, _adapter(cast(Hashable, kind)).validate_json(data or b"").value)
    except ValidationError:
        return None


@cache
def _adapter(kind: Hashable) -> TypeAdapter[_Stored[Any]]:
    return TypeAdapter(_Stored[kind])  # type: ignore[valid-type]
