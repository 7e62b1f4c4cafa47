"""Finding secret values in text, and masking them without moving a line or breaking syntax."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, is_dataclass, replace
from enum import Enum
from typing import Any, TypeVar, cast

import re2

MASK = "MASKED_SECRET"

T = TypeVar("T")

_PRIVATE_KEY = "a private key"
_ASSIGNED = r"""["']?\]?\s*(?::\s*\w+\s*=|:=|=>|[:=,])\s*[bru]?["'`]?"""

# The one group of each pattern is the value. A kind of None is a guess: masked, but never reported.
_PATTERNS: tuple[tuple[str | None, str], ...] = (
    ("an AWS access key id", r"((?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16})\b"),
    ("an AWS secret key", r"(?i:aws.{0,12}secret\w{0,12}|secret.?access.?key)" + _ASSIGNED + r"([\w/+]{40})"),
    ("a GitHub token", r"(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,})"),
    ("an Anthropic key", r"(sk-ant-[\w-]{20,})"),
    ("an OpenAI key", r"(?:\b|\\n)(sk-(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|sk-[A-Za-z0-9]{32,})"),
    ("a Google key", r"(AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{40,})"),
    ("a Slack token", r"(xox[abeprs]-\d[\w-]{9,}|xapp-\d-[\w-]{20,})"),
    ("a Slack webhook", r"hooks\.slack\.com/services/(T\w+/B\w+/\w{20,})"),
    ("a Stripe key", r"\b([sr]k_live_[A-Za-z0-9]{20,})"),
    ("a registry token", r"\b(npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,}|glpat-[\w-]{20,}|hf_[A-Za-z]{34})\b"),
    (None, r"(eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]{8,})"),
    # A password that starts like an interpolation is code, which the model needs to see.
    (None, r"""\w://[^\s:/@"'`]*:((?:[^\s/@"'`{<$%#]|%[0-9A-F]{2}|#[^{\s])[^\s/"'`{]*)@[\w\[$%{]"""),
    (
        None,
        r"""(?i:secret|passw(?:or)?d|token|api.?key)["']?\s*[:=]\s*["']([\w/+=-]{7,}\d[\w/+=-]{8,})["']""",
    ),
)
_ANY_SECRET = re2.compile("|".join(pattern for _, pattern in _PATTERNS).encode())
_KEY_BLOCK = re2.compile(rb"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END |\z)")
_KEY_TAIL = re2.compile(
    rb"((?:[A-Za-z0-9+/=]{60,}\s+)+(?:[A-Za-z0-9+/=]+\s+)?)-----END [A-Z0-9 ]*PRIVATE KEY"
)
"""What a hunk's context or the last lines of a log show of a key."""
_KEY_PIECE = re2.compile(rb"\\[rn]|([A-Za-z0-9+/][A-Za-z0-9+/=]+)")
_KEY_GLUE = re2.compile(rb"""(?:\\[rn]|[\s"'`+,.#*>\\])*""")
_KEY_VARIABLE = re2.compile(r"(?i)(?:KEY|TOKEN|SECRET|PASSWORD|TOKEN_BEDROCK)$")
_SHORTEST_OWN_KEY = 12
"""A shorter value is a placeholder such as "dummy", and masking it would mangle ordinary words."""


@dataclass(frozen=True)
class Secret:
    """Where a secret of a recognised kind starts. It does not hold the value."""

    kind: str
    line: int
    digest: int
    """Tells one value from another within this process."""


@dataclass(frozen=True, repr=False)
class Masker:
    """Masks secrets of known shapes, and the exact values of our own keys."""

    own_keys: frozenset[str] = frozenset()

    @classmethod
    def for_environment(cls, environ: Mapping[str, str]) -> "Masker":
        values = (value.strip() for name, value in environ.items() if _KEY_VARIABLE.search(name))
        return cls().knowing(*values)

    def knowing(self, *keys: str) -> "Masker":
        return Masker(self.own_keys | {key for key in keys if len(key) >= _SHORTEST_OWN_KEY})

    def holds_own_key(self, text: str) -> bool:
        return any(key in text for key in self.own_keys)

    def mask(self, text: str) -> str:
        for key in sorted(self.own_keys, key=len, reverse=True):
            text = text.replace(key, MASK + "\n" * key.count("\n"))
        data = text.encode(errors="replace")
        kept, position = [], 0
        for start, end, _ in sorted(_spans(data), key=lambda span: span[:2]):
            if start >= position:
                kept.append(data[position:start])
            position = max(position, end)
        return MASK.encode().join([*kept, data[position:]]).decode(errors="replace")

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


def find_secrets(data: bytes) -> Iterator[Secret]:
    """Secrets that are certain enough to report, in order. Providers' documented examples are not."""
    line, position = 1, 0
    for start, end, kind in sorted(_spans(data), key=lambda span: span[:2]):
        value = data[start:end]
        if kind and b"EXAMPLE" not in value and len(set(value)) > 8:
            line, position = line + data.count(b"\n", position, start), start
            yield Secret(kind, line, hash(value))


def _spans(data: bytes) -> Iterator[tuple[int, int, str | None]]:
    for match in _ANY_SECRET.finditer(data):
        yield *match.span(match.lastindex), _PATTERNS[match.lastindex - 1][0]
    for block in _KEY_BLOCK.finditer(data):
        for index, (start, end) in enumerate(_key_material(data, *block.span(1))):
            yield start, end, _PRIVATE_KEY if index == 0 else None
    for tail in _KEY_TAIL.finditer(data) if b"PRIVATE KEY" in data else ():
        yield from ((start, end, None) for start, end in _key_material(data, *tail.span(1)))


def _key_material(data: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The base64 in a key block. Masking all of the block would let two markers hide the code between."""
    previous_end = start
    for piece in _KEY_PIECE.finditer(data, start, end):
        if not piece.lastindex:
            continue
        first, last = piece.span()
        is_tail = previous_end > start and _KEY_GLUE.fullmatch(data, last, end)
        follows = (last - first >= 16 or is_tail) and _KEY_GLUE.fullmatch(data, previous_end, first)
        if last - first >= 60 or follows:
            previous_end = last
            yield first, last
