"""A signature under our own comments, for forges whose API does not say who edited one.

Its key is the token, so whoever can edit the comment but cannot post as us cannot renew it.
"""

import hmac
import re
from dataclasses import dataclass

from breakswhen.forges.values import Account

UNKNOWN_EDITOR = Account(0, "someone")
OTHER_TOKEN = Account(0, "another token")
"""Stands as the editor of a comment whose seal says that it was made with another token."""
_SEALED = re.compile(r"(.*)\n\n<!-- seal ([0-9a-f]{8}) ((?:[0-9a-f]{2})+) ([0-9a-f]{32}) -->\s*", re.DOTALL)


@dataclass(frozen=True)
class Unsealed:
    """A comment's text without its seal, and what the seal tells."""

    text: str
    place: str | None = None
    """The pull request that we wrote just this text for, in lower case. None if the seal does not hold."""
    has_other_token: bool = False


def sealed(body: str, place: str, token: str) -> str:
    """`body` with a hidden last line, which signs it for the pull request named by `place`."""
    text = body.replace("\r", "").strip()  # As a forge would store it.
    where = place.lower().encode().hex()  # Or the forge would take it for a reference.
    return f"{text}\n\n<!-- seal {_name_of(token)} {where} {_signature(text, where, token)} -->"


def unsealed(body: str, token: str) -> Unsealed:
    """Take the seal off `body`, and check it."""
    if not (match := _SEALED.fullmatch(body)):
        return Unsealed(body)
    text, name, where, signature = match.groups()
    if hmac.compare_digest(signature, _signature(text, where, token)):
        return Unsealed(text, bytes.fromhex(where).decode())
    return Unsealed(text, has_other_token=name != _name_of(token))


def claims_to_be_ours(body: str) -> bool:
    """Whether `body` starts with one of our hidden tags."""
    # With a personal token, our account writes comments of its own too, which start with no tag.
    return body.startswith("<!-- breakswhen")


def _name_of(token: str) -> str:
    return _signature("", "", token)[:8]


def _signature(text: str, place: str, token: str) -> str:
    message = f"breakswhen\n{place}\n{text}".encode(errors="replace")
    return hmac.new(token.encode(), message, "sha256").hexdigest()[:32]
