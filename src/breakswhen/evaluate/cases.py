"""Changes whose bugs are known, and the two formats that hold them."""

import json
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationError,
    model_validator,
)

from breakswhen.errors import UsageError
from breakswhen.text import decode

BUILT_IN = Path(__file__).with_name("builtin")
CASE_FILE = "case.toml"
PATCH_FILE = "change.patch"

Basis = Literal["stated", "message", "blame"]
"""How a bug is known: a case states it, a fix's message names the change, or `git blame` points at it."""

RecordT = TypeVar("RecordT", bound=BaseModel)


class Site(BaseModel):
    """Lines at which a bug lies, numbered as after the change, both ends included."""

    model_config = ConfigDict(frozen=True)

    path: Annotated[str, AfterValidator(lambda path: str(PurePosixPath(path)))]
    start: PositiveInt
    end: PositiveInt

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end < self.start:
            raise ValueError("`end` is before `start`")
        return self


@dataclass(frozen=True)
class Bug:
    """One defect that a review of the change should have found."""

    sites: tuple[Site, ...]
    description: str = ""
    fix: str | None = None
    """The later commit that mended it."""
    basis: Basis = "stated"


@dataclass(frozen=True)
class PastCommits:
    """A change in a clone's history."""

    repo: str | None
    """`owner/name`, or None for the repository in the current folder."""
    base: str
    head: str


@dataclass(frozen=True)
class Patch:
    """A change that brings its own files."""

    text: bytes
    description: str = ""
    files: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The project as it was before the patch."""


@dataclass(frozen=True)
class Case:
    """A change to review. One with no bugs is clean."""

    id: str
    source: PastCommits | Patch
    bugs: tuple[Bug, ...] = ()
    day: date | None = None

    @property
    def commit(self) -> str | None:
        return self.source.head if isinstance(self.source, PastCommits) else None


class _Line(BaseModel):
    """One line of a JSON Lines file. Other keys are allowed, since such files often carry notes."""

    format: Literal[1] = 1
    id: str | None = None
    repo: Annotated[str, Field(pattern=r"^[\w.-]+(/[\w.-]+)*$")] | None = None
    base: str
    head: str
    head_date: date | None = None
    fix: str | None = None
    basis: Basis | None = None
    description: str = ""
    sites: tuple[Site, ...] = ()

    @model_validator(mode="after")
    def _is_not_clean_by_mistake(self) -> Self:
        if (self.fix or self.basis) and not self.sites:
            raise ValueError("a case with a `fix` or a `basis` needs `sites`")
        return self


class _Expected(BaseModel, extra="forbid"):
    description: str
    sites: Annotated[tuple[Site, ...], Field(min_length=1)]


class _Folder(BaseModel, extra="forbid"):
    format: Literal[1] = 1
    description: str = ""
    bugs: tuple[_Expected, ...] = ()
    files: Mapping[str, str] = {}


def load(paths: Iterable[Path]) -> list[Case]:
    """The cases in these files and folders."""
    cases: list[Case] = []
    for path in paths:
        if not (found := list(_read(path))):
            remedy = f"give a .jsonl file, or a folder with {CASE_FILE} and {PATCH_FILE}"
            raise UsageError(f"there are no cases in {path}", remedy=remedy)
        cases += found
    return merge(cases)


def merge(cases: Iterable[Case]) -> list[Case]:
    """One case for each change: it is reviewed once, however many fixes blamed it."""
    merged: dict[PastCommits | Patch, Case] = {}
    for case in cases:
        first = merged.get(case.source, case)
        merged[case.source] = replace(first, bugs=tuple(dict.fromkeys(first.bugs + case.bugs)))
    return list(merged.values())


def as_json_lines(cases: Iterable[Case]) -> str:
    """Cases that are commits, in the form that `load` reads: a line for each bug and each clean change."""
    lines = []
    for case in cases:
        change = {"format": 1, "id": case.id, **vars(case.source), "head_date": case.day}
        lines += [_Line.model_validate(change | bug) for bug in map(vars, case.bugs)]
        lines += [] if case.bugs else [_Line.model_validate(change)]
    return "".join(line.model_dump_json(exclude_unset=True, exclude_none=True) + "\n" for line in lines)


def _read(path: Path) -> Iterator[Case]:
    if not path.is_dir():
        yield from [_read_folder(path.parent)] if path.name == CASE_FILE else _read_lines(path)
        return
    for file in sorted([*path.rglob(CASE_FILE), *path.rglob("*.jsonl")]):
        yield from _read(file)


def _read_lines(file: Path) -> Iterator[Case]:
    for number, text in enumerate(_text(file).split("\n"), 1):
        if not text.strip():
            continue
        try:
            line = _checked(_Line, json.loads(text), f"{file}:{number}")
        except json.JSONDecodeError as error:
            raise UsageError(f"{file}:{number} is not valid JSON: {error.msg}") from error
        bug = Bug(line.sites, line.description, line.fix, line.basis or ("message" if line.fix else "stated"))
        source = PastCommits(line.repo, line.base, line.head)
        yield Case(line.id or line.head[:10], source, (bug,) if line.sites else (), line.head_date)


def _read_folder(folder: Path) -> Case:
    file = folder / CASE_FILE
    try:
        stated = _checked(_Folder, tomllib.loads(_text(file)), str(file))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file} is not valid TOML: {error}") from error
    patch = Patch(_bytes(folder / PATCH_FILE), stated.description, stated.files)
    return Case(folder.resolve().name, patch, tuple(Bug(bug.sites, bug.description) for bug in stated.bugs))


def _checked(kind: type[RecordT], data: object, where: str) -> RecordT:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        message = "this must be an object" if problem["type"] == "model_type" else problem["msg"]
        cause = (f"`{key}`: " if key else "") + message.removeprefix("Value error, ")
        raise UsageError(f"{where}: {cause}", remedy="docs/evaluation.md describes the formats") from error


def _text(file: Path) -> str:
    try:
        return decode(_bytes(file), errors="strict")
    except UnicodeDecodeError as error:
        raise UsageError(f"{file} is not UTF-8 text", remedy="save it as UTF-8") from error


def _bytes(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from error
