"""From one turn of a conversation to a usable reply: the store, fallback models and the second try."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from breakswhen.budget import Call, Usage
from breakswhen.engines.client import GatewayState, ModelClient
from breakswhen.engines.engine import Completion, Failure, Message, Turn
from breakswhen.engines.looks import ANSWER_NOW
from breakswhen.engines.replies import ParsedReply, parse
from breakswhen.engines.request import CannotLook, ModelError, QuotaError, ReplyTooLong
from breakswhen.engines.schema import Unusable
from breakswhen.store.cache import Cache, digest

_FORMAT = 2


@dataclass(frozen=True)
class Exchange:
    """A turn as it was last sent, and its usable reply."""

    turn: Turn
    reply: ParsedReply
    model: str
    completion: Completion | None = None
    """The reply as it came, unless it came from the store or holds a secret."""

    def followed_by(self, text: str, *, may_look: bool = False) -> Turn:
        reply = Message(self.reply.text, self.model, self.completion)
        return Turn(self.turn.prompt, (*self.turn.messages, reply, Message(text)), may_look)


class Responder:
    """Gets one model's reply to a turn, and pays for no turn twice."""

    def __init__(self, clients: Sequence[ModelClient], state: GatewayState) -> None:
        settings, endpoints = state.settings, [client.endpoint for client in clients]
        places = [(each.name, each.url, each.stated.max_output_tokens) for each in endpoints]
        self.key = digest(places, settings.effort, settings.temperature)
        self._clients = clients
        self._state = state
        self._store = Cache(settings.cache_dir) if settings.cache else None

    async def respond(self, turn: Turn, purpose: str) -> Exchange:
        key, in_flight = self._key(turn), self._state.in_flight
        if stored := self._recall(turn, purpose):
            return stored
        if key not in in_flight:
            in_flight[key] = asyncio.create_task(self._after_prefix_is_cached(turn, purpose))
            in_flight[key].add_done_callback(lambda _: in_flight.pop(key))
        exchange: Exchange = await in_flight[key]
        return exchange

    def remembers(self, turn: Turn) -> bool:
        return bool(self._stored(turn))

    def forget(self, turn: Turn) -> None:
        if self._store:
            self._store.put(self._key(turn), b"")

    def _key(self, turn: Turn) -> str:
        """A reply is stored as if it had come at the first try, so corrections are no part of the key."""
        said = [message.text for message in turn.messages if not message.correction]
        return digest("reply", _FORMAT, self.key, turn.prompt.fingerprint, said)

    def _stored(self, turn: Turn) -> bytes:
        return (self._store and self._store.get(self._key(turn))) or b""

    def _recall(self, turn: Turn, purpose: str) -> Exchange | None:
        with suppress(ValueError, TypeError):  # A missing or damaged entry costs a call.
            model, text, used = json.loads(self._stored(turn))
            reply = parse(text, turn, self._state.masker)
            self._state.reused.append(Call(model, purpose, Usage(**used), seconds=0))
            self._state.trace("reply", model=model, purpose=purpose, text=text, stored=True)
            return Exchange(turn, reply, model)
        return None

    async def _after_prefix_is_cached(self, turn: Turn, purpose: str) -> Exchange:
        """Wait until another request has put the shared prefix in the provider's cache.

        Of requests with one prefix, one goes first: until its reply starts, each would pay to cache it.
        """
        if not (turn.prompt.shares_prefix and self._clients[0].endpoint.provider.hosted):
            return await self._with_fallbacks(turn, purpose)
        prefix, mine = self._key(Turn(replace(turn.prompt, task=""))), asyncio.Event()
        try:
            if (first := self._state.prefixes.setdefault(prefix, mine)) is not mine:
                await first.wait()
            return await self._with_fallbacks(replace(turn, started=mine.set), purpose)
        finally:
            mine.set()

    async def _with_fallbacks(self, turn: Turn, purpose: str) -> Exchange:
        for client in self._clients:
            try:
                return await self._with_second_try(client, turn, purpose)
            except Failure as error:
                failure = error
                if not (error.transient or error.declined):
                    break
        if failure.quota:
            reason, wait = str(failure), failure.retry_after
            self._state.trace("quota", model=self._clients[0].name, reason=reason, retry_after=wait)
            raise QuotaError(reason, remedy=failure.remedy, retry_after=wait) from failure
        kind = CannotLook if failure.bad_shape and turn.prompt.rounds is not None else ModelError
        raise kind(str(failure), remedy=failure.remedy) from failure

    async def _with_second_try(self, client: ModelClient, turn: Turn, purpose: str) -> Exchange:
        completion = await client.send(turn, purpose)
        used = completion.usage or Usage()
        try:
            reply = self._read(completion, turn)
        except Unusable as problem:
            self._state.trace(
                "retry", model=client.name, purpose=purpose, reason=f"the reply {problem}", wait=0
            )
            turn = _corrected(turn, problem, completion.cut_off)
            completion = await client.send(turn, purpose)
            used += completion.usage or Usage()
            reply = self._read_or_fail(client.name, completion, turn)
        if self._store:
            self._store.put(self._key(turn), json.dumps([client.name, reply.text, vars(used)]).encode())
        holds_secret = self._state.masker.mask(completion.text) != completion.text
        return Exchange(turn, reply, client.name, None if holds_secret else completion)

    def _read(self, completion: Completion, turn: Turn) -> ParsedReply:
        if completion.cut_off:
            raise Unusable("was cut off at its output limit")
        return parse(completion.text, turn, self._state.masker)

    def _read_or_fail(self, model: str, completion: Completion, turn: Turn) -> ParsedReply:
        try:
            return self._read(completion, turn)
        except Unusable as problem:
            message = f"{model}: on a second try too, the reply {problem}"
            if completion.cut_off:
                remedy = "lower `effort`, or raise `max_cost` or the model's `max_output_tokens`"
                raise ReplyTooLong(message, remedy=remedy) from problem
            kind = ModelError if turn.prompt.rounds is None else CannotLook
            raise kind(
                message, remedy="run `breakswhen doctor` to see whether this model is fit"
            ) from problem


def _corrected(turn: Turn, problem: Unusable, cut_off: bool) -> Turn:
    advice = "Be brief." if cut_off else turn.prompt.schema_in_words
    if turn.prompt.rounds is not None and not turn.may_look:
        advice = f"{ANSWER_NOW} {advice}"
    correction = Message(f"Your last reply {problem}. {advice}", correction=True)
    return replace(turn, messages=(*turn.messages, correction), more_room=cut_off)
