"""The stand-in and our parsers, held to what GitHub itself publishes."""

import json

import graphql
import pytest

from breakswhen.forges.github import payloads
from support.github import descriptions, queries
from support.github.wire import Request
from support.programs import missing

pytestmark = pytest.mark.programs


@pytest.fixture(autouse=True)
def rest():
    return descriptions.load("rest.json") or missing("GitHub's description")


def test_the_stand_ins_graphql_schema_is_part_of_githubs():
    document = graphql.parse((descriptions.FOLDER / "schema.graphql").read_text(), no_location=True)
    real = graphql.build_ast_schema(document, assume_valid=True)
    additions = graphql.find_breaking_changes(queries.SCHEMA, real)
    assert [change.description for change in additions] == []
    for name, kind in queries.SCHEMA.type_map.items():
        for field in getattr(kind, "fields", ()):
            assert str(kind.fields[field].type) == str(real.type_map[name].fields[field].type)
            assert not real.type_map[name].fields[field].deprecation_reason or name.startswith("__")


@pytest.mark.parametrize(
    ("query", "body", "reply", "problem"),
    [
        ({}, {"event": "PRAISE"}, {}, "PRAISE"),
        ({}, {"comments": [{"body": "no path"}]}, {}, "'path' is a required"),
        ({}, {"comments": [{"body": "", "path": "", "subject_type": "file"}]}, {}, "subject_type"),
        ({"force": "1"}, {}, {}, "unknown parameter force"),
        ({}, {}, {"user": {"id": "one"}}, "user.id"),
        ({}, {}, {"invented": 1}, "invented"),
    ],
)
def test_a_departure_from_the_rest_description_is_noticed(query, body, reply, problem):
    request = Request("POST", "", query, {}, json.dumps(body).encode())
    template = "/repos/{owner}/{repo}/pulls/{pull_number}/reviews"
    [violation] = descriptions.violations("POST", template, request, 200, reply)
    assert problem in violation


@pytest.mark.parametrize(
    ("example", "parse", "fact"),
    [
        ("pull-request", payloads.pull_request, "head_commit"),
        ("pull-request-simple-items", payloads.pull_request, "head_commit"),
        ("issue-comment-items", payloads.remark, "number"),
        ("pull-request-review-comment-items", payloads.remark, "inline"),
        ("issue-comment", payloads.new_comment, "url"),
        ("pull-request-review-items", payloads.review, "commit"),
        ("issue", payloads.issue, "is_pull_request"),
        ("check-run", payloads.check, "title"),
    ],
)
def test_githubs_own_example_replies_are_understood(rest, example, parse, fact):
    value = rest["components"]["examples"][example]["value"]
    assert getattr(parse(value[0] if isinstance(value, list) else value), fact)
