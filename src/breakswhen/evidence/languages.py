"""All that differs between languages, in one table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

# How a line that declares NAME starts. These run in Python and in `git grep -P`, so that finding a
# definition does not take parsing the repository.
_MODIFIERS = r"""\s{0,40}(?:[@a-z]\w*(?:\([\w :]*\)| "C")? ){0,5}"""
_KEYWORDS = (
    "def|defp|defmacrop?|defmodule|fn|fun|func|function\\*?|macro_rules!|modifier|class|struct|enum|union"
    "|trait|interface|protocol|mixin|object|record|module|contract|library|type|typealias|newtype"
)
_KEYWORD = (
    rf"(?!\s*(?:import|export type \{{|use)\b){_MODIFIERS}(?:{_KEYWORDS}) "
    r"(?:\([^()]{1,80}\) |<[^()]{1,80}> )?(?:\w+[.:]){0,4}NAME"
)
_TOP_VALUE = (
    r"(?:(?:export|pub\S*|local|readonly|private|const|static|let|var|val|mut) ){0,3}NAME\s*(?::[^:]|=[^=])"
)
_CONSTANT = (
    rf"{_MODIFIERS}(?:const|static|final) (?:[\w<>\[\].*]+ \*?){{0,3}}(?=[A-Z])NAME(?:\[\w*\])?\s*[:=]"
)
_MEMBER_CONSTANT = r"\s{1,8}(?=[A-Z])NAME(?: [\w.]+)?\s+=[^=]"
_TYPED_FUNCTION = (
    r"\s{0,40}(?!(?:return|else|new|await|throw|yield|case|if|do|emit)\b)"
    r"(?:\w[\w:<>,.\[\]?]{0,80}[ *&]{1,4}){1,8}(?:\w+::~?){0,4}NAME ?\((?!.{0,200};)"
)
_C_FUNCTION = r"(?:\w+::~?){0,4}NAME\((?!.{0,200};)"
_C_TYPE = r"(?:typedef )?(?:struct|enum|union|class) NAME\s*(?:[{:]|final|$)"
_C_TYPEDEF = r"(?:typedef [^;(]{1,80}[ *]|\} )NAME;"
_C_MACRO = r"\s{0,40}#\s*define NAME"
_METHOD = (
    rf"{_MODIFIERS}#?NAME(?:<[^()]{{1,80}}>)?\([^()'\"`]{{0,200}}(?:\)(?::[^=;]{{1,80}})? \{{|(?<=\()\s*$)"
)
_ARROW = rf"{_MODIFIERS}NAME(?: =|:) (?:async )?(?:function\b|\([^()]{{0,200}}\)[^=;]{{0,80}}=>|\w+ =>)"
_SHELL_FUNCTION = r"\s{0,40}NAME ?\(\)"
_EQUATION = r"(?:data |newtype |type |class )?(?!(?:import|instance|module|data|newtype|type|class) )NAME "
_BINDING = r"\s{0,4}NAME ="
_LABELLED_BLOCK = r'(?:variable|module|output|(?:resource|data) "\w+") "NAME"'

_SLASHES = ("//", "/*", "* ", "*/", "*\t")
_HASH = ("#",)


@dataclass(frozen=True, eq=False)
class Language:
    """A language that ast-grep parses. Lists are separated by spaces."""

    name: str
    suffixes: str
    functions: str
    """The kinds of syntax node that define something that runs."""
    types: str
    """The kinds that define a type, or hold methods."""
    declarations: tuple[str, ...]
    comments: tuple[str, ...] = _SLASHES
    shares_names_with: str = ""
    bare_calls: bool = False
    """Whether a call needs no parentheses."""
    has_name_field: bool = True

    @property
    def family(self) -> str:
        return self.shares_names_with or self.name

    def declared(self, line: str) -> str | None:
        """The name that `line` defines, if any."""
        match = self._declaration.match(line)
        return match[match.lastindex] if match and match.lastindex else None

    @cached_property
    def _declaration(self) -> re.Pattern[str]:
        return re.compile("|".join(self.declarations).replace("NAME", r"(\w+)\b"))


_COMMON = (_KEYWORD, _TOP_VALUE, _CONSTANT)
_TYPED = (*_COMMON, _TYPED_FUNCTION)
_C = (_C_MACRO, _C_TYPE, _C_TYPEDEF, _TYPED_FUNCTION, _C_FUNCTION, _CONSTANT)
_SCRIPT = (*_COMMON, _METHOD, _ARROW)
_JS_FUNCTIONS = (
    "function_declaration generator_function_declaration method_definition arrow_function function_expression"
)
_TS_TYPES = (
    "class_declaration abstract_class_declaration interface_declaration enum_declaration"
    " type_alias_declaration"
)
_JVM_TYPES = "class_declaration interface_declaration enum_declaration record_declaration"
_METHODS = "method_declaration constructor_declaration"

# fmt: off
LANGUAGES = (
    Language("bash", "sh bash zsh ksh bats", "function_definition", "",
             (_KEYWORD, _TOP_VALUE, _SHELL_FUNCTION), _HASH, bare_calls=True),
    Language("c", "c", "function_definition preproc_function_def", "type_definition", _C),
    Language("cpp", "h cc cpp cxx c++ hh hpp hxx cu ino", "function_definition preproc_function_def",
             "class_specifier type_definition", _C, shares_names_with="c"),
    Language("csharp", "cs", f"{_METHODS} property_declaration local_function_statement",
             f"{_JVM_TYPES} struct_declaration", _TYPED),
    Language("dart", "dart", "function_declaration method_declaration",
             "class_declaration mixin_declaration enum_declaration extension_declaration", _TYPED),
    Language("elixir", "ex exs", "call", "", (_KEYWORD,), _HASH, has_name_field=False),
    Language("go", "go", "function_declaration method_declaration", "type_spec",
             (*_COMMON, _MEMBER_CONSTANT)),
    Language("haskell", "hs", "function bind", "data_type newtype class instance", (_EQUATION,), ("--", "{-"),
             bare_calls=True),
    Language("hcl", "tf hcl", "block", "", (_LABELLED_BLOCK,), (*_HASH, *_SLASHES), bare_calls=True,
             has_name_field=False),
    Language("java", "java", _METHODS, _JVM_TYPES, _TYPED),
    Language("javascript", "js jsx mjs cjs", _JS_FUNCTIONS, "class_declaration", _SCRIPT),
    Language("kotlin", "kt kts", "function_declaration secondary_constructor",
             "class_declaration object_declaration", _COMMON, shares_names_with="java", has_name_field=False),
    Language("lua", "lua", "function_declaration function_definition", "", _COMMON, ("--",)),
    Language("nix", "nix", "binding", "", (_BINDING,), _HASH, bare_calls=True),
    Language("php", "php", "function_definition method_declaration",
             "class_declaration trait_declaration interface_declaration enum_declaration", _COMMON),
    Language("python", "py pyi", "function_definition", "class_definition",
             (_KEYWORD, _TOP_VALUE, _MEMBER_CONSTANT), _HASH),
    Language("ruby", "rb rake gemspec", "method singleton_method", "class module",
             (_KEYWORD, _MEMBER_CONSTANT, _TOP_VALUE), _HASH, bare_calls=True),
    Language("rust", "rs", "function_item macro_definition", "struct_item enum_item trait_item impl_item",
             _COMMON),
    Language("scala", "scala sc sbt", "function_definition",
             "class_definition object_definition trait_definition enum_definition", _COMMON,
             shares_names_with="java"),
    Language("solidity", "sol", "function_definition modifier_definition constructor_definition",
             "contract_declaration library_declaration interface_declaration struct_declaration", _COMMON),
    Language("swift", "swift", "function_declaration init_declaration",
             "class_declaration protocol_declaration", _COMMON),
    Language("tsx", "tsx", _JS_FUNCTIONS, _TS_TYPES, _SCRIPT, shares_names_with="javascript"),
    Language("typescript", "ts mts cts vue svelte astro", _JS_FUNCTIONS, _TS_TYPES, _SCRIPT,
             shares_names_with="javascript"),
    Language("zig", "zig", "function_declaration test_declaration", "struct_declaration", _COMMON),
)
# fmt: on
BY_NAME = {language.name: language for language in LANGUAGES}
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}

_COMPONENTS = ("vue", "svelte", "astro")
_SCRIPT_ELEMENT = re.compile(
    r"""(?:\A\s*---[ \t]*$(?P<fenced>.*?)(?:^---|\Z))|<!--.*?(?:-->|\Z)"""
    r"""|<script\b(?P<attributes>(?:"[^"]{0,500}"|'[^']{0,500}'|[^>"']){0,500}+)(?<!/)>"""
    r"""(?P<code>.*?)(?:</script|\Z)""",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_PATHS_REMEMBERED = 20_000
_PROSE = frozenset(("md", "markdown", "rst", "txt", "adoc", "po", "pot"))
_NOT_SHIPPED = re.compile(
    r"(?:^|/)(?:_*tests?_*|testing|test-?data|specs?|fixtures?|docs?|examples?|bench(?:es|marks?)?)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|tests\.\w+)$|(?:[._](?:test|spec)|Tests?|Spec)\.\w+$"
)


def suffix_of(path: str) -> str:
    """What follows the last dot of a file's name, or the whole of a name such as Makefile."""
    return path.rpartition("/")[2].rpartition(".")[2].lower()


def language_for(path: str) -> Language | None:
    return _BY_SUFFIX.get(suffix_of(path))


def is_component(path: str) -> bool:
    """Whether a file is markup that holds scripts, as those of Vue, Svelte and Astro are."""
    return suffix_of(path) in _COMPONENTS


def script_of(path: str, lines: Sequence[str]) -> Sequence[str]:
    """The lines that a parser can read: for a component, its scripts in place and all else blank."""
    if not is_component(path):
        return lines
    text, pieces, position = "\n".join(lines), [], 0
    for match in _SCRIPT_ELEMENT.finditer(text):
        if match.lastgroup and "json" not in (match["attributes"] or ""):
            start, end = match.span(match.lastgroup)
            pieces += ["\n" * text.count("\n", position, start), text[start:end]]
            position = end
    return "".join([*pieces, "\n" * text.count("\n", position)]).split("\n")


@lru_cache(_PATHS_REMEMBERED)
def family_of(path: str) -> str:
    """Files of one family can refer to each other's definitions."""
    language = language_for(path)
    return language.family if language else suffix_of(path)


@lru_cache(_PATHS_REMEMBERED)
def is_supporting(path: str) -> bool:
    """Whether a file tests, documents or illustrates the product."""
    return suffix_of(path) in _PROSE or bool(_NOT_SHIPPED.search(path))
