"""Showing plain functions to a model as tools, and running the calls that it makes."""

import inspect
from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter, ValidationError

from breakswhen.engines.engine import ToolCall
from breakswhen.engines.request import Tools
from breakswhen.engines.schema import plain_schema, problem_in
from breakswhen.errors import Error


def describe(function: Callable[..., str]) -> dict[str, Any]:
    return {
        "name": function.__name__,
        "description": inspect.getdoc(function) or "",
        "parameters": plain_schema(_adapter(function).json_schema()),
    }


def run(call: ToolCall, tools: Tools) -> str:
    """The result or, for a call that is wrong, what the model needs to mend it."""
    functions = {function.__name__: function for function in tools.functions}
    if call.name not in functions:
        return f"error: there is no such tool; the tools are {', '.join(functions)}"
    try:
        return _adapter(functions[call.name]).validate_json(call.arguments or "{}")
    except ValidationError as error:
        return f"error: {problem_in(error)}"
    except Error as error:
        return f"error: {error}"


def _adapter(function: Callable[..., str]) -> TypeAdapter[str]:
    """Validating against a function calls it. pydantic's annotations do not know that it takes one."""
    return TypeAdapter(function)  # type: ignore[arg-type]
