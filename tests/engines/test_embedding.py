"""The gateway inside someone else's program."""

import asyncio
import json
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from breakswhen.engines import Completion, Gateway, QuotaError, http
from breakswhen.secrets import Masker
from breakswhen.settings import Settings
from support.model import look
from support.model_questions import QUESTION, Shelf


class Caller:
    def __init__(self, *replies):
        self.replies, self.turns = list(replies), []

    async def send(self, turn, allowance):
        self.turns.append(turn)
        reply = json.dumps(self.replies.pop(0))
        return Completion(reply, turn.estimate(reply))


def test_a_callers_own_engine_gets_the_look_loop_and_the_runs_masker():
    caller, masker = Caller({"looks": [look("list")]}, {"summary": "done"}), Masker()
    gateway = Gateway(Settings(cache=False, max_cost=1), {}, masker=masker, engines={"caller": caller})
    [model] = gateway.panel(["caller:agent"]).models
    masker.add_keys("learned-later-0123456789")
    answer = asyncio.run(model.ask(replace(QUESTION, looker=Shelf("learned-later-0123456789"))))
    assert (answer.model, answer.reply.summary, len(gateway.look_rounds)) == ("caller:agent", "done", 1)
    assert "[list] MASKED" in caller.turns[1].text


def test_a_cancelled_request_leaves_nothing_running_and_the_gateway_usable():
    class Stalls(Caller):
        async def send(self, turn, allowance):
            if not reached.is_set():
                reached.set()
                await asyncio.Event().wait()
            return await super().send(turn, allowance)

    async def cancel_and_ask_again():
        task = asyncio.create_task(model.ask(QUESTION))
        await reached.wait()
        task.cancel()
        await asyncio.wait([task])
        assert asyncio.all_tasks() == {asyncio.current_task()}
        return await model.ask(QUESTION)

    reached, engines = asyncio.Event(), {"caller": Stalls({"summary": "done"})}
    [model] = Gateway(Settings(cache=False), {}, engines=engines).panel(["caller"]).models
    assert asyncio.run(cancel_and_ask_again()).reply.summary == "done"


def test_a_quota_error_says_how_long_to_wait(model):
    model.fails_with(429, {"Retry-After": "3600"})
    [asked] = Gateway(Settings(cache=False, base_url=model.url), {}).panel(["openai-compatible:m"]).models
    with pytest.raises(QuotaError) as raised:
        asyncio.run(asked.ask(QUESTION))
    assert raised.value.retry_after == 3600


def test_a_silent_connection_is_kept_alive(model):
    async def options():
        async with http.Connector().client() as client:
            response = await client.post(f"{model.url}/unknown", json={})
            connection = response.extensions["network_stream"].get_extra_info("socket")
            asked = (socket.SOL_SOCKET, socket.SO_KEEPALIVE), (socket.IPPROTO_TCP, socket.TCP_KEEPINTVL)
            return [connection.getsockopt(*option) for option in asked]

    assert asyncio.run(options()) == [1, 60]


LOADS_AN_SDK = """
import gc, logging, os, warnings
from breakswhen.engines.loading import load_engine
from breakswhen.engines.providers import resolve
from breakswhen.settings import Settings

def state():
    return gc.isenabled(), gc.get_freeze_count(), *warnings.filters, *logging.root.handlers, {**os.environ}

for spec, switch in ("openai:m", gc.enable), ("ollama:m", gc.disable):
    switch()
    before = state()
    load_engine(resolve(spec, Settings(), {}, sending=False), Settings(), {})
    assert state() == before, (before, state())
"""


def test_loading_an_sdk_leaves_the_process_as_it_was(env):
    subprocess.run([sys.executable, "-c", LOADS_AN_SDK], env=env, check=True)
