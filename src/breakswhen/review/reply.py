"""The model's reply. Its schema is strict, and its reading is lenient, entry by entry."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ValidationError, ValidatorFunctionWrapHandler, WrapValidator, field_validator

from breakswhen.findings import Category, Risk
from breakswhen.settings.section import AnyCase, Level


def _or_else(default: object) -> WrapValidator:
    """For a field that is not worth losing a finding over."""

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> object:
        try:
            return handler(value)
        except ValidationError:
            return default

    return WrapValidator(validate)


Number = Annotated[int | None, _or_else(None)]


# These classes have no docstrings, because those would be sent in the schema with every request.
class Suspicion(BaseModel):
    file: str
    line: Number = None
    quote: Annotated[str, _or_else("")] = ""
    claim: str
    breaks_when: str
    category: Annotated[Category, AnyCase, _or_else("logic")] = "logic"
    severity: Level
    confidence: float
    fix: Annotated[str | None, _or_else(None)] = None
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
    fixed: Annotated[tuple[int, ...], _or_else(())] = ()
    summary: Annotated[str, _or_else("")] = ""
    risk: Annotated[Risk | None, AnyCase, _or_else(None)] = None
    effort: Number = None
    walkthrough: Annotated[tuple[FileNote, ...], _or_else(())] = ()

    @property
    def entries(self) -> list[Suspicion | Malformed]:
        return list(self.findings)
