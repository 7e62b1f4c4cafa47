"""The base of every table of settings, and the value types that they share."""

from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from breakswhen.findings import Severity

T = TypeVar("T")

AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Level = Annotated[Severity, AnyCase]
Probability = Annotated[float, Field(ge=0, le=1)]
Many = Annotated[tuple[T, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
"""A list, of which a lone string is the short form."""


class Section(BaseModel):
    """A table of settings.

    Immutable, and strict about keys. A field's docstring is its entry in the settings reference.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
