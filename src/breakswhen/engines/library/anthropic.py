"""Anthropic's Messages API."""

import httpx2
from anthropic import AsyncAnthropic
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

from breakswhen.engines.library.base import LibraryEngine


class Anthropic(LibraryEngine):
    def connect(self, client: httpx2.AsyncClient) -> Model:
        url = self.endpoint.url and self.endpoint.url.removesuffix("/v1")
        sdk = AsyncAnthropic(api_key=self.endpoint.key, base_url=url, http_client=client, max_retries=0)
        return AnthropicModel(self.endpoint.model, provider=AnthropicProvider(anthropic_client=sdk))
