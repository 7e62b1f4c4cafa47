"""The model's reply. Its schema is strict, and its reading is lenient, entry by entry."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
)

from breakswhen.findings import Category, Overview, Risk, Severity, squeeze
from breakswhen.settings.section import AnyCase

_MAX_SUMMARY = 1_000
_MAX_NOTE = 200
_SEVERITIES = {
    **dict.fromkeys(("critical", "blocker", "fatal"), Severity.BLOCKING),
    **dict.fromkeys(("major", "high", "medium", "moderate", "serious"), Severity.IMPORTANT),
    **dict.fromkeys(("minor", "low", "trivial", "nitpick"), Severity.NIT),
}
_CONFIDENCES = {"certain": 0.95, "very high": 0.95, "high": 0.85, "medium": 0.6, "moderate": 0.6, "low": 0.3}
_SMALLEST_PERCENTAGE = 10
"""A bare number up to this could as well be out of five or ten."""


def _or_else(default: object) -> WrapValidator:
    """A validator that gives `default` for a bad value, where the field is not worth losing a finding."""

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> object:
        try:
            return handler(value)
        except ValidationError:
            return default

    return WrapValidator(validate)


def _severity(value: object) -> object:
    word = squeeze(str(value)).lower()
    return _SEVERITIES.get(word, word)


def _confidence(value: object) -> object:
    text = squeeze(str(value)).lower()
    if number := re.fullmatch(r"(\d{1,3}(?:\.\d+)?) ?(%?)", text):
        return float(number[1]) / (100 if number[2] or float(number[1]) > _SMALLEST_PERCENTAGE else 1)
    return _CONFIDENCES.get(text, value)


def _numbers(value: object) -> list[int]:
    """The numbers in a list such as [1, "2", "#3"]. Other entries are ignored."""
    entries = (
        str(each).strip().removeprefix("#") for each in (value if isinstance(value, list) else [value])
    )
    return [int(each) for each in entries if re.fullmatch("[0-9]{1,9}", each)]


Number = Annotated[int | None, _or_else(None)]


# These classes have no docstrings, because those would be sent in the schema with every request.
class Replacement(BaseModel):
    quote: str
    replacement: str


# An empty quote has no place in the file, so a fix whose other edits cannot be read is withheld whole.
_UNREADABLE = (Replacement(quote="", replacement=""),)
Replacements = Annotated[
    tuple[Replacement, ...], BeforeValidator(lambda edits: edits or ()), _or_else(_UNREADABLE)
]


class Suspicion(BaseModel):
    file: str
    line: Number = None
    quote: Annotated[str, _or_else("")] = ""
    claim: str
    breaks_when: str
    category: Annotated[Category, AnyCase, _or_else("logic")] = "logic"
    severity: Annotated[Severity, BeforeValidator(_severity)]
    confidence: Annotated[float, BeforeValidator(_confidence)]
    fix: Annotated[str | None, _or_else(None)] = None
    more_edits: Replacements = ()
    cwe: Number = None
    rule: Number = None
    same_as: Number = None

    @field_validator("confidence")
    @classmethod
    def _is_a_probability(cls, value: float) -> float:
        # Not a constraint on the field: some providers refuse a schema with numeric bounds.
        if not 0 <= value <= 1:
            raise ValueError("should be from 0 to 1")
        return value


@dataclass(frozen=True)
class Malformed:
    """An entry that is not a `Suspicion`, with whatever fields it has."""

    fields: dict[str, Any]
    problem: str


def _or_malformed(value: object, handler: ValidatorFunctionWrapHandler) -> object:
    try:
        return handler(value)
    except ValidationError as error:
        problem = error.errors()[0]
        fields = value if isinstance(value, dict) else {"claim": str(value)}
        return Malformed(fields, f"{'.'.join(map(str, problem['loc'])) or 'entry'}: {problem['msg']}")


class FileNote(BaseModel):
    file: str
    change: str


class Reply(BaseModel):
    findings: list[Annotated[Suspicion, WrapValidator(_or_malformed)]]
    fixed: Annotated[tuple[int, ...], BeforeValidator(_numbers)] = ()
    summary: Annotated[str, _or_else("")] = ""

    @property
    def entries(self) -> list[Suspicion | Malformed]:
        return list(self.findings)

    @property
    def overview(self) -> Overview:
        return Overview(squeeze(self.summary)[:_MAX_SUMMARY])


class ReplyWithOverview(Reply):
    risk: Annotated[Risk | None, AnyCase, _or_else(None)] = None
    effort: Number = Field(None, description="A person's effort to review it, from 1 to 5")
    walkthrough: Annotated[tuple[FileNote, ...], _or_else(())] = Field(
        (), description="A few words for each main file"
    )

    @property
    def overview(self) -> Overview:
        notes = {note.file: squeeze(note.change)[:_MAX_NOTE] for note in self.walkthrough}
        effort = min(max(self.effort, 1), 5) if self.effort else None
        return Overview(super().overview.summary, self.risk, effort, notes)
