"""A model's window and prices, and from them the size and the worst case of a call."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from breakswhen.budget import Budget, Usage, estimate_tokens
from breakswhen.engines.engine import Prompt, Turn
from breakswhen.engines.providers import Endpoint
from breakswhen.engines.tools import describe

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

_MAKERS = {"claude-": "anthropic", "gpt-": "openai", "gemini-": "google"}
"""Nobody else serves these models, so a proxy in front of one passes on its maker's price."""
_ROOM = 16_000
"""Output tokens for a reply and the reasoning before it."""
_LEAST_ROOM = 2_000
_TYPICAL_OUTPUT = 2_000
_FRAMING = 1_000
"""Tokens that a provider adds of its own: role markers, and its instructions for tools and schemas."""


@dataclass(frozen=True)
class Tariff:
    """Settings beat the bundled price list, which is loaded only when it is first needed."""

    endpoint: Endpoint
    thinks_hard: bool

    @cached_property
    def window(self) -> int | None:
        return self.endpoint.stated.window or (self._listed[1].context_window if self._listed else None)

    @property
    def input_limit(self) -> int | None:
        """In estimated tokens, with a margin because code is denser than the estimate."""
        return self.window and (self.window - self._usual_room) * 2 // 3

    def priced(self, usage: Usage) -> Usage:
        return replace(usage, cost_usd=self._cost(usage)) if usage.cost_usd is None else usage

    def typical(self, prompt: Prompt) -> Usage:
        return self.priced(Usage(1, estimate_tokens(_text(prompt)), min(_TYPICAL_OUTPUT, self._usual_room)))

    def worst_case(self, turn: Turn, budget: Budget) -> Usage:
        """The most that `turn` can use. Its output limit shrinks, within reason, to what the caps leave."""
        tokens = input_bound(turn)
        room = self._room(turn)
        while room > _LEAST_ROOM and not _fits(self._dearest(tokens, room), budget):
            room = max(_LEAST_ROOM, room * 7 // 8)
        return self._dearest(tokens, room)

    def _dearest(self, tokens: int, room: int) -> Usage:
        plain = Usage(1, tokens, room)
        costs = [self._cost(plain), self._cost(replace(plain, cache_write_tokens=tokens))]
        return replace(plain, cost_usd=max((cost for cost in costs if cost is not None), default=None))

    @property
    def _usual_room(self) -> int:
        room = _ROOM * (2 if self.thinks_hard else 1) // (1 if self.endpoint.provider.hosted else 2)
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
        if not (endpoint.provider.hosted or endpoint.kind == "openai-compatible"):
            return None
        from genai_prices.data_snapshot import get_snapshot

        makers = [(maker, None) for prefix, maker in _MAKERS.items() if endpoint.model.startswith(prefix)]
        for price_list, url in [(endpoint.provider.price_list, endpoint.url), *makers]:
            with suppress(LookupError):
                return get_snapshot().find_provider_model(endpoint.model, None, price_list, url)
        return None


def input_bound(turn: Turn) -> int:
    """No tokenizer makes more than one token of a byte. What the provider has counted is taken as counted."""
    tokens = len(_text(turn.prompt).encode()) + _FRAMING
    for step in turn.steps:
        # A reply's usage is filled in with its worst case where the provider gave none.
        counted = step.reply.usage.tokens if step.reply.usage else tokens
        tokens = counted + sum(len(result.encode()) for result in step.results) + _FRAMING
    return tokens + len(turn.closing.encode())


def _text(prompt: Prompt) -> str:
    tools = [describe(function) for function in prompt.tools.functions] if prompt.tools else ""
    return f"{prompt.system}{prompt.user}{json.dumps(prompt.schema)}{tools}"


def _fits(call: Usage, budget: Budget) -> bool:
    total = budget.spent + call
    return (total.cost_usd or 0) <= budget.max_cost and total.tokens <= budget.max_tokens
