"""Names that an edit starts to use, and that the file neither defines nor imports."""

import builtins
import re
import symtable
import sys
import warnings
from collections.abc import Iterable, Iterator

from breakswhen.change import Tree
from breakswhen.change.tree import Lines
from breakswhen.evidence.languages import Language, family_of, language_for
from breakswhen.review.checks.builtin_names import BUILT_IN, C_HEADERS, KEYWORDS

IMPORT = re.compile(
    r"^[ \t]*(?:(?:pub\S*|global|export|@\w+) )?"
    r"(?:@?import|from|@?use|using(?! ?\(| var )|mod(?= \w+;)|alias|source|require\w*|#[ \t]*include)"
    r"\b(?! ?=)(?:[^\n({]{0,200}(?:\([^()]*+\)|\{(?:[^{}]++|\{[^{}]*+\})*+\}))?.*"
    r"|^.{0,200}\b(?:require|import|import_module) ?\(.*|^export .{0,200}\bfrom ['\"].*",
    re.MULTILINE,
)
"""An import statement in any common language, with the list that may follow it over several lines."""

_STRING = r""""{3}[\s\S]*?"{3}|"(?:\\.|[^\\"\n])*"?|(?<!\\)'(?:\\.|[^\\'\n]){0,400}'|`[^`]*`"""
_REGEX_LITERAL = r"(?:(?<=[=,] )|(?<=\())/(?![/* ])(?:\\.|[^\\/\n]){1,400}/"
_COMMENTS = {"#": r"#.*", "--": r"--.*", "//": r"//.*|/\*[\s\S]*?(?:\*/|\Z)"}
_MARKUP_TEXT = r"(?<=[\w\"}]>)[^<>{}()=;\n]+(?=</)"
_NAME = re.compile(r"(?<![\w$@#\\])(?<![^.]\.)(?<!->)(?<!::)[A-Za-z_]\w*")
_QUALIFIES_OR_CALLS = re.compile(r"\.[A-Za-z_]|::|!?\(")
_IS_GIVEN_A_VALUE = re.compile(r" ?(?::(?!:)|=(?![=>]))")
_DECLARES = re.compile(r"\b(?:class|const|def|enum|fn|fun|func|function|let|struct|type|val|var|define) $")
_IMPORTS_UNNAMED = re.compile(r"\*|^\s*(?:#\s*include|using|require\w* ['\"]|import \w+$|import ['\"])")
_SHARE_A_FOLDER = ("c", "csharp", "go", "java", "php", "ruby", "swift")
"""The families in which a file may use what its neighbours define without naming it in an import."""
_GLOBAL_FUNCTIONS = ("php", "ruby", "swift")
"""The families with too many built-in functions to list. Only their types and modules are checked."""
_MOST_NEIGHBOURS = 300


def missing_names(path: str, before: Lines, after: Lines, tree: Tree | None = None) -> list[str]:
    """The names that `after` uses and nothing provides, but for those that `before` already used."""
    language = language_for(path)
    if not language or language.family not in BUILT_IN:
        return []
    old, new = "\n".join(before), "\n".join(after)
    if language.name == "python":
        try:
            return sorted(_unbound_in_python(new) - _unbound_in_python(old))
        except (SyntaxError, ValueError, RecursionError):  # Written for a newer Python, or only an excerpt.
            pass
    missing = _unknown(language, old, new)
    if missing and tree and language.family in _SHARE_A_FOLDER:
        missing -= set(_defined_beside(path, language, tree))
    return sorted(missing)


def without_comments(text: str, language: Language | None, *, strings: bool = True) -> str:
    """`text` with its lines in place and its comments blank. Unless `strings`, its literals are blank too."""
    comment = _COMMENTS[language.comments[0] if language else "#"]
    pattern = f"(?P<literal>{_STRING}|{_REGEX_LITERAL}|{_MARKUP_TEXT})|{comment}"
    return re.sub(
        pattern, lambda m: m[0] if strings and m["literal"] else "''" + "\n" * m[0].count("\n"), text
    )


def _unbound_in_python(text: str) -> set[str]:
    with warnings.catch_warnings(action="ignore"):
        module = symtable.symtable(text, "", "exec")
    symbols = [each for each in _symbols(module) if each.is_global()]
    bound = {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}
    unbound = {each.get_name() for each in symbols if each.is_referenced()} - bound - set(dir(builtins))
    if re.search(r"^from \S+ import \*", text, re.MULTILINE):
        return unbound & sys.stdlib_module_names
    return {name for name in unbound if not name.startswith("__")}


def _symbols(scope: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from scope.get_symbols()
    for inner in scope.get_children():
        yield from _symbols(inner)


def _unknown(language: Language, old: str, new: str) -> set[str]:
    """Without a compiler: the calls, qualifiers and capitalised names that are new to the file."""
    old_imports, imports = (set(IMPORT.findall(without_comments(text, language))) for text in (old, new))
    if language.family not in ("javascript", "go") and any(
        map(_IMPORTS_UNNAMED.search, imports - old_imports)
    ):
        return set()
    old_code, code = (_code(text, language) for text in (old, new))
    used, declared = _used_and_declared(code, language)
    built_in = f"{KEYWORDS} {BUILT_IN[language.family]} {BUILT_IN.get(language.name, '')}".split()
    used_before = set(_NAME.findall(old_code)) - _imported(old_imports)
    return used - declared - used_before - _imported(imports) - set(built_in)


def _code(text: str, language: Language) -> str:
    code = IMPORT.sub("", without_comments(text, language, strings=False))
    return code.replace("std::", "") if language.family == "c" else code


def _used_and_declared(code: str, language: Language) -> tuple[set[str], set[str]]:
    used, declared = set(), set()
    for match in _NAME.finditer(code):
        name, (start, end) = match[0], match.span()
        is_reached_into = _QUALIFIES_OR_CALLS.match(code, end) and language.family not in _GLOBAL_FUNCTIONS
        if _DECLARES.search(code, max(start - 10, 0), start) or _IS_GIVEN_A_VALUE.match(code, end):
            declared.add(name)
        elif is_reached_into or (name[0].isupper() and len(name) > 1):
            used.add(name)
        else:
            declared.add(name)  # A parameter, or a variable after its type.
    return used, declared | set(filter(None, map(language.declared, code.split("\n"))))


def _imported(statements: Iterable[str]) -> set[str]:
    text = "\n".join(statements)
    headers = re.findall(r"<([\w./]+)>", text)
    return {
        *re.findall(r"\w+", text),
        *(name for each in headers for name in C_HEADERS.get(each, "").split()),
    }


def _defined_beside(path: str, language: Language, tree: Tree) -> Iterator[str]:
    folder = path.rpartition("/")[0]
    neighbours = [
        other
        for other in tree.paths()
        if other != path and other.rpartition("/")[0] == folder and family_of(other) == language.family
    ]
    for lines in tree.read(neighbours[:_MOST_NEIGHBOURS]).values():
        yield from filter(None, map(language.declared, lines))
