"""An evaluation as JSON, with every figure and every finding."""

import json

from pydantic import TypeAdapter

from breakswhen.evaluate.reach import Reach
from breakswhen.evaluate.scoring import Evaluation

FORMAT = 1


def render(report: Evaluation | Reach) -> str:
    fields = TypeAdapter(type(report)).dump_python(report, mode="json")
    return json.dumps({"format": FORMAT, **fields}, indent=2)
