"""One turn through pydantic-ai, whichever API is behind it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast

import httpx2
from pydantic_ai import direct, exceptions, messages
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from breakswhen.budget import Usage
from breakswhen.engines import faults, http
from breakswhen.engines.engine import NOTHING, Completion, Failure, Message, Turn
from breakswhen.engines.providers import Endpoint
from breakswhen.engines.request import ModelError, TooLong
from breakswhen.errors import UsageError
from breakswhen.settings import Settings


@dataclass(repr=False)
class LibraryEngine(ABC):
    """An engine on a provider's SDK. A subclass connects with retries off, so that we meter each attempt."""

    endpoint: Endpoint
    settings: Settings
    environ: Mapping[str, str]
    _connector: http.Connector = field(default_factory=http.Connector)

    @abstractmethod
    def connect(self, client: httpx2.AsyncClient) -> Model: ...

    def options(self, model: Model) -> dict[str, Any]:
        """The provider's own settings."""
        return {}

    async def send(self, turn: Turn, allowance: Usage) -> Completion:
        try:
            async with self._connector.client() as client:
                return _completion(await self._request(self.connect(client), turn, allowance))
        except exceptions.ModelAPIError as error:
            raise self.failure(error) from error
        except exceptions.ContentFilterError as error:
            raise faults.filtered(error.message, None) from error
        except exceptions.UnexpectedModelBehavior as error:
            raise Failure(error.message, usage=None) from error
        except exceptions.UserError as error:
            raise UsageError(str(error)) from error
        except httpx2.TransportError as error:
            raise http.broken(error) from error
        except (AttributeError, TypeError) as error:
            # The SDKs build their replies without checking them, so some other server's JSON ends here.
            raise Failure(
                f"its answer cannot be read: {error}", remedy="check `base_url`", usage=None
            ) from error

    def failure(self, error: exceptions.ModelAPIError) -> ModelError:
        if isinstance(error, exceptions.ModelContextWindowExceededError):
            return TooLong(faults.words(error.body), remedy=faults.STATE_THE_WINDOW)
        if isinstance(error, exceptions.ModelSchemaTooComplexError):
            return Failure(faults.words(error.body), bad_shape=True)
        if isinstance(error, exceptions.ModelQuotaExceededError):
            return Failure(f"out of quota: {faults.words(error.body)}", quota=True)
        if isinstance(error, exceptions.ModelHTTPError) and not error.in_stream:
            return faults.refusal(error.status_code, error.body, error.retry_after)
        if isinstance(error, exceptions.ModelConnectionError):
            return http.broken(error, sent=error.phase not in ("pool", "connect"))
        if status := error.in_stream and getattr(error, "status_code", None):
            return faults.refusal(
                status, error.body, error.retry_after, usage=None if status >= 500 else NOTHING
            )
        limited = isinstance(error, exceptions.ModelRateLimitError)
        transient = error.in_stream or isinstance(error, exceptions.ModelEmptyResponseError)
        return Failure(error.message, transient=transient, quota=limited, usage=None)

    async def _request(self, model: Model, turn: Turn, allowance: Usage) -> messages.ModelResponse:
        native = model.profile.get("supports_json_schema_output", False)
        conversation = self._conversation(turn, native)
        settings, parameters = self._model_settings(model, turn, allowance), _parameters(turn, native)
        async with direct.model_request_stream(
            model, conversation, model_settings=settings, model_request_parameters=parameters
        ) as stream:
            async for _ in stream:
                turn.started()
            return stream.get()

    def _marks_prefix(self, turn: Turn) -> bool:
        return turn.prompt.shares_prefix and self.endpoint.provider.hosted

    def _model_settings(self, model: Model, turn: Turn, allowance: Usage) -> ModelSettings:
        chosen = {
            "max_tokens": allowance.output_tokens,
            "temperature": self.settings.temperature,
            "thinking": self.settings.effort,
            # Writing to the cache costs extra, which only a later turn earns back.
            "cache": True if turn.prompt.rounds and self.endpoint.provider.hosted else None,
        }
        given = {key: value for key, value in chosen.items() if value is not None}
        return cast(ModelSettings, given | self.options(model))

    def _conversation(self, turn: Turn, native: bool) -> list[messages.ModelMessage]:
        prompt = turn.prompt
        system = prompt.system if native else f"{prompt.system}\n\n{prompt.schema_in_words}"
        marked: list[messages.UserContent] = [
            prompt.input,
            messages.CachePoint(),
            *filter(None, [prompt.task]),
        ]
        parts: list[messages.ModelRequestPart] = [
            messages.UserPromptPart(marked if self._marks_prefix(turn) else prompt.user)
        ]
        earlier: list[messages.ModelMessage] = []
        for message in turn.messages:
            if message.model:
                earlier += [messages.ModelRequest(parts, instructions=system), _response(message)]
                parts = []
            else:
                parts.append(messages.UserPromptPart(message.text))
        return [*earlier, messages.ModelRequest(parts, instructions=system)]


def _response(message: Message) -> messages.ModelResponse:
    """An earlier reply, in the library's form.

    With its reasoning, if that is at hand, so that the model need not think it all again.
    """
    if message.completion:
        return cast(messages.ModelResponse, message.completion.message)
    return messages.ModelResponse([messages.TextPart(message.text)])


def _parameters(turn: Turn, native: bool) -> ModelRequestParameters:
    if not native:
        return ModelRequestParameters()
    reply = OutputObjectDefinition(dict(turn.prompt.schema), "reply", strict=True)
    return ModelRequestParameters(output_mode="native", output_object=reply)


def _completion(response: messages.ModelResponse) -> Completion:
    used = response.usage
    counts = (used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens)
    usage = Usage(1, *counts) if used.input_tokens else None
    if response.finish_reason == "content_filter":
        details = response.provider_details or {}
        why = ": ".join(str(details[key]) for key in ("refusal_category", "refusal") if details.get(key))
        raise faults.filtered(why, usage)
    if response.finish_reason == "error":
        raise Failure("the provider broke off the reply", transient=True, usage=usage)
    return Completion(response.text or "", usage, response.finish_reason == "length", response)
