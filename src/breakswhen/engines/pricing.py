"""A model's window and prices, and from them the size and the worst case of a call."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from breakswhen.budget import Budget, Need, Usage, estimate_tokens
from breakswhen.engines.engine import MaskedRequest, Turn
from breakswhen.engines.providers import Endpoint

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

_MAKERS = {"claude-": "anthropic", r"gpt-(?!oss)|o\d\b": "openai", "gemini-": "google", "grok-": "x-ai"}
"""Nobody else serves these models, so a proxy in front of one passes on its maker's price."""
_DEAREST_CLAUDE = "claude-fable-5-2"
"""Claude Code picks its own model, and tells the cost only afterwards."""
_ROOM = 32_000
"""Output tokens for a reply and the reasoning before it."""
_SMALL_ROOM = 8_000
"""What nearly every server allows. Ollama starts here, because room costs it memory."""
_LEAST_ROOM = 2_000
_TYPICAL_OUTPUT = 2_000
_LOOK_ROUNDS = 2.3
_LOOK_INPUT = 3_000
_LOOK_OUTPUT = 500
"""How many rounds of looks a review typically takes, and the tokens that each adds."""
_FRAMING = 1_000
"""Tokens that a provider adds of its own: role markers, and its instructions for the schema."""


@dataclass
class Pricing:
    """One model's limits and prices, from the settings or else from a bundled list, loaded on demand."""

    endpoint: Endpoint
    thinks_hard: bool
    _ceiling: int | None = None
    """The output limit to stay within, once the server has refused a higher one."""

    @property
    def price_is_missing(self) -> bool:
        return self.endpoint.provider.billed and self._cost(Usage()) is None

    def lower_output_limit(self, refused: int) -> bool:
        """Halve an output limit that the server `refused`, and tell whether there was room to."""
        if refused <= _SMALL_ROOM or self.endpoint.stated.max_output_tokens:
            return False
        self._ceiling = max(_SMALL_ROOM, refused // 2)
        return True

    @cached_property
    def window(self) -> int | None:
        return self.endpoint.stated.window or (self._listed[1].context_window if self._listed else None)

    @property
    def input_limit(self) -> int | None:
        """The most input that fits one request.

        In estimated tokens, with a margin because code is denser than the estimate.
        """
        return self.window and (self.window - self._usual_room) * 2 // 3

    def priced(self, usage: Usage) -> Usage:
        return replace(usage, cost_usd=self._cost(usage)) if usage.cost_usd is None else usage

    def typical(self, prompt: MaskedRequest) -> Usage:
        """What a whole conversation tends to use, with each round cached for the next."""
        first, rounds = self._typical_call(Turn(prompt)), min(prompt.rounds or 0, _LOOK_ROUNDS)
        if not rounds:
            return first
        fresh = first.input_tokens + round(rounds * _LOOK_INPUT)
        repeated = round(rounds * (first.input_tokens + (rounds - 1) / 2 * _LOOK_INPUT))
        output = first.output_tokens + round(rounds * _LOOK_OUTPUT)
        written = fresh if self.endpoint.provider.hosted else 0
        return self.priced(Usage(1 + round(rounds), fresh + repeated, output, repeated, written))

    def _typical_call(self, turn: Turn) -> Usage:
        return self.priced(Usage(1, estimate_tokens(_text(turn)), min(_TYPICAL_OUTPUT, self._usual_room)))

    def to_finish(self, turn: Turn) -> Need:
        """What the caps must leave for `turn` and, if its reply may ask for looks, for a last call too."""
        call, worst = self._typical_call(turn), self._dearest(input_bound(turn), _LEAST_ROOM)
        return Need(call + call if turn.may_look else call, worst)

    def fits_window(self, turn: Turn) -> bool:
        """Whether `turn` fits and, if its reply may ask for looks, so does that reply."""
        tokens = estimate_tokens(_text(turn)) + (_LOOK_OUTPUT if turn.may_look else 0)
        return self.input_limit is None or tokens <= self.input_limit

    def worst_case(self, turn: Turn, budget: Budget) -> Usage:
        """The most that `turn` can use. Its output limit shrinks, within reason, to what the caps leave."""
        tokens = input_bound(turn)
        room = min(filter(None, (self._room(turn), self._ceiling)))
        while room > _LEAST_ROOM and not budget.admits(self._dearest(tokens, room)):
            room = max(_LEAST_ROOM, room * 7 // 8)
        return self._dearest(tokens, room)

    def _dearest(self, tokens: int, room: int) -> Usage:
        plain = Usage(1, tokens, room)
        costs = [self._cost(plain), self._cost(replace(plain, cache_write_tokens=tokens))]
        return replace(plain, cost_usd=max((cost for cost in costs if cost is not None), default=None))

    @property
    def _usual_room(self) -> int:
        room = (_SMALL_ROOM if self.endpoint.kind == "ollama" else _ROOM) * (2 if self.thinks_hard else 1)
        room = self.endpoint.stated.max_output_tokens or room
        return min(room, -(-self.window // 4)) if self.window else room

    def _room(self, turn: Turn) -> int:
        if not turn.more_room:
            return self._usual_room
        free = self.window and max(self._usual_room, self.window - input_bound(turn))
        return min(filter(None, (2 * self._usual_room, self.endpoint.stated.max_output_tokens, free)))

    def _cost(self, usage: Usage) -> float | None:
        read, written = usage.cache_read_tokens, usage.cache_write_tokens
        fresh = max(0, usage.input_tokens - read - written)
        if price := self.endpoint.stated.price:
            rates = (price.input, price.cache_read, price.cache_write, price.output)
            pairs = zip((fresh, read, written, usage.output_tokens), rates, strict=True)
            return sum(count * (price.input if rate is None else rate) for count, rate in pairs) / 1e6
        if not self._listed:
            return None
        from genai_prices import Usage as Counts

        provider, model = self._listed
        counts = Counts(
            input_tokens=fresh + read + written,
            cache_read_tokens=read,
            cache_write_tokens=written,
            output_tokens=usage.output_tokens,
        )
        return float(model.calc_price(counts, provider).total_price)

    @cached_property
    def _listed(self) -> "tuple[Provider, ModelInfo] | None":
        endpoint = self.endpoint
        if not endpoint.provider.billed:
            return None
        from genai_prices.data_snapshot import get_snapshot

        name, price_list = endpoint.model, endpoint.provider.price_list
        places = [(name, price_list, None if price_list else endpoint.url)]
        places += [(plain, maker, None) for plain, maker in _makers_names(name)]
        if endpoint.kind == "claude-cli":
            places.append((_DEAREST_CLAUDE, price_list, None))
        for model, provider, url in places:
            with suppress(LookupError):
                return get_snapshot().find_provider_model(model, None, provider, url)
        return None


def _makers_names(name: str) -> Iterator[tuple[str, str]]:
    """What its maker may call a model that a proxy calls `team/us.anthropic.claude-opus-5.6-v1:0`."""
    for family, maker in _MAKERS.items():
        if found := re.search(rf"(?<![a-z0-9])(?:{family})[\w.-]*", name.lower()):
            plain = re.sub(r"-v\d+$", "", found[0])
            yield from ((plain, maker), (plain.replace(".", "-"), maker))


def input_bound(turn: Turn) -> int:
    """The most input tokens that a turn can take.

    No tokenizer makes more than one token of a byte. What the provider has counted is taken as counted.
    """
    tokens = len(_text(Turn(turn.prompt)).encode()) + _FRAMING
    for message in turn.messages:
        counted = message.completion and message.completion.usage and message.completion.usage.tokens
        tokens = counted + _FRAMING if counted else tokens + len(message.text.encode())
    return tokens


def _text(turn: Turn) -> str:
    return f"{turn.prompt.system}{turn.text}{json.dumps(turn.prompt.schema)}"
