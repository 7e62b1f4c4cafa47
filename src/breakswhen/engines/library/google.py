"""Gemini, at Google's own API or on Vertex AI."""

import httpx2
from google.auth.exceptions import GoogleAuthError
from pydantic_ai.models import Model
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider
from pydantic_ai.providers.google_cloud import GoogleCloudProvider

from breakswhen.budget import Usage
from breakswhen.engines.engine import Completion, Turn
from breakswhen.engines.library.base import LibraryEngine
from breakswhen.errors import UsageError


class Google(LibraryEngine):
    def connect(self, client: httpx2.AsyncClient) -> Model:
        url = self.endpoint.url and self.endpoint.url.removesuffix("/v1beta")
        provider = GoogleProvider(api_key=str(self.endpoint.key), base_url=url, http_client=client)
        return GoogleModel(self.endpoint.model, provider=provider)


class Vertex(Google):
    def connect(self, client: httpx2.AsyncClient) -> Model:
        project = self.environ.get("GOOGLE_CLOUD_PROJECT")
        if self.endpoint.key:
            provider = GoogleCloudProvider(
                api_key=self.endpoint.key, base_url=self.endpoint.url, http_client=client
            )
        elif project:
            location = self.environ.get("GOOGLE_CLOUD_LOCATION") or "global"
            provider = GoogleCloudProvider(
                project=project, location=location, base_url=self.endpoint.url, http_client=client
            )
        else:
            raise UsageError(
                "no project is named", remedy="set GOOGLE_CLOUD_PROJECT, or a key in GOOGLE_CLOUD_API_KEY"
            )
        return GoogleModel(self.endpoint.model, provider=provider)

    async def send(self, turn: Turn, allowance: Usage) -> Completion:
        try:
            return await super().send(turn, allowance)
        except GoogleAuthError as error:
            raise UsageError(str(error), remedy="run `gcloud auth application-default login`") from error
