"""GitHub's own descriptions, which `.ci/install/github.sh` fetches. Without them nothing is checked."""

import json
import os
from functools import cache

from support.programs import TOOLS, missing

FOLDER = TOOLS / "github-descriptions"


@cache
def load(name):
    if (FOLDER / name).exists():
        return json.loads((FOLDER / name).read_bytes())
    return missing("GitHub's description") if os.environ.get("TEST_ALL_PROGRAMS") else None


def example(name, action):
    examples = [
        each for event in load("events.json") or () if event["name"] == name for each in event["examples"]
    ]
    return next((each for each in examples if each["action"] == action), examples[0] if examples else {})


def violations(method, template, request, status, reply):
    """Where an exchange departs from the OpenAPI description."""
    if not load("rest.json"):
        return []
    parameters, body, replies = _operation(method, template)
    found = [f"unknown parameter {name}" for name in request.query if name not in parameters]
    checks = [
        (parameters[n], int(v) if v.isdigit() else v) for n, v in request.query.items() if n in parameters
    ]
    if request.body is not None:
        checks.append((body, request.body))
    if status < 300:
        checks.append((replies[str(status)], reply))
    found += [
        f"{error.json_path}: {error.message[:200]}"
        for check, value in checks
        for error in check.iter_errors(value)
    ]
    return [f"{method} {template}: {problem}" for problem in found]


@cache
def _operation(method, template):
    from jsonschema import Draft202012Validator as Validator

    def content(part, *, whole):
        schema = follow(part).get("content", {}).get("application/json", {}).get("schema", {})
        return Validator(_strict(schema, whole))

    operation = load("rest.json")["paths"][template][method.lower()]
    given = map(follow, operation.get("parameters", ()))
    return (
        {each["name"]: Validator(_strict(each["schema"], True)) for each in given if each["in"] == "query"},
        content(operation.get("requestBody", {}), whole=True),
        {
            status: content(reply, whole=False)
            for status, reply in operation["responses"].items()
            if status < "3"
        },
    )


def follow(part):
    if "$ref" not in part:
        return part
    _, _, kind, name = part["$ref"].split("/")
    return follow(load("rest.json")["components"][kind][name])


def _strict(schema, whole):
    """JSON Schema that allows no undescribed field. Unless `whole`, a described one may be absent."""
    schema = follow(schema)
    strict = {key: schema[key] for key in ("type", "enum", "maxLength", "maxItems") if key in schema}
    if whole and "required" in schema:
        strict["required"] = schema["required"]
    if schema.get("properties"):
        strict["properties"] = {name: _strict(part, whole) for name, part in schema["properties"].items()}
        strict["additionalProperties"] = False
    if "items" in schema:
        strict["items"] = _strict(schema["items"], whole)
    if options := schema.get("oneOf", schema.get("anyOf")):
        strict["anyOf"] = [_strict(option, whole) for option in options]
    return {"if": {"type": "null"}, "else": strict} if schema.get("nullable") else strict
