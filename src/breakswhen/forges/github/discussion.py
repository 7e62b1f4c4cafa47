"""Comments and threads, by GraphQL: REST tells neither who edited a comment nor which thread it is in."""

from collections.abc import Iterator
from datetime import datetime

from breakswhen.forges.github.api import GitHubApi
from breakswhen.forges.github.payloads import GHOST
from breakswhen.forges.http import Json, understood
from breakswhen.forges.values import Account, Comment, Thread

_ACTOR = "{ __typename login ... on User { databaseId } ... on Bot { databaseId } }"
_COMMENT = f"fullDatabaseId body url createdAt createdViaEmail lastEditedAt author {_ACTOR} editor {_ACTOR}"
_MORE = "pageInfo { hasNextPage endCursor }"
_OF_PULL_REQUEST = """
query($owner: String!, $name: String!, $number: Int!, $after: String%s) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { %s } }
}"""
_COMMENT_PAGE = f"page: comments(first: 100, after: $after) {{ {_MORE} nodes {{ {_COMMENT} }} }}"
_THREAD = f"id path isResolved comments(first: 20) {{ {_MORE} nodes {{ {_COMMENT} }} }}"
_LAST_PAGE = f"""
tail: comments(last: 100, before: $before) {{ pageInfo {{ startCursor }} nodes {{ {_COMMENT} }} }}"""
_COMMENTS = _OF_PULL_REQUEST % (", $before: String", _COMMENT_PAGE + _LAST_PAGE)
_THREAD_PAGE = f"page: reviewThreads(first: 100, after: $after) {{ {_MORE} nodes {{ {_THREAD} }} }}"
_THREADS = _OF_PULL_REQUEST % ("", _THREAD_PAGE)
_REPLIES = """
query($id: ID!, $after: String) { node(id: $id) { ... on PullRequestReviewThread { PAGE } } }
""".replace("PAGE", _COMMENT_PAGE)
_RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }"


def comments(api: GitHubApi, repository: str, number: int) -> Iterator[Comment]:
    """A pull request's top-level comments, oldest first."""
    # Each request reads a page from either end of the list, until the two meet.
    variables = _naming(repository, number)
    tail: list[Comment] = []
    with understood():
        while True:
            pull = api.graphql(_COMMENTS, **variables)["repository"]["pullRequest"]
            page = [_comment(node, inline=False) for node in pull["page"]["nodes"]]
            yield from page
            if not pull["page"]["pageInfo"]["hasNextPage"]:
                return
            tail[:0] = (_comment(node, inline=False) for node in pull["tail"]["nodes"])
            if page and page[-1].id in (ids := [each.id for each in tail]):
                yield from tail[ids.index(page[-1].id) + 1 :]
                return
            variables["after"] = pull["page"]["pageInfo"]["endCursor"]
            variables["before"] = pull["tail"]["pageInfo"]["startCursor"]


@understood()
def threads(api: GitHubApi, repository: str, number: int) -> list[Thread]:
    nodes = _nodes(api, _THREADS, ("repository", "pullRequest"), **_naming(repository, number))
    return [_thread(api, node) for node in nodes]


def resolve(api: GitHubApi, thread: Thread) -> None:
    api.graphql(_RESOLVE, id=thread.id)


def _naming(repository: str, number: int) -> dict[str, object]:
    owner, name = repository.split("/")
    return {"owner": owner, "name": name, "number": number}


def _nodes(api: GitHubApi, query: str, route: tuple[str, ...], **variables: object) -> Iterator[Json]:
    while True:
        page = api.graphql(query, **variables)
        for step in (*route, "page"):
            page = page[step]
        yield from page["nodes"]
        if not page["pageInfo"]["hasNextPage"]:
            return
        variables["after"] = page["pageInfo"]["endCursor"]


def _thread(api: GitHubApi, node: Json) -> Thread:
    nodes, more = node["comments"]["nodes"], node["comments"]["pageInfo"]
    if more["hasNextPage"]:
        nodes = [*nodes, *_nodes(api, _REPLIES, ("node",), id=node["id"], after=more["endCursor"])]
    return Thread(
        node["id"], node["path"], node["isResolved"], tuple(_comment(n, inline=True) for n in nodes)
    )


def _comment(node: Json, *, inline: bool) -> Comment:
    return Comment(
        id=int(node["fullDatabaseId"]),
        body=node["body"],
        author=_account(node["author"]),
        created_at=datetime.fromisoformat(node["createdAt"]),
        url=node["url"],
        inline=inline,
        editor=_account(node["editor"]) if node["lastEditedAt"] else None,
        by_email=node["createdViaEmail"],
    )


def _account(actor: Json | None) -> Account:
    """A GraphQL actor as an `Account`, with the login that REST would give."""
    # GraphQL leaves `[bot]` off a bot's login, and a person can hold the name without it.
    if not actor or "databaseId" not in actor:
        return GHOST
    is_bot = actor["__typename"] == "Bot"
    login = actor["login"].removesuffix("[bot]") + "[bot]" * is_bot
    return Account(actor["databaseId"], login, is_bot)
