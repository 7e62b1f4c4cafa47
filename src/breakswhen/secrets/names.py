"""What a name says about the value that it is given."""

import re
from enum import IntEnum
from functools import lru_cache

KEYWORD = (
    r"(?:pass|pwd|pw\b|psk|secret|token|key|auth|cred|salt|pepper|hmac|sig|sess|cookie|bearer|jwt|_pat\b)"
)
"""Every name that `sensitivity` counts holds one of these, in some letter case."""
PASSWORD_KEYWORD = (
    r"(?:pass(?:word|wd|phrase|code|\b|_)|pwd|pw\b|psk|secret|masterauth"
    r"|(?:api|signing|encryption|jwt|hmac|shared)[_.-]?key)"
)
"""The same for the names that make a plain word secret."""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PASSWORD = re.compile(
    r"(?:pass ?(?:word|wd|phrase|code)s?"
    r"|(?:\b|db|root|bind|admin|user|store|key|require|ssh|smtp)(?:pass|pwd?)"
    r"|psk|masterauth"
    r"|(?:^|jwt|client|app|api|session|signing|webhook|cookie|auth|shared|consumer|token) ?secret"
    r"|(?:api|secret|secret access|signing|encryption|jwt|hmac|pre ?shared) ?key(?: base)?)$"
)
_CREDENTIAL = re.compile(
    r"(?:(?:access|private|master|licen[cs]e|client|auth|account|subscription|app|application|consumer|service"
    r"|shared|aes|crypto|admin|webhook) ?key|token|cred(?:ential)?s?|secrets?|authorization|pepper)$"
)
_FOR_SOMETHING = re.compile(r"\b(?:password|api key) (?:for )?\w+$")
_RELATED = re.compile(
    r"password|secret|token|apikey|credential|sess(?:ion)? ?id"
    r"|\b(?:keys?|pass|pwd|auth|salt|hmac|sig|session|cookie|bearer|jwt|pat)\b"
)
_QUALIFIER = re.compile(
    r"(?: (?:value|val|str|string|text|plain|plaintext|raw|bytes|b|base|hex|data|prod|production|dev|staging"
    r"|test|live|default|old|new|v|confirm|confirmation|admin|root|db|equals))+$"
)
_ABOUT_A_SECRET = re.compile(
    r"(?:(?<!session)(?<!sess) ids?"
    r"|\b(?:names?|file|path|dir|url|uri|endpoint|type|kind|field|label|header|prefix|pattern|regex|re|format"
    r"|length|size|env|var|ref|arn|algorithm|alg|method|class|chars|alphabet|error|message|fingerprint|sha"
    r"|digest|checksum))$"
    r"|\b(?:pub|public|publishable|cache|primary|foreign|sort|partition|idempotency|gpg|site) ?key"
    r"|\b(?:existing|from|kube|tls|pull|cert|config|state) secret"
    r"|\b(?:page|next|continuation|sync|pad|eos|bos|unk|sep|cls|mask) token"
    r"|\b(?:first|second|last|next|single|multi|render|one|two|by|low|high|to|should|assert|tests?|on) pass$"
)


class Sensitivity(IntEnum):
    """Which values a name makes secret."""

    NONE = 0
    RANDOM = 1
    """Only what looks generated, as for `key`."""
    MIXED = 2
    """Also what mixes letters with digits or signs, as for `token`."""
    ANY = 3
    """Also a plain word, as for `password`."""


def words(name: str) -> list[str]:
    """The lower-case words of an identifier in any convention."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=16_384)
def sensitivity(name: str) -> Sensitivity:
    last = name.rpartition(".")[2]
    phrase = _QUALIFIER.sub("", " ".join(words(name)))
    if _ABOUT_A_SECRET.search(phrase) or name in ("PWD", "OLDPWD"):
        return Sensitivity.NONE
    if _PASSWORD.search(phrase):
        # These are as often a test's result, and the name of an entry in Kubernetes.
        return Sensitivity.MIXED if last in ("PASS", "Pass", "secretKey") else Sensitivity.ANY
    if name.endswith("_SECRET"):
        return Sensitivity.ANY
    if _CREDENTIAL.search(phrase) or _FOR_SOMETHING.search(" ".join(words(last))):
        return Sensitivity.MIXED
    return Sensitivity.RANDOM if _RELATED.search(phrase) else Sensitivity.NONE
