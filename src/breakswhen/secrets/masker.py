"""The one masker of a run, which every text passes through on its way out."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import is_dataclass, replace
from enum import Enum
from typing import Any, TypeVar, cast

from breakswhen.secrets.context import context_spans
from breakswhen.secrets.names import Sensitivity, sensitivity
from breakswhen.secrets.tokens import token_spans
from breakswhen.secrets.values import is_secret

MASK = "MASKED_SECRET"

T = TypeVar("T")

_KEY_VARIABLE = re.compile(r"(?i)(?:KEY|TOKEN|SECRET|PASSWORD|TOKEN_BEDROCK)$")
_OUR_VARIABLE = re.compile(r"(?:_API_KEY|^(?:GH|GITHUB|GITLAB|GITEA)_TOKEN|^BREAKSWHEN_\w+|_BEDROCK)$")
_SHORTEST_KEY = 12
"""A shorter value is a placeholder such as "dummy", and masking it would mangle ordinary words."""
_SHORTEST_LEARNT = 8


class Masker:
    """Masks secrets by shape and by context, our own keys, and the values that other detectors found."""

    def __init__(self, own_keys: Iterable[str] = ()) -> None:
        self._own_keys: frozenset[str] = frozenset()
        self._learnt: frozenset[str] = frozenset()
        self.add_keys(*own_keys)
        self.study: Callable[[Mapping[str, bytes]], bool] = lambda files: True
        """Learns from files outside the reviewed trees, by the run's other detector. False if that fails."""

    @classmethod
    def for_environment(cls, environ: Mapping[str, str]) -> "Masker":
        return cls(value.strip() for name, value in environ.items() if _holds_key(name, value.strip()))

    def knowing(self, *keys: str) -> "Masker":
        """A copy with more keys of our own. What either learns later, the other does not."""
        copy = Masker((*self._own_keys, *keys))
        copy.learn(self._learnt)
        return copy

    def add_keys(self, *keys: str) -> None:
        self._own_keys |= {key for key in keys if len(key) >= _SHORTEST_KEY}

    def learn(self, values: Iterable[str]) -> None:
        """Mask these from now on, wherever they stand."""
        self._learnt |= {value for value in values if len(value) >= _SHORTEST_LEARNT and value not in MASK}

    def holds_own_key(self, text: str) -> bool:
        return any(key in text for key in self._own_keys)

    def mask(self, text: str) -> str:
        # One mask can change how its neighbour reads, and masking a second time must change nothing.
        data, masked = b"", text.encode(errors="replace")
        while masked != data:
            data, masked = masked, self._mask_once(masked)
        return masked.decode(errors="replace")

    def _mask_once(self, data: bytes) -> bytes:
        # The mask holds the word "secret", which must not make a secret of what follows it.
        neutral = data.replace(MASK.encode(), b"X" * len(MASK))
        spans = [
            *self._known_spans(data),
            *(span[:2] for span in token_spans(neutral)),
            *context_spans(neutral),
        ]
        parts, position = [], 0
        for start, end in sorted(spans):
            if start >= position:
                parts += [data[position:start], MASK.encode()]
            parts.append(b"\n" * data.count(b"\n", max(start, position), end))
            position = max(position, end)
        return b"".join([*parts, data[position:]])

    def mask_within(self, value: T) -> T:
        """`value` with all of its text masked, through dataclasses, mappings and sequences."""
        masked: Any = value
        if isinstance(value, str) and not isinstance(value, Enum):
            masked = self.mask(value)
        elif is_dataclass(value) and not isinstance(value, type):
            masked = replace(value, **{name: self.mask_within(item) for name, item in vars(value).items()})
        elif isinstance(value, Mapping):
            masked = dict(map(self.mask_within, value.items()))
        elif isinstance(value, tuple | list):
            masked = tuple(map(self.mask_within, value))
        return cast(T, masked)

    def _known_spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        for known in self._own_keys | self._learnt:
            value, end = known.encode(errors="replace"), 0
            while (start := data.find(value, end)) >= 0:
                yield start, (end := start + len(value))


def _holds_key(name: str, value: str) -> bool:
    """A name such as SONAR_PROJECT_KEY often holds an ordinary word, which the code also uses."""
    if not _KEY_VARIABLE.search(name):
        return False
    return bool(_OUR_VARIABLE.search(name)) or is_secret(value, max(sensitivity(name), Sensitivity.RANDOM))
