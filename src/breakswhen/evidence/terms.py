"""The names and strings by which one piece of code refers to another."""

import re
from collections.abc import Iterable

LONGEST_LINE = 400
"""A longer line is data. Only this much of it is searched for terms, or shown as context."""

_WORD = re.compile(r"\b[^\W\d]\w{2,59}\b")
_STRING = re.compile(r""""([^"\\]*)"|'([^'\\]*)'|`([^`\\]*)`""")
_KEY = re.compile(r"(?=.*[^\W\d]{3})[\w ./:@=-]{4,48}")
_CALL = re.compile(r"\b([^\W\d]\w{2,59})(?:!|<[\w, ]+>)?\(")
_MEMBER = re.compile(r"(?:\.|->|::|@)([^\W\d]\w{2,59})\b")
_COMPOUND = re.compile(r"[^\W_]_+[^\W_]|[a-z\d][A-Z]|^[A-Z]\w{3}")
_UBIQUITOUS_WORDS = """
    abstract and any append assert async auto await bool boolean break byte case catch char class clone const
    continue crate def default defer define defined del dict done double dyn elif else elsif end endif enum
    err error esac except export extends extern false final finally float for format from fun func function
    get if ifdef ifndef impl implements import include instanceof int interface into isinstance iter lambda
    len let list local long loop make map match mod module mut new next nil none not null number object
    override package pass print private protected pub public push raise range ref require return self set
    short size_t sizeof some static str string struct super switch the then this throw throws true try tuple
    type typedef typeof uint undefined unless unsafe unsigned unwrap use usize val var vec void when where
    while with yield False FALSE None NULL Option Result Self Some String True TRUE __init__ constructor
"""
_UBIQUITOUS = frozenset(_UBIQUITOUS_WORDS.split())


def terms_in(line: str) -> set[str]:
    """The words of `line`, and those of its strings that could be keys, each after one `"`."""
    line = line[:LONGEST_LINE]
    terms = set(_WORD.findall(line)) - _UBIQUITOUS
    if '"' in line or "'" in line or "`" in line:
        strings = map("".join, _STRING.findall(line))
        terms.update(f'"{text}' for text in strings if _KEY.fullmatch(text) and not _is_compound_word(text))
    return terms


def all_terms(lines: Iterable[str]) -> set[str]:
    return {term for line in lines for term in terms_in(line)}


def calls_in(lines: Iterable[str]) -> set[str]:
    return {name for line in lines for name in _CALL.findall(line[:LONGEST_LINE])} - _UBIQUITOUS


def members_in(lines: Iterable[str]) -> set[str]:
    return {name for line in lines for name in _MEMBER.findall(line[:LONGEST_LINE])} - _UBIQUITOUS


def is_string(term: str) -> bool:
    return term.startswith('"')


def is_distinctive(term: str) -> bool:
    """Whether `term` is likely to mean the same thing in another file."""
    return is_string(term) or bool(_COMPOUND.search(term))


def is_type(term: str) -> bool:
    return term[0].isupper() and not term.isupper() and "_" not in term


def spelled(term: str) -> str:
    return f'{term}"' if is_string(term) else term


def _is_compound_word(text: str) -> bool:
    return text.isidentifier() and is_distinctive(text)
