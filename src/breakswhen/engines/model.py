"""From a request to a valid answer: the store, the tool loop, fallbacks and the second try."""

import asyncio
import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from breakswhen.budget import Call, Usage
from breakswhen.engines import schema, tools
from breakswhen.engines.engine import Failure, Prompt, Reply, Step, Turn
from breakswhen.engines.line import Line, Shared
from breakswhen.engines.loading import load
from breakswhen.engines.request import Answer, ModelError, QuotaError, ReplyT, Request, Tools
from breakswhen.errors import UsageError
from breakswhen.store.cache import Cache, digest

_FORMAT = 1
_OUT_OF_STEPS = "You have no tool calls left. Give your answer now, with what you have found so far."


class Model:
    """One model, with its fallbacks."""

    def __init__(self, lines: Sequence[Line], shared: Shared) -> None:
        settings = shared.settings
        places = [
            (line.endpoint.name, line.endpoint.url, line.endpoint.stated.max_output_tokens) for line in lines
        ]
        self.name = lines[0].name
        self.key = digest(places, settings.effort, settings.temperature)
        """A digest of all that shapes its replies."""
        self.key_variable = lines[0].endpoint.key_variable
        """The variable from which its API key was read, if it has one."""
        self._lines = lines
        self._shared = shared
        self._store = Cache(settings.cache_dir) if settings.cache else None

    @property
    def input_limit(self) -> int | None:
        """The estimated tokens of input that fit one request, if its window is known."""
        return self._lines[0].tariff.input_limit

    def estimate(self, request: Request[ReplyT]) -> Usage:
        """What `request` would typically use."""
        return self._lines[0].tariff.typical(self._prompt(request))

    def warm_up(self) -> None:
        """Start importing its SDK in the background."""

        def quietly() -> None:
            with suppress(UsageError):  # The first call meets it again, and reports it.
                load(self._lines[0].endpoint.kind)

        threading.Thread(target=quietly, daemon=True).start()

    async def ask(self, request: Request[ReplyT]) -> Answer[ReplyT]:
        """Raises `ModelError`, `Refusal` if a cap forbids the call, or `UsageError`."""
        prompt = self._prompt(request)
        key = self._key(prompt)
        self._shared.trace(
            "request", model=self.name, purpose=request.purpose, instructions=prompt.system, input=prompt.user
        )
        if stored := self._recall(key, request):
            return stored
        in_flight = self._shared.in_flight
        if key not in in_flight:
            in_flight[key] = asyncio.create_task(self._in_turn(request, prompt))
            in_flight[key].add_done_callback(lambda _: in_flight.pop(key))
        return await in_flight[key]

    def forget(self, request: Request[ReplyT]) -> None:
        """Drop the stored reply to `request`, which proved to be of no use, so that a rerun asks again."""
        if self._store:
            self._store.put(self._key(self._prompt(request)), b"")

    def _prompt(self, request: Request[ReplyT]) -> Prompt:
        return Prompt.of(request, self._shared.masker.mask)

    def _key(self, prompt: Prompt) -> str:
        return digest("reply", _FORMAT, self.key, prompt.content)

    def _recall(self, key: str, request: Request[ReplyT]) -> Answer[ReplyT] | None:
        with suppress(ValueError, TypeError):  # A missing or damaged entry costs a call.
            model, text, used = json.loads((self._store and self._store.get(key)) or b"")
            answer = Answer(schema.validate(text, request.reply_type), model)
            self._shared.reused.append(Call(model, request.purpose, Usage(**used), seconds=0))
            self._shared.trace("reply", model=model, purpose=request.purpose, text=text, stored=True)
            return answer
        return None

    async def _in_turn(self, request: Request[ReplyT], prompt: Prompt) -> Answer[ReplyT]:
        """Of requests with one prefix, one goes first: until its reply starts, each would pay to cache it."""
        if not (prompt.shares_prefix and self._lines[0].endpoint.provider.hosted):
            return await self._with_fallbacks(request, Turn(prompt))
        prefix, mine = self._key(replace(prompt, task="")), asyncio.Event()
        try:
            if (first := self._shared.prefixes.setdefault(prefix, mine)) is not mine:
                await first.wait()
            return await self._with_fallbacks(request, Turn(prompt, started=mine.set))
        finally:
            mine.set()

    async def _with_fallbacks(self, request: Request[ReplyT], turn: Turn) -> Answer[ReplyT]:
        for line in self._lines:
            try:
                return await self._answer(line, request, turn)
            except Failure as error:
                failure = error
                if not error.passing:
                    break
        if failure.quota:
            self._shared.trace("quota", model=self.name, reason=str(failure), retry_after=failure.retry_after)
        raise (QuotaError if failure.quota else ModelError)(str(failure), remedy=failure.remedy) from failure

    async def _answer(self, line: Line, request: Request[ReplyT], turn: Turn) -> Answer[ReplyT]:
        turn, reply = await self._explore(line, turn, request.purpose)
        replies = [*(step.reply for step in turn.steps), reply]
        out_of_steps = bool(turn.closing) or reply.out_of_steps
        try:
            text, value = self._read(reply, request)
        except schema.Unusable as problem:
            self._shared.trace(
                "retry", model=line.name, purpose=request.purpose, reason=f"the reply {problem}", wait=0
            )
            advice = "Be brief." if reply.cut_off else turn.prompt.schema_in_words
            again = f"Your last reply {problem}. {advice}"
            replies.append(
                await self._send(line, replace(turn, closing=again, more_room=reply.cut_off), request.purpose)
            )
            text, value = self._read_or_fail(line, replies[-1], request)
        if self._store and not out_of_steps:
            used = sum((each.usage for each in replies if each.usage), Usage())
            self._store.put(self._key(turn.prompt), json.dumps([line.name, text, vars(used)]).encode())
        return Answer(value, line.name, out_of_steps)

    async def _explore(self, line: Line, turn: Turn, purpose: str) -> tuple[Turn, Reply]:
        """Run the model's tool calls until it answers, or has to."""
        while True:
            reply = await self._send(line, turn, purpose)
            if not (turn.tools and reply.calls) or reply.cut_off:
                return turn, reply
            results = await asyncio.to_thread(self._run_tools, reply, turn.tools)
            self._shared.trace("tools", model=line.name, purpose=purpose, results=results)
            steps = (*turn.steps, Step(reply, results))
            spent = len(steps) >= self._shared.settings.max_steps
            turn = replace(turn, steps=steps, closing=_OUT_OF_STEPS if spent else "")

    def _run_tools(self, reply: Reply, offered: Tools) -> tuple[str, ...]:
        return tuple(self._shared.masker.mask(tools.run(call, offered)) for call in reply.calls)

    async def _send(self, line: Line, turn: Turn, purpose: str) -> Reply:
        reply = await line.send(turn, purpose)
        said = {"text": reply.text, "calls": reply.calls, "cut_off": reply.cut_off}
        self._shared.trace("reply", model=line.name, purpose=purpose, **said)
        return reply

    def _read(self, reply: Reply, request: Request[ReplyT]) -> tuple[str, ReplyT]:
        if reply.cut_off:
            raise schema.Unusable("was cut off at its output limit")
        text = schema.extract(reply.text, self._shared.masker)
        return text, schema.validate(text, request.reply_type)

    def _read_or_fail(self, line: Line, reply: Reply, request: Request[ReplyT]) -> tuple[str, ReplyT]:
        try:
            return self._read(reply, request)
        except schema.Unusable as problem:
            room = "lower --effort, or raise --max-cost or the model's `max_output_tokens`"
            remedy = room if reply.cut_off else "run `breakswhen doctor` to see whether this model is fit"
            raise ModelError(
                f"{line.name}: on a second try too, the reply {problem}", remedy=remedy
            ) from problem
