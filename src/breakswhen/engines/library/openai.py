"""OpenAI's Responses API, at OpenAI or Azure."""

from typing import Any

import httpx2
from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.azure import AzureProvider
from pydantic_ai.providers.openai import OpenAIProvider

from breakswhen.engines.library.base import LibraryEngine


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
        effort = None if model.profile.get("supports_thinking") else self.settings.effort
        return super().options(model) | ({"openai_reasoning_effort": effort} if effort else {})


def _forget_openai(sdk: AsyncOpenAI) -> None:
    """The SDK takes OpenAI's account and headers from the environment, and those can hold a key."""
    sdk.organization = sdk.project = None
    sdk._custom_headers = {}  # It has no public way to drop them.
