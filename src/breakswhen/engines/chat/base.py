"""What the chat APIs have in common: the list of messages, the request, and its errors."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import httpx2

from breakswhen.engines import faults, http
from breakswhen.engines.engine import Failure, Message, Turn


def chat_messages(turn: Turn, *, state_schema: bool) -> list[dict[str, Any]]:
    """The conversation as a chat API's messages.

    Neighbours of one role are joined, because many chat templates want the roles to alternate.
    """
    prompt = turn.prompt
    system = f"{prompt.system}\n\n{prompt.schema_in_words}" if state_schema else prompt.system
    runs = groupby((Message(prompt.user), *turn.messages), lambda each: "assistant" if each.model else "user")
    said = ({"role": role, "content": "\n\n".join(each.text for each in run)} for role, run in runs)
    return [{"role": "system", "content": system}, *said]


async def post(
    connector: http.Connector, url: str, body: Mapping[str, Any], key: str | None
) -> httpx2.Response:
    """The whole response, streamed or not. An error status is raised as what it means."""
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        async with connector.client() as client:
            response = await client.post(url, json=body, headers=headers, follow_redirects=True)
    except httpx2.RequestError as error:
        raise http.broken(error) from error
    if response.is_success:
        return response
    try:
        content = response.json()
    except ValueError:
        content = response.text
    raise faults.refusal(response.status_code, content, http.retry_after(response))


@contextmanager
def reading(api: str) -> Iterator[None]:
    """Turn a failure to read a server's answer into a `Failure`.

    Some other server's answer fails wherever it first differs from that of `api`.
    """
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, httpx2.SSEError) as error:
        raise Failure(f"its answer is not one of {api}", remedy="check `base_url`", usage=None) from error
