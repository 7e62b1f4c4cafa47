"""The look loop, the same for every engine: show the model what it asks for until it answers."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from typing import Generic

from breakswhen.engines import looks
from breakswhen.engines.client import GatewayState
from breakswhen.engines.engine import MaskedRequest, Message, Turn
from breakswhen.engines.pricing import Pricing
from breakswhen.engines.request import Answer, LookSource, ModelError, ReplyT, ReplyTooLong, Request, TooLong
from breakswhen.engines.turns import Exchange, Responder
from breakswhen.errors import Refusal
from breakswhen.findings import Look, squeeze
from breakswhen.phrases import bounded, shorten

_NAMED_IN_PROGRESS = 3


@dataclass(frozen=True)
class _Option:
    """A turn that could be sent next, and the looks whose results it holds."""

    turn: Turn
    shows: Sequence[Look] = ()


@dataclass(eq=False, repr=False)
class LookLoop(Generic[ReplyT]):
    """One request's turns. They only grow, so that the provider's cache serves each from the one before."""

    request: Request[ReplyT]
    responder: Responder
    pricing: Pricing
    state: GatewayState
    shown: list[Look] = field(default_factory=list)
    answered: list[Turn] = field(default_factory=list)
    """The turns whose reply was an answer."""

    async def run(self, prompt: MaskedRequest, slot: AbstractAsyncContextManager[object]) -> Answer[ReplyT]:
        try:
            self.state.budget.earmark(self, self.pricing.to_finish(Turn(prompt)))
            async with slot:
                exchange = await self._accepted(await self._look_until_answered(prompt))
        finally:
            self.state.budget.earmark(self, None)
        return Answer(exchange.reply.answer, exchange.model, tuple(self.shown))

    async def _look_until_answered(self, prompt: MaskedRequest) -> Exchange:
        if not (looker := self.request.looker):
            return await self._respond(Turn(prompt))
        rounds = self.request.rounds
        opening = [_Option(Turn(prompt, may_look=True))] if rounds else []
        exchange = await self._go_on([*opening, _Option(Turn(prompt, (Message(looks.ANSWER_NOW),)))])
        while exchange.reply.looks:
            rounds -= 1
            results = await self._show(looker, exchange)
            exchange = await self._go_on(list(self._options(exchange, results, rounds)))
        return exchange

    async def _show(self, looker: LookSource, exchange: Exchange) -> dict[Look, str]:
        fresh = [look for look in dict.fromkeys(exchange.reply.looks) if look and look not in self.shown]
        if not (wanted := fresh[: looks.MOST_IN_A_ROUND]):
            return {}
        self.state.trace("stage", text=_progress(wanted))
        results = [self.state.masker.mask(each) for each in await asyncio.to_thread(looker.show, wanted)]
        self.state.trace("looks", purpose=self.request.purpose, looks=list(map(str, wanted)), results=results)
        return dict(zip(wanted, results, strict=True))

    def _options(self, exchange: Exchange, results: dict[Look, str], rounds_left: int) -> Iterator[_Option]:
        """The turns that could be sent next.

        Best first: to look on, then to answer now with ever fewer of the results.
        """

        def option(count: int, rounds: int) -> _Option:
            shows = list(results)[:count]
            notes = looks.remarks(exchange.reply.looks, shows, self.shown)
            text = looks.results_message([results[look] for look in shows], notes, rounds)
            return _Option(exchange.followed_by(text, may_look=rounds > 0), shows)

        if rounds_left:
            yield option(len(results), rounds_left)
        yield from (option(count, 0) for count in range(len(results), -1, -1))

    async def _go_on(self, options: Sequence[_Option]) -> Exchange:
        """Choose the next turn, and send it.

        It takes an option whose reply is stored, or else the best for which there is room, or else the last.
        If that proves too large, it tries again with half of the results.
        """
        stored = next((each for each in options if self.responder.remembers(each.turn)), None)
        chosen = stored or next((each for each in options[:-1] if self._has_room(each.turn)), options[-1])
        try:
            exchange = await self._respond(chosen.turn)
        except (TooLong, Refusal) as error:
            if isinstance(error, ReplyTooLong) or not chosen.shows:
                raise
            return await self._go_on([each for each in options if len(each.shows) <= len(chosen.shows) // 2])
        if chosen.shows:
            self.shown += chosen.shows
            self.state.look_rounds.append(tuple(chosen.shows))
        return exchange

    def _has_room(self, turn: Turn) -> bool:
        """Whether the window and the caps admit `turn`, and the last call of every open conversation."""
        need = self.pricing.to_finish(turn)
        return self.pricing.fits_window(turn) and self.state.budget.can_spare(self, need)

    async def _respond(self, turn: Turn) -> Exchange:
        self.state.budget.earmark(self, self.pricing.to_finish(turn))
        exchange = await self.responder.respond(turn, self.request.purpose)
        if not exchange.reply.looks:
            self.answered.append(turn)
        return exchange

    async def _accepted(self, first: Exchange) -> Exchange:
        """If the caller has a complaint about the answer, a second answer that mends it."""
        accept = self.request.accept
        if accept and (complaint := accept(first.reply.answer)):
            again = f"{self.state.masker.mask(complaint)}\n\nGive your whole answer again, with that mended."
            with suppress(ModelError, Refusal):
                second = await self._respond(first.followed_by(again))
                return first if accept(second.reply.answer) else second
        return first


def _progress(wanted: Sequence[Look]) -> str:
    named = [shorten("".join(filter(str.isprintable, squeeze(str(look)))), 60) for look in wanted]
    return f"Looking: {', '.join(bounded(named, _NAMED_IN_PROGRESS))}"
