"""The rule files that teams keep for reviewers and coding agents: where each lives, and how it is read."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from breakswhen.errors import Error

DO_NOT_RAISE = "LEARNED_PATTERNS.md"
MAX_YAML_CHARACTERS = 100_000
MAX_SECTIONS = 200

_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"^(\w+)[ \t]*:(.*(?:\n(?!\w+[ \t]*:).*)*+)", re.MULTILINE)
_COMMENT = re.compile(r"(?:^|(?<=\s))#.*", re.MULTILINE)
_ITEM = re.compile(r"(?:\{[^{}\n]*\}|[^,\n])++")


class Unreadable(Error):
    """A rule file is not in its format."""


@dataclass(frozen=True)
class Passage:
    """Instructions, and the globs of the files that they are for. With no globs they are for all."""

    text: str
    globs: tuple[str, ...] = ()


def whole(text: str) -> Iterator[Passage]:
    yield Passage(text)


def _copilot(text: str) -> Iterator[Passage]:
    fields, body = _front_matter(text)
    if fields.get("applyto") and "code-review" not in fields.get("excludeagent", ()):
        yield Passage(body, fields["applyto"])


def _cursor(text: str) -> Iterator[Passage]:
    """Read one of Cursor's `.mdc` rules.

    A rule with neither field is one that Cursor uses only on request.
    """
    fields, body = _front_matter(text)
    if [value.lower() for value in fields.get("alwaysapply", ())] == ["true"]:
        yield Passage(body)
    elif fields.get("globs"):
        yield Passage(body, fields["globs"])


def _for_paths(text: str) -> Iterator[Passage]:
    fields, body = _front_matter(text)
    yield Passage(body, fields.get("paths") or fields.get("globs", ()))


def _coderabbit(text: str) -> Iterator[Passage]:
    for each in _entries(text, "reviews", "path_instructions"):
        yield _passage(each.get("instructions"), each.get("path"))


def _duo(text: str) -> Iterator[Passage]:
    for each in _entries(text, "instructions"):
        passage = _passage(each.get("instructions"), each.get("fileFilters"))
        # There an exclusion wins wherever it stands, and exclusions alone leave all other files.
        kept = [glob for glob in passage.globs if not glob.startswith("!")]
        dropped = [glob for glob in passage.globs if glob.startswith("!")]
        yield Passage(passage.text, (*(kept or ["*"]), *dropped) if dropped else passage.globs)


@dataclass(frozen=True)
class RuleFile:
    """One kind of rule file: where it lives, and how it is read."""

    name: str
    """Its path, in which `*` stands for any name and any folders."""
    read: Callable[[str], Iterator[Passage]] = whole
    nested: bool = False
    """Whether it may stand in any folder, which it then governs."""
    for_reviewers: bool = False
    """These get their share of the size cap before those that were written for coding agents."""
    has_imports: bool = False
    """Whether `@path` in it includes another file."""


KINDS = (
    RuleFile("REVIEW.md", nested=True, for_reviewers=True, has_imports=True),
    RuleFile("REVIEW_GUIDELINES.md", for_reviewers=True),
    RuleFile(".github/review-brief.md", for_reviewers=True),
    RuleFile(DO_NOT_RAISE, for_reviewers=True),
    RuleFile(".cursor/BUGBOT.md", nested=True, for_reviewers=True),
    RuleFile(".gemini/styleguide.md", for_reviewers=True),
    RuleFile(".greptile/rules.md", nested=True, for_reviewers=True),
    RuleFile(".coderabbit.yaml", _coderabbit, for_reviewers=True),
    RuleFile(".coderabbit.yml", _coderabbit, for_reviewers=True),
    RuleFile(".gitlab/duo/mr-review-instructions.yaml", _duo, for_reviewers=True),
    RuleFile("AGENTS.md", nested=True, has_imports=True),
    RuleFile(".claude/CLAUDE.md", nested=True, has_imports=True),
    RuleFile("CLAUDE.md", nested=True, has_imports=True),
    RuleFile("GEMINI.md", nested=True, has_imports=True),
    RuleFile(".github/copilot-instructions.md"),
    RuleFile(".github/instructions/*.instructions.md", _copilot),
    RuleFile(".claude/rules/*.md", _for_paths, nested=True),
    RuleFile(".cursor/rules/*.mdc", _cursor, nested=True),
    RuleFile(".cursorrules", nested=True),
    RuleFile(".windsurfrules", nested=True),
    RuleFile(".clinerules", nested=True),
    RuleFile(".clinerules/*.md", _for_paths, nested=True),
)
_NAMES = [re.escape(kind.name).replace(r"\*", "(?!workflows/|hooks/|skills/).+") for kind in KINDS]
_ANY_KIND = re.compile(
    r"(?:^|(?<=/))(?:{})\Z".format("|".join(f"({name})" for name in _NAMES)), re.IGNORECASE
)
_ENDINGS = tuple({kind.name.rpartition("*")[2].lower() for kind in KINDS})


def kind_of(path: str) -> tuple[RuleFile, str] | None:
    """The kind of rule file that `path` is, and the folder that it governs, such as "" or "api/"."""
    if not path.lower().endswith(_ENDINGS) or not (match := _ANY_KIND.search(path)) or not match.lastindex:
        return None
    kind, folder = KINDS[match.lastindex - 1], path[: match.start()]
    return (kind, folder) if kind.nested or not folder else None


def _front_matter(text: str) -> tuple[dict[str, tuple[str, ...]], str]:
    """Each field as a list, and the text below. It is no YAML parser's job: `globs: *.ts` is not YAML."""
    if not (match := _FRONT_MATTER.match(text := text.lstrip())):
        return {}, text
    fields = {name.lower(): _items(value) for name, value in _FIELD.findall(match[1])}
    return fields, text[match.end() :]


def _items(value: str) -> tuple[str, ...]:
    value = _COMMENT.sub("", value).strip()
    if value.startswith("[") and value.endswith("]"):
        value = value[1:-1]
    items = (item.strip().removeprefix("- ").strip("\"' \t") for item in _ITEM.findall(value))
    return tuple(item for item in items if item not in ("", "-", "null", "|", ">", "|-", ">-"))


def _entries(text: str, *keys: str) -> list[dict[str, Any]]:
    import yaml

    if len(text) > MAX_YAML_CHARACTERS:
        raise Unreadable(f"it is longer than {MAX_YAML_CHARACTERS:,} characters")
    try:
        found = yaml.load(text, yaml.BaseLoader)  # This loader builds only strings, lists and dicts.
    except yaml.MarkedYAMLError as error:
        raise Unreadable(
            f"it is not YAML at line {error.problem_mark.line + 1 if error.problem_mark else 1}"
        ) from error
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise Unreadable("it is not YAML") from error
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    if found in (None, "", "null", "~"):
        return []
    if (
        not isinstance(found, list)
        or len(found) > MAX_SECTIONS
        or not all(isinstance(e, dict) for e in found)
    ):
        raise Unreadable(f"its {keys[-1]} are not a list of up to {MAX_SECTIONS} entries")
    return found


def _passage(text: Any, globs: Any) -> Passage:
    texts, patterns = (each if isinstance(each, list) else [each or ""] for each in (text, globs))
    if max(len(texts), len(patterns)) > MAX_SECTIONS or not all(isinstance(e, str) for e in texts + patterns):
        raise Unreadable("an entry's instructions or paths are not text")
    # An alias can repeat one text any number of times.
    joined = "\n".join(dict.fromkeys(texts)).encode(errors="replace").decode()
    return Passage(joined, tuple(filter(None, dict.fromkeys(patterns))))
