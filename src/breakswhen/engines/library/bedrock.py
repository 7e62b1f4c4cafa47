"""Amazon Bedrock's Converse API."""

import httpx2
from botocore.exceptions import BotoCoreError  # type: ignore[import-untyped]
from pydantic_ai.models import Model
from pydantic_ai.models.bedrock import BedrockConverseModel
from pydantic_ai.providers.bedrock import BedrockProvider

from breakswhen.budget import Usage
from breakswhen.engines.engine import Reply, Turn
from breakswhen.engines.library.base import LibraryEngine
from breakswhen.errors import UsageError


class Bedrock(LibraryEngine):
    """Without a key it uses the AWS SDK's own chain of credentials."""

    def connect(self, client: httpx2.AsyncClient) -> Model:
        provider = BedrockProvider(
            api_key=self.endpoint.key,  # type: ignore[arg-type]  # No overload admits None, but it works.
            base_url=self.endpoint.url,
            region_name=self.environ.get("AWS_REGION"),
            aws_read_timeout=2 * self.settings.timeout,
        )
        # The provider offers no setting for the SDK's retries, and the first answer to this event decides.
        provider.client.meta.events.register_first("needs-retry.bedrock-runtime", lambda **_: False)
        return BedrockConverseModel(self.endpoint.model, provider=provider)

    async def send(self, turn: Turn, allowance: Usage) -> Reply:
        try:
            return await super().send(turn, allowance)
        except BotoCoreError as error:
            raise UsageError(str(error), remedy="check AWS_REGION and your AWS credentials") from error
