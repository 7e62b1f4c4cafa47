"""Telling a secret value from a placeholder, a reference, a label or a piece of code."""

import re

from breakswhen.secrets.names import Sensitivity, words

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_HEX = re.compile(r"(?:0x)?(?=.*\d)(?=.*[a-f])[0-9a-f-]{16,}", re.IGNORECASE)
_PRONOUNCEABLE = re.compile(r"(?i)(?=.*[aeiou])(?!.*(?:[jqz]|[^aeiouy]{4}))[a-z]{4,}")
_UNPRONOUNCEABLE = re.compile(r"(?i)(?=.*[jqxz]).*[b-df-hj-np-tv-xz]{5}")
_NOT_A_VALUE = re.compile(
    r"""\$\{ | \$\( | \{\{ | \{% | <% | [#%]\{ | \{[\w.\[\]'"!:()]*\} | \\\( | %\(\w+\) | \$env:
    | ^\$[A-Za-z_][A-Za-z_]*\d?(?:$|[-./:>\[_]) | ^\$[A-Z_\d]+$ | [:/=\s_-]\$[A-Za-z_]+$
    | (?:^|\W)%[sdvqr]\b | ^%\w+(?:%$|\[)
    | ^@[\w.]+@$ | ^__\w+__$ | ^<.*>$ | ^\[.*\]$ | ^[@:][A-Za-z_.]+$ | ^--?[a-z-]+=?$
    | ^(?:~|\.\.?)?/[a-z_.-]+(?:/|$) | ^[A-Z]:\\ | ^[a-z][a-z+]*://
    | ^(?:arn|urn|env|file|vault|ssm): | ^ENC[\[(] | %7[Bb]
    | \w::[A-Z] | ^[a-z]+(?:\.[a-z_]+){2} | ^\$\. | ^\{\w+[\[.] | ^\$\$[A-Z_]+$ | %\d*[hl]*[xX]\b
    | ^[\w./-]+\.(?:pem|key|crt|pub|json|ya?ml|txt|[jt]sx?|py|go|html|png|svg|com|org|io|p12|jks)$
    | \.\.\. | \*\*\* | \\[dwsbx] | \[[\w^]-?\w-\w | ^\^ | ^sha\d+[-:] | ^ssh-\w+\s | ^pk_(?:live|test)_
    | (?i: xxxx | [_-]xxx | \byour | example | placeholder | change[_ -]?(?:me|this)
         | replace[_ -]?(?:me|this|with)
         | redacted | dummy | [_ -]here$ | ^todo )""",
    re.VERBOSE,
)
_ABOUT_SECRETS = re.compile(
    r"(?:new|old|db|user|api|access|auth|client|get)?"
    r"(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|cred(?:ential)?|auth\w*)s?"
    r"|passwort|kennwort|passe|wachtwoord|senha|contrasenya"
    r"|parola|salasana|heslo|adgangskode|passord|lozinka|geslo|sandi"
)
_COMMON = frozenset(
    """string str text bytes bool boolean true false none null nil undefined number object integer unknown
    required optional hidden include omit empty default value input disabled enabled always never prompt
    basic bearer plain hashed encrypted encoded decoded decrypted generated provided response result
    option argument parameter instead current previous original request options settings config unset
    typeof varchar query field other
    missing invalid valid error failed passed success name username email user login""".split()  # noqa: SIM905
)
_PROSE = re.compile(r"(?i)\b(?:the|a|an|is|are|to|of|for|or|and|not|no|be|must|in|with|if|de|enter)\b|[.:?]$")
_EXPRESSION = re.compile(r"[!&*@$:+-]*[A-Za-z_][\w$]*(?:(?:[?!]?\.|->|::)[\w$]+)*[?!]?(?:[(\[<{,|)=:+*/].*)?")
_BOAST = re.compile(r"(?i)(?:super|very|top|\bmy)[_-]?secret|^(?-i:[a-z]{20,})$")
_SIGN = re.compile(r"[!@#$%^&*~?+]")


def looks_random(value: str) -> bool:
    """Whether a machine made it. Letter case and digits alternate faster there than in any name."""
    pieces = _PIECE.findall(value)
    length = sum(map(len, pieces))
    if length < 12 or " " in value or not value.isascii() or len(set(value)) < 6:
        return False
    if _HEX.fullmatch(value) or (
        len(max(pieces, key=len)) >= 14 and _UNPRONOUNCEABLE.match(max(pieces, key=len))
    ):
        return True
    in_words = sum(len(piece) for piece in pieces if _PRONOUNCEABLE.fullmatch(piece))
    runs = len(re.findall("[A-Za-z0-9]+", value))
    is_choppy = length / len(pieces) < (3.3 if in_words else 4.5)
    return is_choppy and in_words < length * 0.55 and len(pieces) >= runs + 4


def looks_like_a_password(value: str) -> bool:
    """Whether it meets the usual rules for one, which names and numbers do not."""
    if _is_noise(value):
        return True
    if not re.fullmatch(r"[\w!@#$%^&*~?+.-]{8,64}", value, re.ASCII) or re.search(r"@[\w^~-]+\.\w", value):
        return False
    return all(re.search(kind, value) for kind in (r"\d", "[a-z]", "[A-Z]", _SIGN))


def is_secret(value: str, level: Sensitivity) -> bool:
    """Whether the literal `value` is a secret, under a name of this sensitivity."""
    if (
        not level
        or len(value) < 4
        or len(set(value)) < 3
        or (_NOT_A_VALUE.search(value) and not _is_noise(value))
    ):
        return False
    if looks_random(value) or looks_like_a_password(value):
        return True
    if level is Sensitivity.RANDOM or not re.search("[A-Za-z0-9]", value):
        return False
    if " " in value:
        is_phrase = re.fullmatch(r"[a-z]+(?: [a-z]+){2,}|[\w !]*\d[\w !]*", value, re.ASCII)
        return bool(level is Sensitivity.ANY and is_phrase and not (_PROSE.search(value) or is_label(value)))
    if re.search(r"\d", value) or _SIGN.search(value):
        if level is Sensitivity.MIXED and is_label(value) and not re.search(r"\d\d", value):
            return False
        return level is Sensitivity.ANY or (len(value) >= 8 and bool(re.search(r"[A-Za-z]", value)))
    if not re.fullmatch(r"[A-Za-z][A-Za-z._-]*", value) or re.fullmatch(r"[A-Z]+_[A-Z_]+", value):
        return False
    return bool(_BOAST.search(value)) or (level is Sensitivity.ANY and not is_label(value))


def is_label(value: str) -> bool:
    """Whether it speaks of a secret, as the name of a field, a variable or a type does."""
    parts = words(value)
    return bool(parts and _COMMON.issuperset(parts)) or any(map(_ABOUT_SECRETS.fullmatch, parts))


def names_the_same(name: str, value: str) -> bool:
    """Whether both are names for one thing, as in `signing_key = signingKeyV2`."""
    if not _EXPRESSION.fullmatch(value) or re.search(r"\d{3}$|\d!|@", value):
        return False
    return any(len(word) > 2 and word in words(name) for word in words(value))


def is_no_code(value: str, *, is_likely: bool) -> bool:
    """Whether text without quotes must be a literal. Where one `is_likely`, a weaker sign will do."""
    if looks_like_a_password(value) or (looks_random(value) and not re.match(r"[a-z_]{3,}[._]\w+\.", value)):
        return not re.fullmatch(r"[&*@$][A-Za-z_][\w.]*", value)
    if not is_likely or len(value) < 6 or re.match(r"-?0x|[\d\W]+[a-z]{0,2}$|[!&*]", value):
        return False
    if not _EXPRESSION.fullmatch(value):
        return bool(re.search(r"[\d!@#$%^&~]|-.*-", value))
    is_name = re.search(
        r"^[a-z_]+\d?\.|::|->|^(?:[A-Z\d]{,15}|[A-Z\d]*_[A-Z\d_]*)$|(?i:int|float|sha|base|utf|md|v)\d", value
    )
    return not is_name and bool(re.search(r"\d\d|\d[A-Za-z]" if is_label(value) else r"\d|!$", value))


def _is_noise(value: str) -> bool:
    """Whether it is a generated key full of signs, in which a pair such as `$(` means nothing."""
    return len(set("!@#%^&*") & set(value)) >= 3 and bool(re.fullmatch(r"[\w!@#$%^&*()=+-]{32,}", value))
