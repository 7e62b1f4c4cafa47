"""Histories and reviews as versioned JSON, and where a local review keeps its rounds."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Literal, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from breakswhen.cache import Cache, digest
from breakswhen.change import Change
from breakswhen.findings import History
from breakswhen.settings import Settings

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


@dataclass(frozen=True)
class LocalRounds:
    """The history of one line of work, such as a branch, in the user's cache."""

    change: Change
    settings: Settings
    line_of_work: str

    def recall(self) -> History:
        """The history of this very change, or else the latest, if that was of the same files."""
        if not self.settings.cache:
            return History()
        exact, latest = map(Cache(self.settings.cache_dir).get, self._keys)
        history = load(History, exact or latest) or History()
        related = exact or any(entry.path in history.seen for entry in self.change.entries)
        return history if related else History()

    def remember(self, history: History) -> bool:
        """False if the cache cannot be written."""
        if not (self.settings.cache and history.key):
            return True
        data = dump(history)
        # A secret can stand in a file's name, which would be of no use masked. The replies are still stored.
        if self.change.head.masker.mask(data.decode()) != data.decode():
            return True
        return all(Cache(self.settings.cache_dir).put(key, data) for key in self._keys)

    @property
    def _keys(self) -> tuple[str, str]:
        trees, models = (self.change.base.oid, self.change.head.oid), self.settings.model
        return digest("rounds", models, self.line_of_work, trees), digest("rounds", models, self.line_of_work)
