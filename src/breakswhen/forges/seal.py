"""A signature under our own comments, for forges whose API does not say who edited one.

Its key is the token, so whoever can edit the comment but cannot post as us cannot renew it.
"""

import hmac
import re

from breakswhen.forges.values import Account

UNKNOWN_EDITOR = Account(0, "someone")
_SEALED = re.compile(r"(.*)\n\n<!-- seal ([0-9a-f]{32}) -->\s*", re.DOTALL)


def sealed(body: str, place: str, token: str) -> str:
    """`body` with a hidden last line, which is valid only on the pull request named by `place`."""
    text = body.replace("\r", "").strip()  # As a forge would store it.
    return f"{text}\n\n<!-- seal {_signature(text, place, token)} -->"


def unsealed(body: str, place: str, token: str) -> tuple[str, bool]:
    """`body` without its seal, and whether it is just as we wrote it."""
    if not (match := _SEALED.fullmatch(body)):
        return body, False
    return match[1], hmac.compare_digest(match[2], _signature(match[1], place, token))


def claims_to_be_ours(body: str) -> bool:
    """With a personal token, our account writes comments of its own too, which start with no tag."""
    return body.startswith("<!-- breakswhen")


def _signature(text: str, place: str, token: str) -> str:
    message = f"breakswhen\n{place.lower()}\n{text}".encode(errors="replace")
    return hmac.new(token.encode(), message, "sha256").hexdigest()[:32]
