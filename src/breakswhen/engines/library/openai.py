"""OpenAI's Responses API, at OpenAI or Azure, and the chat completions that other servers copy."""

import re
from typing import Any

import httpx2
from openai import AsyncOpenAI, omit
from pydantic_ai import exceptions
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.azure import AzureProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

from breakswhen.engines.engine import Failure, Turn
from breakswhen.engines.library.base import LibraryEngine
from breakswhen.engines.request import ModelError, TooLong

_REFUSALS = {
    # A complaint about its value is no refusal, and the server may well ignore the successor.
    "max_tokens": re.compile(r"(?is)(?=.*max_tokens).*(unsupported|not supported|unrecogni[sz]ed|instead)"),
    "stream_options": re.compile(r"(?s).*stream_options"),
    "response_format": re.compile(r"(?s).*response_format"),
}


class OpenAI(LibraryEngine):
    def connect(self, client: httpx2.AsyncClient) -> Model:
        sdk = AsyncOpenAI(
            api_key=self.endpoint.key, base_url=self.endpoint.url, http_client=client, max_retries=0
        )
        return OpenAIResponsesModel(self.endpoint.model, provider=OpenAIProvider(openai_client=sdk))

    def options(self, model: Model) -> dict[str, Any]:
        return {"openai_store": False}  # Otherwise the provider keeps the code for 30 days.


class Azure(OpenAI):
    def connect(self, client: httpx2.AsyncClient) -> Model:
        url = f"{str(self.endpoint.url).removesuffix('/v1').removesuffix('/openai')}/openai/v1"
        provider = AzureProvider(azure_endpoint=url, api_key=self.endpoint.key, http_client=client)
        provider.client.max_retries = 0
        _forget_openai(provider.client)
        return OpenAIResponsesModel(self.endpoint.model, provider=provider)

    def options(self, model: Model) -> dict[str, Any]:
        # A deployment's name need not tell its model, and then the library would drop the effort.
        is_known = model.profile.get("supports_thinking", False)
        return super().options(model) | ({} if is_known else _effort(self.settings.effort))


class Compatible(LibraryEngine):
    """Starts with the parameters that most servers take, and gives up one that a server refuses by name."""

    def connect(self, client: httpx2.AsyncClient) -> Model:
        sdk = AsyncOpenAI(
            api_key=self.endpoint.key or "none", base_url=self.endpoint.url, http_client=client, max_retries=0
        )
        _forget_openai(sdk)
        # Some servers ignore `max_completion_tokens` in silence, which would lift the output limit.
        profile = OpenAIModelProfile(
            supports_json_schema_output=True,
            openai_chat_supports_max_completion_tokens="max_tokens" in self.refused,
        )
        provider = OpenAICompatibleProvider("openai-compatible", openai_client=sdk, profile=profile)
        return OpenAIChatModel(self.endpoint.model, provider=provider)

    def options(self, model: Model) -> dict[str, Any]:
        unasked = {"extra_body": {"stream_options": omit}} if "stream_options" in self.refused else {}
        return _effort(self.settings.effort) | unasked

    def enforces_schema(self, model: Model, turn: Turn) -> bool:
        # A local server enforces a schema with a grammar, which leaves the model no way to call a tool.
        return "response_format" not in self.refused and not turn.prompt.tools

    def failure(self, error: exceptions.ModelAPIError) -> ModelError:
        failure = super().failure(error)
        named = {name for name, refusal in _REFUSALS.items() if refusal.match(str(error.body))}
        if named and getattr(error, "status_code", None) in (400, 422) and not isinstance(failure, TooLong):
            self.refused |= named
            return Failure(str(failure), passing=True, retry_after=0)
        return failure


def _forget_openai(sdk: AsyncOpenAI) -> None:
    """The SDK takes OpenAI's account and headers from the environment, and those can hold a key."""
    sdk.organization = sdk.project = None
    sdk._custom_headers = {}  # It has no public way to drop them.


def _effort(effort: str | None) -> dict[str, Any]:
    return {"openai_reasoning_effort": effort} if effort else {}
