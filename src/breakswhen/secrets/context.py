"""Values that their context shows to be secrets."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import re2

from breakswhen.secrets import forms
from breakswhen.secrets.names import Sensitivity, sensitivity, words
from breakswhen.secrets.values import (
    is_label,
    is_no_code,
    is_secret,
    looks_like_a_password,
    looks_random,
    names_the_same,
)

Offsets = tuple[int, int]
FormReader = Callable[[bytes, Any], Offsets | None]
"""Gives the secret, if any, at a match of its form."""
FormTable = tuple[tuple[str, FormReader], ...]

_SAMPLE = 200
"""How much of a value without quotes is read before it is judged, which keeps the work linear."""
_QUOTED = re.compile(
    rb"""(?:[bruLN@]|u8)?(?:\\"(?P<escaped>[^"\n]*?)\\"|(?P<quote>"{3}|'{3}|["'`])"""
    rb"""(?P<plain>(?:\\.|(?!(?P=quote))[^\\\n])*)(?P=quote))(?!\w)"""
)
_BETWEEN_STRINGS = re.compile(rb"[\s,;)\]}]|[+.%&].*[\s+.(,]\Z")
_UNQUOTED = re.compile(rb"""(?:(?![&,][\w.-]+=|</|]]>)[^\s"'`\\;])+""")
_LINE_END = re.compile(rb"[ \t]*(?:\r?\n|\Z|\\n|#|\\\r?\n)")
_NAME_BACKWARDS = re.compile(rb"[\w.-]*")
_SCHEME = re.compile(rb"(?i)(?:bearer|basic|token) ")
_SETTER = re.compile(rb"""(?i)(?:env|get|fetch|put|set|def|add|conf|header|prop|option)\w*[( ]\\?["']\Z""")
_GETTERS = frozenset(
    ("get", "getpass", "read", "load", "fetch", "find", "delete", "ask", "prompt", "require")
)
_BEFORE_A_SETTING = re.compile(rb"(?:[;?&]|\$\{|\b(?:ENV|ARG|(?i:setenv)|setx|set -\w+|login \S+) )\Z")
_PLAIN_LITERAL = re.compile(rb"""["']([\w+/=!@#$%^&*~?.-]{7,})(?=\\?["'])""")
_PUBLIC = re.compile(rb"(?i)(?:id|hash|sha\d*|digest|commit|version|name|user|public\w*|pub\w*key)\W*\Z")


def assigned_secrets(text: str) -> set[str]:
    """The values themselves. They are guesses, which only a file of credentials makes certain."""
    data = text.encode(errors="replace")
    return {_text(data, span) for span in context_spans(data)}


def context_spans(data: bytes) -> Iterator[Offsets]:
    for table in (_WITH_A_NAME, _WITHOUT_A_NAME):
        for index in _form_set(table).Match(data) or ():
            form, read = table[index]
            position = 0
            while match := _compiled(form).search(data, position):
                if span := read(data, match):
                    yield span
                position = max(span[1] if span else match.start(match.lastindex), match.start() + 1)
    for line in _compiled(forms.HINTED).finditer(data):
        yield from _hinted(data, *line.span())


def _options() -> Any:
    options = re2.Options()
    options.case_sensitive = False
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = 64 << 20
    return options


@cache
def _compiled(form: str) -> Any:
    return re2.compile(form.encode(), _options())


@cache
def _form_set(table: FormTable) -> Any:
    """One pass that tells which of the forms a text has. One set for all forms has far more states."""
    present = re2.Set.SearchSet(_options())
    for form, _ in table:
        present.Add(form.encode())
    present.Compile()
    return present


def _name(data: bytes, match: Any) -> tuple[str, bytes]:
    """The whole name around a keyword, and the text before it."""
    start, end = match.span(1)
    before = data[max(start - 80, 0) : start]
    length = len(head[0]) if (head := _NAME_BACKWARDS.match(before[::-1])) else 0
    return data[start - length : end][-_SAMPLE:].decode(), before[: len(before) - length]


def _text(data: bytes, span: Offsets) -> str:
    return data[span[0] : span[1]].decode(errors="replace")


def _quoted(data: bytes, start: int) -> Offsets | None:
    if not (literal := _QUOTED.match(data, start)):
        return None
    first, last = literal.span("plain" if literal["quote"] else "escaped")
    # The quote may have closed a string, as in `"password=" + value + "&"`.
    return None if _BETWEEN_STRINGS.match(data[first:last]) else (first, last)


def _unquoted(data: bytes, start: int) -> Offsets | None:
    run = _UNQUOTED.match(data, start, start + _SAMPLE)
    if run and len(run[0]) == _SAMPLE and is_secret(_text(data, run.span()), Sensitivity.RANDOM):
        run = _UNQUOTED.match(data, start)
    return (start, start + len(run[0].rstrip(b",.:)]}>"))) if run and b"..." not in run[0] else None


def _secret(data: bytes, span: Offsets | None, level: Sensitivity) -> Offsets | None:
    if span and (scheme := _SCHEME.match(data, *span)):
        span, level = (scheme.end(), span[1]), min(level, Sensitivity.MIXED)
    return span if span and is_secret(_text(data, span), level) else None


def _at_start(level: Sensitivity, data: bytes, match: Any) -> Offsets | None:
    """For a place where even a value without quotes is no code."""
    start = match.start(match.lastindex)
    return _secret(data, _quoted(data, start) or _unquoted(data, start), level)


def _whole_group(level: Sensitivity, data: bytes, match: Any) -> Offsets | None:
    is_port = re.match(rb"\d+[?#]", match[1])
    return None if is_port else _secret(data, match.span(1), level)


def _named(data: bytes, match: Any) -> Offsets | None:
    return _at_start(sensitivity(_name(data, match)[0]), data, match)


def _named_in_quotes(data: bytes, match: Any) -> Offsets | None:
    name, before = _name(data, match)
    if not (level := sensitivity(name)) or not (span := _quoted(data, match.start(2))):
        return None
    link = data[match.end(1) : match.start(2)].strip(b"\\\"'`]) \t")
    if _text(data, span).lower() == name.lower() or data.startswith(b":", span[1] + 1):
        return None
    if link == b"=" and before.endswith(b", ") and data.startswith((b', "', b", '"), span[1] + 1):
        return None  # The first of two values, as in `user, password = "a", "b"`.
    if link.startswith(b"(") and name != "pass":
        is_getter = _GETTERS.intersection(words(name.rpartition(".")[2]))
        level = Sensitivity.RANDOM if is_getter or data.startswith(b",", span[1] + 1) else level
    elif link.startswith(b",") and not (_SETTER.search(before) or name.startswith("--")):
        level = Sensitivity.RANDOM if is_label(_text(data, span)) else min(level, Sensitivity.MIXED)
    elif link in (b"", b"(", b"or", b"to", b"is") and (name == "pass" or data.startswith(b"`", span[0] - 1)):
        level = Sensitivity.RANDOM  # This is prose, which quotes names.
    return _secret(data, span, level)


def _named_without_quotes(data: bytes, match: Any) -> Offsets | None:
    name, before = _name(data, match)
    level = Sensitivity.ANY if name == "PWD" and before.endswith(b";") else sensitivity(name)
    if not level or not (span := _secret(data, _unquoted(data, match.start(2)), level)):
        return None
    value, link = _text(data, span), data[match.end(1) : span[0]]
    if re.match(r"[a-z_]+=[^=]|[\w.:*&!]*[(\[]", value) and not looks_like_a_password(value):
        return None
    if before.lower().endswith(b"public ") and name.lower() == "key":
        return None
    if link == b":" and re.match(r"[+?]|v?\d+\.\d", value):  # A shell's test, or an image's tag.
        return None
    is_argument = data[span[1] : span[1] + 1] in (b",", b")")
    if _is_setting(name, link, before) and not is_argument and not re.fullmatch(r"[A-Z]+_[A-Z_]+", value):
        return span
    if names_the_same(name, value):
        return None
    stands_alone = "-" in name or bool(_LINE_END.match(data, span[1]))
    is_prose = link.strip() in (b"", b"is", b"|") and not re.match("-|requirepass|masterauth|rootpw", name)
    is_word = re.fullmatch(r"[a-z]{7,}|\d{6,}" if b"=" in link else r"[a-z]{5,}|[A-Z][a-z]{7,}|\d{6,}", value)
    if is_word and stands_alone and not is_prose and not is_label(value):
        return span
    is_likely = stands_alone and (level is Sensitivity.ANY or not is_prose)
    is_likely |= level is Sensitivity.ANY and bool(re.fullmatch(r"[A-Za-z]{4,}\d\d\w*", value))
    return span if is_no_code(value, is_likely=is_likely) else None


def _is_setting(name: str, link: bytes, before: bytes) -> bool:
    """Whether the syntax is that of a shell, a settings file or a query, where a bare word is a literal."""
    is_tight = link in (b"=", b":-")
    if is_tight and (name.isupper() or re.match(r"-|(?!self|this)\w+\.\w+\.", name)):
        return True
    return (is_tight or link in (b":", b" ")) and bool(_BEFORE_A_SETTING.search(before))


def _hinted(data: bytes, start: int, end: int) -> Iterator[Offsets]:
    """Literals that need only a hint on their line to look like secrets."""
    hint = data[start : start + 5].lower()
    for literal in _PLAIN_LITERAL.finditer(data, start, end):
        text, lead = literal[1].decode(), data[max(literal.start() - 30, start) : literal.start()]
        is_key = not hint.startswith(b"user") and re.fullmatch(r"[\w+/=-]{20,}", text) and looks_random(text)
        is_weak = hint == b"passw" and re.fullmatch(r"(?!base|uint|float|chacha)[A-Za-z]{4,}\d\d+\w?", text)
        is_suspect = is_key or is_weak or looks_like_a_password(text)
        if is_suspect and is_secret(text, Sensitivity.ANY) and not _PUBLIC.search(lead):
            yield literal.span(1)


_WITH_A_NAME: FormTable = (
    *((form, _named_in_quotes) for form in forms.QUOTED),
    *((form, _named_without_quotes) for form in forms.UNQUOTED),
    *((form, _named) for form in forms.NAMED),
)
_WITHOUT_A_NAME: FormTable = (
    *((form, partial(_whole_group, Sensitivity.ANY)) for form in forms.IN_ADDRESS),
    *((form, partial(_whole_group, Sensitivity.RANDOM)) for form in forms.GENERATED),
    *((form, partial(_at_start, Sensitivity.ANY)) for form in forms.PASSWORDS),
    *((form, partial(_at_start, Sensitivity.MIXED)) for form in forms.CREDENTIALS),
)
