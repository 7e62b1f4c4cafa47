"""Amazon Bedrock's Converse API."""

from typing import Any

import httpx2
from botocore.exceptions import BotoCoreError  # type: ignore[import-untyped]
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model
from pydantic_ai.models.bedrock import BedrockConverseModel
from pydantic_ai.providers.bedrock import BedrockProvider

from breakswhen.budget import Usage
from breakswhen.engines.engine import Completion, Turn
from breakswhen.engines.library.base import LibraryEngine
from breakswhen.errors import UsageError


class Bedrock(LibraryEngine):
    """The engine for Amazon Bedrock. Without a key it uses the AWS SDK's own chain of credentials."""

    def connect(self, client: httpx2.AsyncClient) -> Model:
        try:
            provider = BedrockProvider(
                api_key=self.endpoint.key,  # type: ignore[arg-type]  # It takes None, but no overload says so.
                base_url=self.endpoint.url,
                region_name=self.environ.get("AWS_REGION"),
                aws_read_timeout=2 * self.settings.timeout,
            )
        except UserError as error:
            raise UsageError("no region is named", remedy="set AWS_REGION") from error
        events = provider.client.meta.events
        # The provider offers no setting for the SDK's retries, and the first answer to this event decides.
        events.register_first("needs-retry.bedrock-runtime", lambda **_: False)
        events.register("provide-client-params.bedrock-runtime", _fit_thinking)
        return BedrockConverseModel(self.endpoint.model, provider=provider)

    async def send(self, turn: Turn, allowance: Usage) -> Completion:
        try:
            return await super().send(turn, allowance)
        except BotoCoreError as error:
            raise UsageError(str(error), remedy="check AWS_REGION and your AWS credentials") from error


def _fit_thinking(params: dict[str, Any], **_: object) -> None:
    """Shrink a request's thinking budget to fit its output limit.

    Claude refuses a thinking budget that fills the output limit, and the library does not compare them.
    """
    thinking = params.get("additionalModelRequestFields", {}).get("thinking", {})
    if "budget_tokens" in thinking:
        room = params["inferenceConfig"]["maxTokens"] * 3 // 4
        thinking["budget_tokens"] = min(thinking["budget_tokens"], room)
