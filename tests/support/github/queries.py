"""The GraphQL API, run by a real executor over `subset.graphql`."""

from functools import cache
from pathlib import Path

import graphql

from support.github import shapes

SCHEMA = graphql.build_schema(Path(__file__).with_name("subset.graphql").read_text())


class Refused(Exception):
    def __init__(self, kind, message):
        super().__init__(message)
        self.kind = kind


def answer(hub, request):
    def pull_request(owner, name, number):
        repository = hub.repositories.get(f"{owner}/{name}".lower())
        pull = _one((p for p in repository.pulls if p.number == number) if repository else ())
        return {
            "comments": _connection(pull.comments, _comment),
            "reviewThreads": _connection(pull.threads, _thread),
        }

    def find_thread(wanted):
        pulls = (pull for repository in hub.repositories.values() for pull in repository.pulls)
        return _one(thread for pull in pulls for thread in pull.threads if thread.id == wanted)

    def resolve(_, **arguments):
        if hub.permissions.get("contents") != "write":
            raise Refused("FORBIDDEN", "Resource not accessible by integration")
        thread = find_thread(arguments["input"]["threadId"])
        thread.resolved = True
        return {"thread": _thread(thread)}

    root = {
        "viewer": {"login": request.user.login},
        "repository": lambda _, owner, name: {
            "pullRequest": lambda _, number: pull_request(owner, name, number)
        },
        "node": lambda _, **arguments: _thread(find_thread(arguments["id"])),
        "resolveReviewThread": resolve,
    }
    result = graphql.execute_sync(
        SCHEMA, _parse(request.body["query"]), root, variable_values=request.body.get("variables")
    )
    errors = [error.original_error or error for error in result.errors or ()]
    for error in errors:
        if not isinstance(error, Refused):
            raise error
    refusals = [{"type": error.kind, "message": str(error)} for error in errors]
    return {"data": result.data} | ({"errors": refusals} if refusals else {})


@cache
def _parse(query):
    document = graphql.parse(query)
    for error in graphql.validate(SCHEMA, document):
        raise error
    return document


def _one(things):
    for thing in things:
        return thing
    raise Refused("NOT_FOUND", "Could not resolve to a node")


def _connection(things, shape):
    def page(_, first=None, after=None, last=None, before=None):
        assert 1 <= (first or last) <= 100
        end = int(after or 0) + first if first else int(before or len(things))
        start = max(0, end - (first or last))
        more = {"hasNextPage": end < len(things), "startCursor": str(start), "endCursor": str(end)}
        return {"nodes": [shape(thing) for thing in things[start:end]], "pageInfo": more}

    return page


def _actor(user):
    return {
        "__typename": "Bot" if user.is_bot else "User",
        "login": user.login.removesuffix("[bot]"),
        "databaseId": user.id,
    }


def _comment(comment):
    return {
        "fullDatabaseId": str(comment.id),
        "body": comment.body,
        "url": shapes.comment_url(comment),
        "createdAt": shapes.moment(comment.created_at),
        "createdViaEmail": comment.by_email,
        "lastEditedAt": comment.editor and shapes.moment(comment.updated_at),
        "author": _actor(comment.author),
        "editor": comment.editor and _actor(comment.editor),
    }


def _thread(thread):
    return {
        "__typename": "PullRequestReviewThread",
        "id": thread.id,
        "path": thread.path,
        "isResolved": thread.resolved,
        "comments": _connection(thread.comments, _comment),
    }
