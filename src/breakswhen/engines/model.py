"""A model, as the rest of the package sees it."""

import threading
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress

from breakswhen.budget import Usage
from breakswhen.engines.client import GatewayState, ModelClient
from breakswhen.engines.engine import MaskedRequest, Turn
from breakswhen.engines.loop import LookLoop
from breakswhen.engines.request import Answer, ReplyT, Request
from breakswhen.engines.turns import Responder
from breakswhen.errors import UsageError


class Model:
    """One model, with its fallbacks."""

    def __init__(self, clients: Sequence[ModelClient], state: GatewayState) -> None:
        self._client = clients[0]
        self._state = state
        self._responder = Responder(clients, state)
        self._answered: dict[str, list[Turn]] = {}
        self.name = self._client.name
        self.key = self._responder.key
        """A digest of all that shapes its replies."""
        self.key_variable = self._client.endpoint.key_variable
        """The variable from which its API key was read, if it has one."""
        self.reads_export = any(client.endpoint.provider.reads_export for client in clients)
        """Whether it is given a request's `export`, and so may read any file of the tree unseen."""

    @property
    def input_limit(self) -> int | None:
        """The estimated tokens of input that fit one request, if its window is known."""
        return self._client.pricing.input_limit

    def estimate(self, request: Request[ReplyT]) -> Usage:
        """What `request` would typically use, looks included."""
        return self._client.pricing.typical(MaskedRequest.of(request, mask=str))

    def least_reservation(self, request: Request[ReplyT]) -> Usage:
        """What the caps must have left for `request` to be sent at all."""
        return self._client.pricing.to_finish(Turn(self._prompt(request))).worst_call

    def warm_up(self) -> None:
        """Start importing its SDK in the background."""

        def quietly() -> None:
            with suppress(UsageError):  # The first call meets it again, and reports it.
                _ = self._client.engine

        threading.Thread(target=quietly, daemon=True).start()

    async def ask(
        self, request: Request[ReplyT], slot: AbstractAsyncContextManager[object] | None = None
    ) -> Answer[ReplyT]:
        """Put `request` to the model, and return its answer.

        Raises `ModelError`, `Refusal` if a cap forbids the call, or `UsageError`.

        `slot` is a semaphore that limits how many requests run at once. While this one waits for it, the
        looks of the others leave enough of the budget for its answer.
        """
        prompt = self._prompt(request)
        self._state.trace(
            "request", model=self.name, purpose=request.purpose, instructions=prompt.system, input=prompt.user
        )
        loop = LookLoop(request, self._responder, self._client.pricing, self._state)
        answer = await loop.run(prompt, slot or nullcontext())
        self._answered[prompt.fingerprint] = loop.answered
        return answer

    def forget(self, request: Request[ReplyT]) -> None:
        """Drop the stored answer to `request`, which proved to be of no use, so that a rerun asks again."""
        for turn in self._answered.pop(self._prompt(request).fingerprint, ()):
            self._responder.forget(turn)

    def _prompt(self, request: Request[ReplyT]) -> MaskedRequest:
        return MaskedRequest.of(request, self._state.masker.mask)
